//! GW's gradient as a function of the coupling: in full, and cheaply along its leading directions.
//!
//! Let `P` be the distances of X and `H` the loss's `h` of those of Y. Up to terms that are constant
//! along a row or a column, and so move no plan, the gradient is `−(P π Hᵀ + Pᵀ π H)`. It is held
//! as a fixed part plus a linear function of the moment `Uᵀ π V`, where `U` and `V` span the
//! leading eigenvectors. A refresh sets the fixed part so that the sum is exact at one coupling.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serw_linalg::random::{self, gaussian};
use serw_linalg::{Real, orthonormal_columns, par_product, par_product_into};

use super::loss::Split;
use crate::{Result, Space, checkpoint};

/// Directions kept of a large space.
const RANK: usize = 48;

/// Up to this many points, the full gradient costs no more than the rest of a step.
const LARGE: usize = 400;

/// One space's matrix, centred both ways and divided by its scale.
struct Side<T> {
    matrix: Array2<T>,
    /// The centred means of its rows and of its columns, as columns.
    means: [Array2<T>; 2],
    scale: f64,
    /// For a large space, orthonormal columns near its leading eigenvectors.
    basis: Option<Array2<T>>,
    /// The matrix and its transpose, each times the basis.
    images: [Array2<T>; 2],
}

impl<T: Real> Side<T> {
    fn new(space: &Space, term: impl Fn(f64) -> f64 + Send + Sync) -> Result<Self> {
        let weights = space.weights().view();
        let power = |values: &Array1<f64>| values.pow2().dot(&weights);
        let mut exact = space.distances()?;
        exact.par_mapv_inplace(term);
        let mut column_means = space.weights().mean(exact.view());
        exact -= &column_means;
        column_means -= column_means.dot(&weights);
        let row_means = exact.dot(&weights);
        exact -= &row_means.view().insert_axis(Axis(1));
        let inner = exact.map_axis(Axis(1), |row| power(&row.to_owned())).dot(&weights);
        let scale = (inner + power(&row_means).midpoint(power(&column_means))).sqrt();
        let scale = if scale > 0.0 { scale } else { 1.0 };
        let narrow = |values: Array2<f64>| values.mapv(|value| T::nearest(value / scale));
        let matrix = narrow(exact);
        let means = [row_means, column_means].map(|means| narrow(means.insert_axis(Axis(1))));

        let mut basis = None;
        if space.len() > LARGE {
            let mut span = gaussian(space.len(), RANK, &mut random::stream(0, 0)).mapv(T::nearest);
            for view in [matrix.view(), matrix.t(), matrix.view()] {
                checkpoint()?;
                let image = par_product(view, span.view()).mapv(Into::into);
                span = orthonormal_columns(image.view()).mapv(T::nearest);
            }
            basis = Some(span);
        }
        let images = [matrix.view(), matrix.t()].map(|view| match &basis {
            Some(basis) => par_product(view, basis.view()),
            None => view.to_owned(),
        });
        Ok(Self { matrix, means, scale, basis, images })
    }

    fn oriented(&self, way: usize) -> ArrayView2<'_, T> {
        if way == 0 { self.matrix.view() } else { self.matrix.t() }
    }
}

/// The gradient, in units of [`Gradient::scale`].
pub(super) struct Gradient<T> {
    x: Side<T>,
    y: Side<T>,
    /// Symmetric spaces make the two terms equal, so that one is computed and doubled.
    ways: usize,
    fixed: Array2<T>,
}

impl<T: Real> Gradient<T> {
    /// Exact at the product coupling.
    pub fn new(x: &Space, y: &Space, split: Split) -> Result<Self> {
        let is_directed = |space: &Space| {
            !space.is_symmetric()
                && space.asymmetry() > 1e-12 * space.mean_squared_distance().sqrt()
        };
        let mut gradient = Self {
            x: Side::new(x, |p| p)?,
            y: Side::new(y, |q| split.h(q))?,
            ways: if is_directed(x) || is_directed(y) { 2 } else { 1 },
            fixed: Array2::zeros((x.len(), y.len())),
        };
        gradient.reset();
        Ok(gradient)
    }

    /// The size of the part of the gradient that moves plans.
    pub fn scale(&self) -> f64 {
        self.x.scale * self.y.scale
    }

    /// How many steps on the moment cost about as much as a refresh, if refreshes are needed.
    pub fn steps_a_refresh(&self) -> Option<usize> {
        let (n, m) = self.fixed.dim();
        (n.max(m) > LARGE).then_some((n + m) / LARGE)
    }

    fn weight(&self) -> T {
        T::nearest(2.0 / self.ways as f64)
    }

    /// The terms of the means, which are the same for every coupling.
    fn reset(&mut self) {
        for way in 0..self.ways {
            let (weight, x, y) = (self.weight(), &self.x.means[way], &self.y.means[way]);
            par_product_into(self.fixed.view_mut(), way > 0, -weight, x.view(), y.t());
        }
    }

    /// `Uᵀ plan V`.
    pub fn moment(&self, plan: ArrayView2<T>) -> Array2<T> {
        let right = match &self.y.basis {
            Some(basis) => par_product(plan, basis.view()),
            None => plan.to_owned(),
        };
        match &self.x.basis {
            Some(basis) => par_product(basis.t(), right.view()),
            None => right,
        }
    }

    /// Makes the gradient exact at `plan`.
    pub fn refresh(&mut self, plan: ArrayView2<T>) -> Result<()> {
        let (weight, moment) = (self.weight(), self.moment(plan));
        self.reset();
        for way in 0..self.ways {
            let left = par_product(self.x.oriented(way), plan);
            checkpoint()?;
            let right = self.y.oriented(way).reversed_axes();
            par_product_into(self.fixed.view_mut(), true, -weight, left.view(), right);
            let (left, right) =
                (par_product(self.x.images[way].view(), moment.view()), self.y.images[way].t());
            par_product_into(self.fixed.view_mut(), true, weight, left.view(), right);
        }
        Ok(())
    }

    /// Writes the gradient at `moment` into `out`.
    pub fn at(&self, moment: ArrayView2<T>, out: &mut Array2<T>) {
        out.assign(&self.fixed);
        for way in 0..self.ways {
            let (left, right) =
                (par_product(self.x.images[way].view(), moment), self.y.images[way].t());
            par_product_into(out.view_mut(), true, -self.weight(), left.view(), right);
        }
    }
}
