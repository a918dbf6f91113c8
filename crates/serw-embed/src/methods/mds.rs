//! Classical multidimensional scaling.

use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut1, Axis, Zip, azip, s};
use serw_linalg::simd::max;
use serw_linalg::{Eigen, par_product, product};
use serw_ot::{Result, Space, Weights};

use super::{Fit, Placement};
use crate::spectrum::top_eigenpairs;

/// Eigenvalues below this share of the largest are rounding errors.
const RANK_TOLERANCE: f64 = 1e-11;

/// Classical scaling of the distances in `space`.
pub(crate) fn mds(space: &Space, dim: usize) -> Result<Fit> {
    let (scaling, coordinates) = Scaling::fit(space.distances()?, space.weights(), dim)?;
    Ok(Fit::nested(coordinates, scaling))
}

/// Minimises `Σ a_i a_k (b_ik − ⟨y_i, y_k⟩)²`, where `b` is `−d² / 2` centred on both sides
/// (Torgerson 1952). A point is placed by its own row of `b` (Gower 1968).
#[derive(Debug)]
pub(super) struct Scaling {
    weights: Weights,
    /// The largest distance, which is the unit of `b`.
    unit: f64,
    /// The weighted mean of each column of `−d² / 2`.
    means: Array1<f64>,
    axes: Array2<f64>,
}

impl Scaling {
    /// The scaling, and the coordinates of the fitted points.
    pub fn fit(
        distances: Array2<f64>,
        weights: &Weights,
        dim: usize,
    ) -> Result<(Self, Array2<f64>)> {
        let rows = distances.outer_iter().into_par_iter();
        let unit = rows.map(|row| row.fold(0.0, |largest: f64, &d| max(d, largest)));
        let unit = unit.reduce(|| f64::MIN_POSITIVE, f64::max);
        let mut matrix = distances;
        let means = Zip::from(matrix.rows_mut()).par_map_collect(|mut row| {
            halve_squares(&mut row, unit);
            row.dot(&weights.view())
        });
        let mean = means.dot(&weights.view());
        // This brings the trace to 1, however uneven the weights are.
        let roots = weights.view().mapv(|a| (a / f64::MIN_POSITIVE.max(-mean)).sqrt());
        Zip::from(matrix.rows_mut()).and(&means).and(&roots).par_for_each(|row, own, own_root| {
            azip!((b in row, other in &means, root in &roots) {
                *b = (*b - other - (own - mean)) * (root * own_root);
            });
        });
        let Eigen { values, vectors } = top_eigenpairs(&matrix, dim)?;
        let rank = values.iter().take_while(|&&value| value > RANK_TOLERANCE * values[0]).count();
        let lengths = values.slice(s![..rank]).mapv(|value| unit / value.sqrt());
        let (scaled, roots) =
            (&vectors.slice(s![.., ..rank]) * &lengths, roots.insert_axis(Axis(1)));
        // From each point's own row, since a light point has few digits in the vectors.
        let coordinates = par_product(matrix.view(), scaled.view()) / &roots;
        Ok((Self { weights: weights.clone(), unit, means, axes: scaled * roots }, coordinates))
    }
}

impl Placement for Scaling {
    fn place(&self, distances: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut products = distances.to_owned();
        for mut row in products.outer_iter_mut() {
            halve_squares(&mut row, self.unit);
            row -= &self.means;
            row -= row.dot(&self.weights.view());
        }
        Ok(product(products.view(), self.axes.view()))
    }
}

/// `d ↦ −(d / unit)² / 2`.
fn halve_squares(distances: &mut ArrayViewMut1<f64>, unit: f64) {
    let inverse = unit.recip();
    distances.mapv_inplace(|d| -0.5 * (d * inverse) * (d * inverse));
}
