//! GW's objective for a given coupling.

use ndarray::{Array2, s};
use rayon::prelude::*;
use serw_linalg::simd::sum_pairs;

use crate::geometry::row;
use crate::{Plan, Result, Space, require};

/// `Σ (d_X(i, k) − d_Y(j, l))² π_ij π_kl` on the true distances.
///
/// It sums squared differences, so it is never negative and keeps its digits near 0. Time is
/// quadratic in the number of flows, and memory linear.
pub fn gw_objective(x: &Space, y: &Space, coupling: &Plan) -> Result<f64> {
    let ((n, m), shape) = ((x.len(), y.len()), coupling.shape());
    require!(
        shape == (n, m),
        "a {} × {} coupling cannot join {n} and {m} points",
        shape.0,
        shape.1
    );
    let flows = coupling.flows();
    let pairs: Vec<(u32, u32)> = flows.iter().map(|f| (f.source as u32, f.target as u32)).collect();
    let masses: Vec<f64> = flows.iter().map(|flow| flow.mass).collect();
    // Between symmetric spaces, each pair of flows is visited once and counts twice.
    let symmetric = x.is_symmetric() && y.is_symmetric();
    let of_flow = |index: usize, from_i: &[f64], from_j: &[f64]| {
        let term = |(k, l): (u32, u32), mass: f64| {
            mass * (from_i[k as usize] - from_j[l as usize]).powi(2)
        };
        let up_to = |end: usize| sum_pairs(&pairs[..end], &masses[..end], term);
        masses[index]
            * match symmetric {
                true => 2.0 * up_to(index) + term(pairs[index], masses[index]),
                false => up_to(pairs.len()),
            }
    };
    let stored = (x.stored_distances(), y.stored_distances());
    let height = x.block_height().min(y.block_height()).min(16);
    let buffer =
        |stored: Option<_>, len| Array2::zeros((if stored.is_some() { 0 } else { height }, len));
    let buffers = || (buffer(stored.0, n), buffer(stored.1, m));
    let blocks = pairs.par_chunks(height).enumerate().with_min_len(16).with_max_len(32);
    let blocks = blocks.map_init(buffers, |(x_buffer, y_buffer), (block, pairs)| {
        let from_x = rows_of(x, pairs.iter().map(|pair| pair.0 as usize), x_buffer);
        let from_y = rows_of(y, pairs.iter().map(|pair| pair.1 as usize), y_buffer);
        let rows = (block * height..).zip(from_x.into_iter().zip(from_y));
        rows.map(|(index, (from_i, from_j))| of_flow(index, from_i, from_j)).sum::<f64>()
    });
    Ok(blocks.collect::<Vec<_>>().iter().sum())
}

/// The distances from each of `points`: those that the space stores, or else in `buffer`.
fn rows_of<'a>(
    space: &'a Space,
    points: impl Iterator<Item = usize>,
    buffer: &'a mut Array2<f64>,
) -> Vec<&'a [f64]> {
    if let Some(distances) = space.stored_distances() {
        return points.map(|i| row(distances, i)).collect();
    }
    let points: Vec<usize> = points.collect();
    space.distance_rows(&points, buffer.slice_mut(s![..points.len(), ..]));
    (0..points.len()).map(|place| row(buffer, place)).collect()
}
