//! First prices from a sample of the rows and columns.
//!
//! A matrix, or points near a surface in many dimensions, can need the same slope of prices as
//! points in the plane. A sample is noisier than [clusters](super::coarse), but needs only costs.

use ndarray::parallel::prelude::*;
use ndarray::{Array2, Axis};
use rayon::slice::ParallelSlice;

use super::coarse::finest_level;
use super::market::Market;
use super::scaling::Accuracy;
use crate::cost::Cost;
use crate::geometry::Hierarchy;
use crate::{Result, Weights};

/// A point is known by its costs to this many points of the other side.
const LANDMARKS: usize = 16;

/// The most points a side. Their matrix takes 128 MiB.
const LARGEST: usize = 4096;

/// Prices this many spacings apart come from a penalty that the sample could not avoid.
const STEEPEST: f64 = 1e9;

impl Market<'_> {
    /// Prices that are right on the scale of a few points, unless the cost forbids some pairs.
    pub fn sampled_prices(&self) -> Result<Option<Vec<f64>>> {
        let ((a, b), cost) = (&self.weights, self.scanner.cost());
        let size = finest_level(b.len()).min(LARGEST);
        let landmarks = |len: usize| -> [usize; LANDMARKS] {
            std::array::from_fn(|k| (2 * k + 1) * len / (2 * LANDMARKS))
        };
        let (rows, columns) = rayon::join(
            || {
                let columns = landmarks(b.len());
                let entry = |(row, k): (usize, usize)| self.scanner.entry(row, columns[k]);
                stratified(Array2::from_shape_fn((a.len(), LANDMARKS), entry), a, size)
            },
            || stratified(whole_rows(cost, &landmarks(a.len())).reversed_axes(), b, size),
        );
        let (among, weights) = (submatrix(cost, &rows, &columns), Weights::uniform(size));
        if among.iter().any(|cost| !cost.is_finite()) {
            return Ok(None);
        }
        let mut sample = Market::cold(Cost::Double(among.view()), (&weights, &weights))?;
        sample.settle(Accuracy::Spacing, None)?;
        let prices = super::from_zero(cost.lowest_prices(&rows, &sample.levels()));
        let steepest = STEEPEST * self.spacing();
        Ok(prices.iter().all(|&price| price < steepest).then_some(prices))
    }
}

/// One point from each of `size` clusters of equal mass, by their `costs` to the landmarks.
fn stratified(mut costs: Array2<f64>, weights: &Weights, size: usize) -> Vec<usize> {
    costs.mapv_inplace(|cost| if cost.is_finite() { cost } else { 0.0 });
    // What a point pays for all alike says nothing of where it will go.
    costs -= &costs.mean_axis(Axis(1)).expect("there are landmarks").insert_axis(Axis(1));
    Hierarchy::new(costs.view(), weights, size).representatives(size)
}

fn whole_rows(cost: Cost, rows: &[usize]) -> Array2<f64> {
    let mut costs = Array2::zeros((rows.len(), cost.shape().1));
    cost.rows(rows, costs.view_mut());
    costs
}

fn submatrix(cost: Cost, rows: &[usize], columns: &[usize]) -> Array2<f64> {
    let height = if cost.prefers_blocks() { 32 } else { 4 };
    let mut among = Array2::zeros((rows.len(), columns.len()));
    let blocks = among.axis_chunks_iter_mut(Axis(0), height).into_par_iter();
    blocks.zip(rows.par_chunks(height)).for_each(|(mut out, rows)| {
        for (mut out, costs) in out.outer_iter_mut().zip(whole_rows(cost, rows).outer_iter()) {
            out.iter_mut().zip(columns).for_each(|(out, &column)| *out = costs[column]);
        }
    });
    among
}
