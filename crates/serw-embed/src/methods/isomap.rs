//! Isomap.

use ndarray::{Array2, ArrayView2};
use serw_linalg::simd::min;
use serw_ot::{Result, Space};

use super::mds::Scaling;
use super::{Fit, Placement};
use crate::graph::{check_paths, joined_paths, nearest, neighbor_lists};

/// Classical scaling of the shortest paths in the neighbour graph (Tenenbaum, de Silva and
/// Langford 2000).
pub(crate) fn isomap(space: &Space, dim: usize, neighbors: usize) -> Result<Fit> {
    check_paths(space.len())?;
    let mut notices = Vec::new();
    let lists = neighbor_lists(space, neighbors, &mut notices)?;
    let paths = joined_paths(space, &lists, "neighbour graph", &mut notices);
    let (scaling, coordinates) = Scaling::fit(paths.clone(), space.weights(), dim)?;
    Ok(Fit { notices, ..Fit::nested(coordinates, Isomap { paths, scaling, neighbors }) })
}

/// A new point enters the graph through its neighbours.
#[derive(Debug)]
struct Isomap {
    paths: Array2<f64>,
    scaling: Scaling,
    neighbors: usize,
}

impl Placement for Isomap {
    fn place(&self, distances: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut paths = Array2::from_elem(distances.dim(), f64::INFINITY);
        for (distances, mut paths) in distances.outer_iter().zip(paths.outer_iter_mut()) {
            for link in nearest(distances.to_slice().expect("row-major"), self.neighbors) {
                let onward = self.paths.row(link.to);
                paths.zip_mut_with(&onward, |path, &rest| *path = min(link.length + rest, *path));
            }
        }
        self.scaling.place(paths.view())
    }
}
