//! The origin, scale and axis signs that all embeddings share.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Zip, s};
use serw_ot::{Space, Weights, lexicographic};

/// A share of a sum's terms below which its sign is rounding error.
const NEGLIGIBLE: f64 = 1e-6;

/// `y ↦ (y − origin) · factors`, axis by axis, then zeros up to `dim` columns.
#[derive(Debug, Clone)]
pub(crate) struct Frame {
    origin: Array1<f64>,
    factors: Array1<f64>,
    dim: usize,
}

impl Frame {
    /// Changes nothing.
    pub fn identity(dim: usize) -> Self {
        Self { origin: Array1::zeros(dim), factors: Array1::ones(dim), dim }
    }

    /// What this does to differences.
    pub fn linear_part(&self) -> Self {
        Self { origin: Array1::zeros(self.origin.len()), ..self.clone() }
    }

    /// Moves the weighted mean of `raw` to 0.
    pub fn centring(raw: ArrayView2<f64>, weights: &Weights, dim: usize) -> Self {
        Self { origin: weights.mean(raw), factors: Array1::ones(raw.ncols()), dim }
    }

    /// Also brings the mean squared distance of `raw` to that of `space`.
    pub fn scaling(raw: ArrayView2<f64>, space: &Space, dim: usize) -> Self {
        let mut frame = Self::centring(raw, space.weights(), dim);
        let spread = mean_squared_distance((&raw - &frame.origin).view(), space.weights());
        frame.factors *= stretch(spread, space.mean_squared_distance());
        frame
    }

    /// Also fixes the sign of each axis, from that axis and those before it.
    pub fn orienting(raw: ArrayView2<f64>, space: &Space, dim: usize) -> Self {
        let mut frame = Self::scaling(raw, space, dim);
        let mut axes = (&raw - &frame.origin).t().as_standard_layout().into_owned();
        for mut axis in axes.outer_iter_mut() {
            let largest = Zip::from(&axis).and(space.weights().view()).fold(
                f64::MIN_POSITIVE,
                |largest, y, &a| if a > 0.0 { y.abs().max(largest) } else { largest },
            );
            axis.mapv_inplace(|y| (y / largest).clamp(-1.0, 1.0));
        }
        for (index, factor) in frame.factors.iter_mut().enumerate() {
            *factor *= orientation(axes.row(index), axes.slice(s![..index, ..]), space);
        }
        frame
    }

    /// The first `dim` axes, multiplied by `factor`.
    pub fn truncated(&self, dim: usize, factor: f64) -> Self {
        let kept = s![..dim.min(self.factors.len())];
        let origin = self.origin.slice(kept).to_owned();
        Self { origin, factors: &self.factors.slice(kept) * factor, dim }
    }

    /// The final coordinates of `raw`, row-major. Columns that were truncated are ignored.
    pub fn apply(&self, raw: ArrayView2<f64>) -> Array2<f64> {
        let used = s![.., ..self.factors.len()];
        let mut coordinates = Array2::zeros((raw.nrows(), self.dim));
        Zip::from(coordinates.slice_mut(used))
            .and(raw.slice(used))
            .and_broadcast(&self.origin)
            .and_broadcast(&self.factors)
            // Adding 0 turns −0 into 0, for those who print it.
            .for_each(|out, y, origin, factor| *out = (y - origin) * factor + 0.0);
        coordinates
    }
}

/// `Σ a_i a_k ‖y_i − y_k‖²` of centred rows.
pub(crate) fn mean_squared_distance(centred: ArrayView2<f64>, weights: &Weights) -> f64 {
    2.0 * centred.outer_iter().zip(weights.iter()).map(|(y, a)| a * y.dot(&y)).sum::<f64>()
}

/// The factor that takes a mean squared distance to `target`, or 1 if no factor can.
pub(crate) fn stretch(current: f64, target: f64) -> f64 {
    if current > 0.0 { target.sqrt() / current.sqrt() } else { 1.0 }
}

/// The sign that makes an axis skewed to the right. A symmetric axis is oriented by its moment
/// with the square of an earlier one, or else by the point off its centre whose features sort first.
fn orientation(axis: ArrayView1<f64>, earlier: ArrayView2<f64>, space: &Space) -> f64 {
    let weights = space.weights();
    for other in std::iter::once(axis.view()).chain(earlier.outer_iter()) {
        let (moment, size) = Zip::from(axis).and(other).and(weights.view()).fold(
            (0.0, 0.0),
            |(moment, size): (f64, f64), y, z, a| {
                (moment + a * y * z * z, size + a * (y.abs() * z * z + NEGLIGIBLE * y * y))
            },
        );
        if moment.abs() > NEGLIGIBLE * size {
            return moment.signum();
        }
    }
    let mut off_centre =
        (0..axis.len()).filter(|&i| weights[i] > 0.0 && axis[i].abs() > NEGLIGIBLE);
    let first = match space.cloud().map(|cloud| cloud.points()) {
        Some(points) => off_centre.min_by(|&i, &k| lexicographic(points.row(i), points.row(k))),
        None => off_centre.next(),
    };
    first.map_or(1.0, |i| -axis[i].signum())
}
