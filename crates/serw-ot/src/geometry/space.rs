//! Finite metric measure spaces.

use std::sync::{Arc, OnceLock};

use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis};
use rayon::slice::ParallelSlice;
use serw_linalg::simd::{max, sum_pairs, vectorized};

use super::points::LARGEST_VALUE;
use super::row_major;
use crate::error::check_entries;
use crate::order::arg_max;
use crate::{Metric, PointCloud, Result, Weights, check_finite, check_memory, require};

/// Distances between high-dimensional points are kept once computed, up to this many points.
const CACHED_POINTS: usize = 8192;

/// Weighted points with distances between them. Clones share their data.
///
/// The distances come from coordinates or from a matrix, which need not be symmetric. They are
/// read in blocks of rows, so a space of points never needs its whole matrix in memory.
#[derive(Debug, Clone)]
pub struct Space {
    geometry: Arc<Geometry>,
    weights: Weights,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one of these a space, behind an `Arc`")]
enum Geometry {
    Points { cloud: PointCloud, cache: OnceLock<Array2<f64>> },
    Matrix { distances: Array2<f64>, asymmetry: f64 },
}

impl Space {
    /// Uniformly weighted `points`, one a row, under `metric`.
    pub fn from_points(points: Array2<f64>, metric: Metric) -> Result<Self> {
        let cloud = PointCloud::new(points, metric)?;
        let weights = Weights::uniform(cloud.points().nrows());
        Ok(Self { geometry: Arc::new(Geometry::Points { cloud, cache: OnceLock::new() }), weights })
    }

    /// A uniformly weighted space known only by its square matrix of non-negative distances.
    pub fn from_distances(distances: Array2<f64>) -> Result<Self> {
        check_finite(distances.view())?;
        let (rows, columns) = distances.dim();
        require!(
            rows == columns,
            "a matrix of distances must be square, but this has {rows} rows and {columns} columns"
        );
        check_entries(distances.view(), "is not a distance between 0 and 1e60", |d| {
            (0.0..=LARGEST_VALUE).contains(&d)
        })?;
        let distances = row_major(distances);
        let asymmetry = asymmetry(&distances);
        let geometry = Arc::new(Geometry::Matrix { distances, asymmetry });
        Ok(Self { geometry, weights: Weights::uniform(rows) })
    }

    /// The same points with other weights.
    pub fn with_weights(self, weights: Weights) -> Result<Self> {
        let (given, points) = (weights.len(), self.len());
        require!(given == points, "there are {given} weights for {points} points");
        Ok(Self { weights, ..self })
    }

    /// The subspace of the points at `indices`, with their weights normalised again.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        let weights = self.weights.select(indices)?;
        match &*self.geometry {
            Geometry::Points { cloud, .. } => {
                Self::from_points(cloud.points().select(Axis(0), indices), cloud.metric())
            }
            Geometry::Matrix { .. } => Self::from_distances(self.distances_among(indices)?),
        }?
        .with_weights(weights)
    }

    /// The matrix of distances among the points at `indices`.
    pub fn distances_among(&self, indices: &[usize]) -> Result<Array2<f64>> {
        let shape = (indices.len(), indices.len());
        check_memory(shape.0, shape.1, "the matrix of distances", "use fewer points")?;
        match (self.stored_distances(), self.cloud()) {
            (Some(all), _) => {
                let mut entries = Vec::with_capacity(shape.0 * shape.1);
                for row in indices.iter().map(|&i| super::row(all, i)) {
                    entries.extend(indices.iter().map(|&k| row[k]));
                }
                Ok(Array2::from_shape_vec(shape, entries).expect("square"))
            }
            (None, cloud) => {
                let cloud = cloud.expect("a space has a matrix or points");
                let points = cloud.points().select(Axis(0), indices);
                let (among, mut distances) =
                    (PointCloud::new(points, cloud.metric())?, Array2::zeros(shape));
                among.distances_from(among.points(), distances.view_mut());
                Ok(distances)
            }
        }
    }

    /// The number of points, which is at least 1.
    #[expect(clippy::len_without_is_empty, reason = "a space is never empty")]
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    /// The mass of each point.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// The coordinates and their metric, unless the space was given by distances.
    pub fn cloud(&self) -> Option<&PointCloud> {
        match &*self.geometry {
            Geometry::Points { cloud, .. } => Some(cloud),
            Geometry::Matrix { .. } => None,
        }
    }

    /// The coordinates, if the distances are their plain Euclidean ones.
    pub fn euclidean_points(&self) -> Option<ArrayView2<'_, f64>> {
        self.cloud().filter(|cloud| cloud.metric() == Metric::Euclidean).map(PointCloud::points)
    }

    /// Whether `d(i, k) = d(k, i)` for all pairs.
    pub fn is_symmetric(&self) -> bool {
        self.asymmetry() == 0.0
    }

    /// The largest `|d(i, k) − d(k, i)|`. A matrix from a dot product has some, by rounding.
    pub(crate) fn asymmetry(&self) -> f64 {
        match *self.geometry {
            Geometry::Points { .. } => 0.0,
            Geometry::Matrix { asymmetry, .. } => asymmetry,
        }
    }

    /// `d(i, k)`.
    pub fn distance(&self, i: usize, k: usize) -> f64 {
        match &*self.geometry {
            Geometry::Points { cloud, .. } => cloud.distance(i, cloud, k),
            Geometry::Matrix { distances, .. } => distances[[i, k]],
        }
    }

    /// The whole matrix, if it was given or is worth keeping; the first call may compute it.
    ///
    /// Call this before a parallel loop over [`Space::distance_rows`], so that one thread does not
    /// repeat the work of another.
    pub fn stored_distances(&self) -> Option<&Array2<f64>> {
        match &*self.geometry {
            Geometry::Matrix { distances, .. } => Some(distances),
            Geometry::Points { cloud, cache } => {
                if !cloud.is_low_dimensional() && self.len() <= CACHED_POINTS {
                    self.store_distances();
                }
                cache.get()
            }
        }
    }

    /// Computes and keeps the whole matrix, even where a distance costs little.
    pub(crate) fn store_distances(&self) {
        if let Geometry::Points { cloud, cache } = &*self.geometry
            && cache.get().is_none()
        {
            // Not `get_or_init`: a waiting rayon thread may take a task that asks again.
            drop(cache.set(cloud.all_distances()));
        }
    }

    /// Sets `out[r, k] = d(rows[r], k)`, on the calling thread once the matrix is stored.
    pub fn distance_rows(&self, rows: &[usize], mut out: ArrayViewMut2<f64>) {
        match (self.stored_distances(), self.cloud()) {
            (Some(distances), _) => {
                for (&i, mut out) in rows.iter().zip(out.outer_iter_mut()) {
                    out.assign(&distances.row(i));
                }
            }
            (None, cloud) => {
                let cloud = cloud.expect("a space has a matrix or points");
                cloud.distances_from(cloud.points().select(Axis(0), rows).view(), out);
            }
        }
    }

    /// Applies `visit` to blocks of consecutive rows of the distance matrix, on all threads.
    /// It gets the indices of the rows and the rows, and the results come in order.
    pub fn map_row_blocks<R: Send>(
        &self,
        visit: impl Fn(&[usize], ArrayView2<f64>) -> R + Sync,
    ) -> Vec<R> {
        let indices: Vec<usize> = (0..self.len()).collect();
        let height = self.block_height();
        let blocks = indices.par_chunks(height);
        match self.stored_distances() {
            Some(distances) => blocks
                .zip(distances.axis_chunks_iter(Axis(0), height))
                .map(|(rows, block)| visit(rows, block))
                .collect(),
            None => blocks
                .map_init(
                    || Array2::zeros((height, self.len())),
                    |buffer, rows| {
                        let mut block = buffer.slice_axis_mut(Axis(0), (0..rows.len()).into());
                        self.distance_rows(rows, block.view_mut());
                        visit(rows, block.view())
                    },
                )
                .collect(),
        }
    }

    /// How many rows of distances to handle at once: enough for a fast matrix product, but no
    /// more than 32 MiB.
    pub(crate) fn block_height(&self) -> usize {
        ((1 << 22) / self.len()).clamp(1, 64).min(self.len())
    }

    /// A copy of the whole matrix, if it fits in memory.
    pub fn distances(&self) -> Result<Array2<f64>> {
        check_memory(self.len(), self.len(), "the matrix of distances", "use fewer points")?;
        Ok(match self.stored_distances() {
            Some(distances) => distances.clone(),
            None => self.cloud().expect("a space has a matrix or points").all_distances(),
        })
    }

    /// `Σ_k a_k d(i, k)²` for each point `i`: the square of Mémoli's eccentricity.
    pub fn squared_eccentricities(&self) -> Vec<f64> {
        let weights = &self.weights;
        if let Some(points) = self.euclidean_points() {
            let squares = weights.squared_radii(points);
            return (&squares + squares.dot(&weights.view())).to_vec();
        }
        let blocks = self.map_row_blocks(|_, block| {
            let eccentricity = |distances: ArrayView1<f64>| {
                let distances = distances.to_slice().expect("row-major");
                vectorized(
                    #[inline(always)]
                    || sum_pairs(distances, weights, |d, weight| weight * d * d),
                )
            };
            block.outer_iter().map(eccentricity).collect::<Vec<_>>()
        });
        blocks.concat()
    }

    /// `Σ a_i a_k d(i, k)²`, the square of the space's own scale.
    pub fn mean_squared_distance(&self) -> f64 {
        self.squared_eccentricities().iter().zip(self.weights.iter()).map(|(e, a)| e * a).sum()
    }

    /// The distances from point `i`.
    pub(crate) fn distance_row(&self, i: usize) -> Vec<f64> {
        if let Some(distances) = self.stored_distances() {
            return super::row(distances, i).to_vec();
        }
        let mut row = Array2::zeros((1, self.len()));
        self.distance_rows(&[i], row.view_mut());
        row.into_raw_vec_and_offset().0
    }

    /// Points that are each the farthest from those before, from `first` on, with their distances
    /// to all points. The choice does not depend on the order of the rows, apart from ties.
    pub(crate) fn landmarks(&self, first: usize) -> impl Iterator<Item = (usize, Vec<f64>)> {
        let mut to_nearest = vec![f64::INFINITY; self.len()];
        let mut next = Some(first);
        std::iter::from_fn(move || {
            let landmark = next?;
            let distances = self.distance_row(landmark);
            to_nearest
                .iter_mut()
                .zip(&distances)
                .for_each(|(nearest, &d)| *nearest = nearest.min(d));
            to_nearest[landmark] = f64::NEG_INFINITY;
            next = Some(arg_max(&to_nearest)).filter(|&i| to_nearest[i] >= 0.0);
            Some((landmark, distances))
        })
    }
}

/// Reads a few rows against as many columns, so that both come from the cache.
fn asymmetry(distances: &Array2<f64>) -> f64 {
    const TILE: usize = 8;
    let (len, entries) = (distances.nrows(), distances.as_slice().expect("row-major"));
    let mut largest = [0.0; TILE];
    for first in (0..len).step_by(TILE) {
        for k in first..len {
            for (i, largest) in (first..len).zip(&mut largest) {
                *largest = max((entries[i * len + k] - entries[k * len + i]).abs(), *largest);
            }
        }
    }
    largest.into_iter().fold(0.0, max)
}
