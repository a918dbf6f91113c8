//! Probability vectors.

use std::ops::Deref;
use std::sync::Arc;

use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, azip};
use serw_linalg::Compensated;

use crate::{Result, require};

/// Non-negative weights that sum to 1. Invalid ones cannot be built.
#[derive(Debug, Clone, PartialEq)]
pub struct Weights(Arc<[f64]>);

impl Weights {
    /// Divides `values` by their sum, so counts serve as well as probabilities.
    pub fn new(values: &[f64]) -> Result<Self> {
        require!(!values.is_empty(), "there are no weights");
        for (row, &value) in values.iter().enumerate() {
            require!(value.is_finite(), "row {}: the weight {value} is not finite", row + 1);
            require!(value >= 0.0, "row {}: the weight {value} is negative", row + 1);
        }
        let largest = values.iter().copied().fold(0.0, f64::max);
        require!(largest > 0.0, "all weights are zero");
        // Dividing by the largest first keeps the sum from overflowing.
        let total: Compensated = values.iter().map(|value| value / largest).sum();
        Ok(Self(values.iter().map(|value| value / largest / total.value).collect()))
    }

    /// `1 / len` for each point.
    ///
    /// # Panics
    /// If `len` is 0.
    pub fn uniform(len: usize) -> Self {
        assert!(len > 0, "a probability vector needs at least one entry");
        Self(vec![1.0 / len as f64; len].into())
    }

    /// Whether all weights are equal.
    pub fn is_uniform(&self) -> bool {
        self.iter().all(|&weight| weight == self[0])
    }

    /// The indices of the positive weights.
    pub fn support(&self) -> Vec<usize> {
        (0..self.len()).filter(|&i| self[i] > 0.0).collect()
    }

    /// The weights at `indices`, normalised again.
    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        Self::new(&indices.iter().map(|&i| self[i]).collect::<Vec<_>>())
    }

    /// The weights as an ndarray vector.
    pub fn view(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&**self)
    }

    /// `Σ a_i ‖x_i‖²` over the `rows`.
    pub fn power(&self, rows: ArrayView2<f64>) -> f64 {
        rows.outer_iter().zip(self.iter()).map(|(row, weight)| weight * row.dot(&row)).sum()
    }

    /// `rows` less their weighted mean. Unlike subtracting [`Weights::mean`], whose last digit is
    /// coarse far from the origin, this leaves a mean of 0 to the precision of the rows' spread.
    pub fn centred(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let mut offsets = &rows - &rows.row(crate::order::arg_max(self));
        offsets -= &self.mean(offsets.view());
        offsets
    }

    /// The squared length of each of the [`Weights::centred`] rows, without a copy of them.
    pub fn squared_radii(&self, rows: ArrayView2<f64>) -> Array1<f64> {
        let (origin, shift) = self.mean_from_origin(rows);
        let radius = |offset: &mut Array1<f64>, row: ArrayView1<f64>| {
            azip!((out in &mut *offset, &x in row, &o in origin, &s in &shift) *out = (x - o) - s);
            offset.dot(offset)
        };
        let shared =
            rows.outer_iter().into_par_iter().with_min_len(1 + (1 << 16) / rows.ncols().max(1));
        shared.map_init(|| Array1::zeros(rows.ncols()), radius).collect::<Vec<_>>().into()
    }

    /// The weighted mean of `rows`. Equal rows give exactly that row.
    pub fn mean(&self, rows: ArrayView2<f64>) -> Array1<f64> {
        let (origin, shift) = self.mean_from_origin(rows);
        shift + origin
    }

    /// The heaviest row, and the mean offset from it, which keeps the digits that a far origin
    /// would take.
    fn mean_from_origin<'a>(
        &self,
        rows: ArrayView2<'a, f64>,
    ) -> (ArrayView1<'a, f64>, Array1<f64>) {
        let origin = rows.index_axis_move(Axis(0), crate::order::arg_max(self));
        let mut shift = Array1::zeros(rows.ncols());
        for (row, &weight) in rows.outer_iter().zip(self.iter()) {
            azip!((sum in &mut shift, &x in row, &o in origin) *sum += weight * (x - o));
        }
        (origin, shift)
    }
}

impl Deref for Weights {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}
