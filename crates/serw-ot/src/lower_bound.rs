//! Mémoli's (2011) lower bounds on GW's objective with the square loss.

use ndarray::{Array2, ArrayView1, Axis, concatenate, s};
use rayon::prelude::*;

use crate::order::pair_quantiles;
use crate::support::Support;
use crate::{GwSpace, LinearProblem, Metric, Result, Space, checkpoint, exact_transport};

/// Which of Mémoli's bounds to compute. Each is at least the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Transport between the points' eccentricities.
    First,
    /// Transport between the distributions of all distances, in one pass over each space.
    Second,
    /// Transport between the points, at the cost of transport between their distances to the rest.
    Third,
}

/// Up to this many points, the second bound sorts all distances.
const SORTED_POINTS: usize = 48;

/// Up to this many steps, the third bound compares the distances of every pair of points in full.
const EXACT_STEPS: f64 = 2e7;

/// Bins of equal mass in which the third bound summarises a point's distances otherwise.
const BINS: usize = 127;

/// A number that `Σ (d_X(i, k) − d_Y(j, l))² π_ij π_kl` is at least, for every coupling π: the
/// largest of the bounds up to `strength`.
///
/// On large spaces the second and the third are computed from binned distances, in a way that can
/// only lower them.
///
/// ```
/// use ndarray::array;
/// use serw_ot::{Metric, Space, Strength, gw_lower_bound};
///
/// let x = Space::from_points(array![[0.0], [1.0]], Metric::Euclidean)?;
/// let y = Space::from_points(array![[0.0], [4.0]], Metric::Euclidean)?;
/// assert!((gw_lower_bound(&x, &y, Strength::Third)? - 4.5).abs() < 1e-12);
/// # Ok::<(), serw_ot::Error>(())
/// ```
pub fn gw_lower_bound(x: &Space, y: &Space, strength: Strength) -> Result<f64> {
    GwSpace::new(x)?.lower_bound(&GwSpace::new(y)?, strength)
}

impl GwSpace {
    /// [`gw_lower_bound`] between this space and `other`.
    pub fn lower_bound(&self, other: &Self, strength: Strength) -> Result<f64> {
        let (x, y) = Support::new(&self.weights, &other.weights).order(self, other);
        let mut bound = x.eccentricities(y).lower_bound;
        if strength >= Strength::Second {
            let (x, y) = (x.all_distances()?, y.all_distances()?);
            // The triangle inequality allows for the rounding of each distance.
            let distance = line_transport(&x.values, &y.values).sqrt() - x.blur - y.blur;
            bound = bound.max(distance.max(0.0).powi(2));
        }
        if strength == Strength::Third {
            let solution = exact_transport(&local_problem(&x.space, &y.space)?)?;
            bound = bound.max(solution.lower_bound.expect("exact transport has a bound"));
        }
        Ok(bound)
    }
}

/// Values in ascending order, each with a positive mass.
type Distribution = Vec<(f64, f64)>;

fn sorted(mut values: Distribution) -> Distribution {
    // Distances are not negative, so their bits are in the same order.
    values.sort_unstable_by_key(|entry| entry.0.abs().to_bits());
    values
}

/// The squared 2-Wasserstein distance.
fn line_transport(x: &Distribution, y: &Distribution) -> f64 {
    let mut total = 0.0;
    pair_quantiles(x.iter().copied(), y.iter().copied(), |x, y, mass| {
        total += mass * (x - y) * (x - y);
    });
    total
}

/// The distribution of the distance between two random points.
#[derive(Debug)]
pub(crate) struct AllDistances {
    values: Distribution,
    /// The most by which a distance was rounded.
    blur: f64,
}

pub(crate) fn all_distances(space: &Space) -> Result<AllDistances> {
    let (len, weights) = (space.len(), space.weights());
    if len <= SORTED_POINTS {
        let distances = space.distances()?;
        let pairs = distances.indexed_iter().map(|((i, k), &d)| (d, weights[i] * weights[k]));
        let values = sorted(pairs.collect());
        let ties = values.chunk_by(|p, q| p.0 == q.0);
        let values = ties.map(|ties| (ties[0].0, ties.iter().map(|tie| tie.1).sum())).collect();
        return Ok(AllDistances { values, blur: 0.0 });
    }
    let stored = space.stored_distances();
    let largest = match (stored, space.cloud().map(|cloud| cloud.metric())) {
        (Some(distances), None) => distances.fold(0.0, |largest, &d| d.max(largest)),
        // No two points are more than twice as far apart as the farthest is from the first.
        (_, metric) => {
            let reach = space.distance_row(0).into_iter().fold(0.0, f64::max);
            reach * if metric == Some(Metric::Euclidean) { 2.0 } else { 4.0 }
        }
    };
    let cells = (len * 16).min(1 << 16);
    let width = (largest * (1.0 + 1e-9)).max(1e-300) / cells as f64;

    // A symmetric space is read below its diagonal alone. Each task takes every few blocks.
    let (symmetric, height) = (space.is_symmetric(), space.block_height());
    let tasks = (len / 256).clamp(1, 8);
    let histogram = |task: usize| {
        let (mut masses, inverse) = (vec![0.0; cells], width.recip());
        let mut buffer = Array2::zeros((if stored.is_some() { 0 } else { height }, len));
        for first in (task * height..len).step_by(tasks * height) {
            checkpoint()?;
            let end = len.min(first + height);
            let block = if let Some(distances) = stored {
                distances.slice(s![first..end, ..])
            } else {
                let cloud = space.cloud().expect("a space has a matrix or points");
                let out = buffer.slice_mut(s![..end - first, ..end]);
                cloud.distances_from(cloud.points().slice(s![first..end, ..]), out);
                buffer.slice(s![..end - first, ..])
            };
            for (i, row) in (first..).zip(block.outer_iter()) {
                let row = row.to_slice().expect("row-major");
                let mut count = |range: std::ops::Range<usize>, weight: f64| {
                    for (d, other) in row[range.clone()].iter().zip(&weights[range]) {
                        masses[((d * inverse) as u32 as usize).min(cells - 1)] += weight * other;
                    }
                };
                count(0..i, if symmetric { 2.0 * weights[i] } else { weights[i] });
                count(i..if symmetric { i + 1 } else { len }, weights[i]);
            }
        }
        Ok(masses)
    };
    let parts = (0..tasks).into_par_iter().map(histogram).collect::<Result<Vec<_>>>()?;
    let cell = |k: usize| ((k as f64 + 0.5) * width, parts.iter().map(|part| part[k]).sum());
    let values = (0..cells).map(cell).filter(|cell| cell.1 > 0.0).collect();
    Ok(AllDistances { values, blur: 0.5 * width })
}

/// Transport between the points, at a cost of at most the squared 2-Wasserstein distance between
/// their distances to the rest of their spaces.
fn local_problem(x: &Space, y: &Space) -> Result<LinearProblem> {
    let (n, m) = (x.len() as f64, y.len() as f64);
    if n * m * (n + m) <= EXACT_STEPS {
        let (from_x, from_y) = (map_local(x, |local| local)?, map_local(y, |local| local)?);
        let pair = |(i, j): (usize, usize)| line_transport(&from_x[i], &from_y[j]);
        let cost = Array2::from_shape_fn((x.len(), y.len()), pair);
        return LinearProblem::from_cost(
            cost,
            Some(x.weights().clone()),
            Some(y.weights().clone()),
        );
    }
    let summaries = |space: &Space| {
        let rows = map_local(space, |local| summary(&local))?;
        let rows: Vec<_> =
            rows.iter().map(|row| ArrayView1::from(row).insert_axis(Axis(0))).collect();
        let points = concatenate(Axis(0), &rows).expect("equal widths");
        Space::from_points(points, Metric::SqEuclidean)?.with_weights(space.weights().clone())
    };
    LinearProblem::between(&summaries(x)?, &summaries(y)?)
}

/// `visit` of each point's distribution of distances.
fn map_local<R: Send>(space: &Space, visit: impl Fn(Distribution) -> R + Sync) -> Result<Vec<R>> {
    let blocks = space.map_row_blocks(|_, block| {
        checkpoint()?;
        let local = |row: ArrayView1<f64>| {
            visit(sorted(row.iter().copied().zip(space.weights().iter().copied()).collect()))
        };
        Ok(block.outer_iter().map(local).collect::<Vec<_>>())
    });
    Ok(blocks.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The quantile function's coordinates along the bins, then the length of what they leave out.
/// Two summaries are no farther apart than their quantile functions.
fn summary(local: &Distribution) -> Vec<f64> {
    let share = (BINS as f64).recip();
    let bins = || (0..BINS).map(|bin| (bin, share));
    let (mut means, mut rest) = (vec![0.0; BINS], 0.0);
    pair_quantiles(local.iter().copied(), bins(), |d, bin, mass| means[bin] += d * mass / share);
    pair_quantiles(local.iter().copied(), bins(), |d, bin, mass| {
        rest += mass * (d - means[bin]).powi(2);
    });
    means.iter().map(|mean| mean * share.sqrt()).chain([rest.sqrt()]).collect()
}
