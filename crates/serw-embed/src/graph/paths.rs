//! Shortest paths between all pairs of points.
//!
//! Nearby sources have nearly the same tree of shortest paths. So Dijkstra's algorithm runs for
//! one source of a batch, and in its order the whole batch is relaxed in SIMD lanes until nothing
//! changes, which gives exactly the lengths of one run for each source.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ndarray::Array2;
use rayon::prelude::*;
use serw_linalg::simd::{min, vectorized};
use serw_linalg::symmetrise;
use serw_ot::{Result, check_memory};

use super::Graph;

const BATCH: usize = 32;

/// The distances from a batch of sources to one point.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Label([f64; BATCH]);

/// Refuses a number of points whose paths would not fit.
pub(crate) fn check_paths(points: usize) -> Result<()> {
    check_memory(points, points, "the matrix of shortest paths", "use fewer points")
}

impl Graph {
    /// The exactly symmetric matrix of distances in a connected graph.
    pub(super) fn shortest_paths(&self) -> Array2<f64> {
        let len = self.len();
        let mut distances = vec![0.0; len * len];
        let mut rows: Vec<Option<&mut [f64]>> = distances.chunks_mut(len).map(Some).collect();
        let mut batches = Vec::new();
        for seed in self.breadth_first(0) {
            if rows[seed].is_some() {
                let free = self.breadth_first(seed).filter_map(|i| Some((i, rows[i].take()?)));
                batches.push(free.take(BATCH).unzip::<_, _, Vec<_>, Vec<_>>());
            }
        }
        batches.into_par_iter().for_each_init(Vec::new, |labels, (sources, mut rows)| {
            self.relax(&sources, labels);
            for (chunk, labels) in labels.chunks(64).enumerate() {
                for (lane, row) in rows.iter_mut().enumerate() {
                    let out = row[chunk * 64..].iter_mut();
                    out.zip(labels).for_each(|(d, label)| *d = label.0[lane]);
                }
            }
        });
        // A path's two directions are summed in opposite orders, and differ by rounding.
        let mut distances = Array2::from_shape_vec((len, len), distances).expect("a square");
        symmetrise(distances.view_mut(), &min);
        distances
    }

    /// Sets lane `s` of each label to the distance from `sources[s]`.
    fn relax(&self, sources: &[usize], labels: &mut Vec<Label>) {
        labels.clear();
        labels.resize(self.len(), Label([f64::INFINITY; BATCH]));
        for (lane, &source) in sources.iter().enumerate() {
            labels[source].0[lane] = 0.0;
        }
        let mut order = self.by_distance(sources[sources.len() / 2]);
        let mut stale = vec![true; self.len()];
        vectorized(
            #[inline(always)]
            || {
                while stale.contains(&true) {
                    for &point in &order {
                        if !std::mem::take(&mut stale[point]) {
                            continue;
                        }
                        let mut best = labels[point].0;
                        for link in &self.links[point] {
                            for (best, &d) in best.iter_mut().zip(&labels[link.to].0) {
                                *best = min(d + link.length, *best);
                            }
                        }
                        let lanes = best.iter().zip(&labels[point].0);
                        if lanes.fold(false, |shorter, (new, old)| shorter | (new < old)) {
                            labels[point].0 = best;
                            self.links[point].iter().for_each(|link| stale[link.to] = true);
                        }
                    }
                    // Paths that run against the order would otherwise gain one edge a sweep.
                    order.reverse();
                }
            },
        );
    }

    /// The points in the order in which Dijkstra's algorithm settles them.
    fn by_distance(&self, source: usize) -> Vec<usize> {
        let mut distances = vec![f64::INFINITY; self.len()];
        distances[source] = 0.0;
        let mut order = Vec::with_capacity(self.len());
        // Non-negative floats sort as their bits do.
        let mut queue = BinaryHeap::from([Reverse((0, source))]);
        while let Some(Reverse((bits, point))) = queue.pop() {
            if bits == distances[point].to_bits() {
                order.push(point);
                for link in &self.links[point] {
                    let through = distances[point] + link.length;
                    if through < distances[link.to] {
                        distances[link.to] = through;
                        queue.push(Reverse((through.to_bits(), link.to)));
                    }
                }
            }
        }
        order
    }
}
