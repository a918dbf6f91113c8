//! A few eigenpairs of a large symmetric matrix.

mod envelope;
mod lanczos;

use ndarray::{Array2, ArrayView2, s};
use serw_linalg::{Eigen, par_product, symmetric_eigen};
use serw_ot::{Result, check_memory};

pub(crate) use envelope::Envelope;

/// A symmetric matrix, known by its action.
pub(crate) trait Operator: Sync {
    /// The number of rows.
    fn order(&self) -> usize;

    /// The product with some columns, row-major.
    fn apply(&self, columns: ArrayView2<f64>) -> Array2<f64>;

    /// All eigenpairs, from the largest value to the smallest.
    fn all_eigenpairs(&self) -> Result<Eigen>;
}

impl Operator for Array2<f64> {
    fn order(&self) -> usize {
        self.nrows()
    }

    fn apply(&self, columns: ArrayView2<f64>) -> Array2<f64> {
        par_product(self.view(), columns)
    }

    fn all_eigenpairs(&self) -> Result<Eigen> {
        Ok(symmetric_eigen(self.view())?)
    }
}

/// Whether so few eigenpairs are wanted that iterating beats a dense solver.
pub(crate) fn is_partial(order: usize, count: usize) -> bool {
    order >= 8 * count + 128
}

/// The `count` algebraically largest eigenpairs, or all if there are fewer.
pub(crate) fn top_eigenpairs(matrix: &dyn Operator, count: usize) -> Result<Eigen> {
    let order = matrix.order();
    if is_partial(order, count)
        && let Some(eigen) = lanczos::top_eigenpairs(matrix, count)?
    {
        return Ok(eigen);
    }
    check_dense(order)?;
    Ok(first(matrix.all_eigenpairs()?, count.min(order)))
}

/// Refuses a dense eigenproblem whose matrix, vectors and scratch space would not fit.
pub(crate) fn check_dense(order: usize) -> Result<()> {
    check_memory(order, 4 * order, "the eigenproblem", "use fewer points or a lower dimension")
}

/// The leading `count` pairs.
pub(crate) fn first(Eigen { values, vectors }: Eigen, count: usize) -> Eigen {
    Eigen {
        values: values.slice_move(s![..count]),
        vectors: vectors.slice(s![.., ..count]).to_owned(),
    }
}
