//! Block Lanczos with full reorthogonalisation (Golub and Underwood 1977).

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use serw_linalg::random::{Rng, gaussian, stream};
use serw_linalg::simd::{sum_pairs, vectorized};
use serw_linalg::{Eigen, par_product, par_product_into, product, symmetric_eigen};
use serw_ot::{Result, check_memory, checkpoint};

use super::{Operator, first};

/// A pair has converged when its residual is this share of its value,
const TOLERANCE: f64 = 1e-9;
/// or this share of the matrix's norm, which is all that rounding allows.
const ROUNDING: f64 = 1e-14;
/// Values this close, relatively, may be copies of one.
const CLUSTER: f64 = 1e-6;

/// The `count` algebraically largest eigenpairs, unless a dense solver would now be cheaper.
///
/// A block of `width` random vectors finds at most `width` copies of a repeated value. If that
/// many turn up before a smaller value, more may be hidden, and the search repeats with a wider one.
pub(super) fn top_eigenpairs(matrix: &dyn Operator, count: usize) -> Result<Option<Eigen>> {
    let mut width = if count <= 16 { 4 } else { 8 };
    loop {
        let Some(eigen) = search(matrix, count, width)? else { return Ok(None) };
        let values = &eigen.values;
        let noise = ROUNDING * values[0].abs();
        let are_copies = |i: usize, k| values[i] - values[k] <= CLUSTER * values[i].abs() + noise;
        let may_hide = |i| are_copies(i, i + width - 1) && !are_copies(i, count - 1);
        if !(0..count.saturating_sub(width)).any(may_hide) {
            return Ok(Some(eigen));
        }
        width *= 4;
    }
}

fn search(matrix: &dyn Operator, count: usize, width: usize) -> Result<Option<Eigen>> {
    let mut krylov = Krylov::new(matrix, width);
    let mut size = 15 * count / 4 + 4 * width;
    krylov.grow(size, &AtomicBool::new(false))?;
    loop {
        // A check costs as much as many steps and uses one thread, so the others go on beside it.
        let (projections, remainder) = (krylov.projections.clone(), krylov.remainder.clone());
        size += size / 4 + width;
        let has_converged = AtomicBool::new(false);
        let check = || -> Result<Option<Eigen>> {
            let found = converged(&projections, remainder.view(), count)?;
            has_converged.store(found.is_some(), Ordering::Relaxed);
            Ok(found)
        };
        let (found, grown) = rayon::join(check, || krylov.grow(size, &has_converged));
        if let Some(Eigen { values, vectors }) = found? {
            let basis = krylov.basis.slice(s![..vectors.nrows(), ..]);
            return Ok(Some(Eigen { values, vectors: par_product(basis.t(), vectors.view()) }));
        }
        grown?;
        if krylov.projections.len() == projections.len() {
            return Ok(None);
        }
    }
}

struct Krylov<'a> {
    matrix: &'a dyn Operator,
    /// Orthonormal rows.
    basis: Array2<f64>,
    /// The columns of the block tridiagonal `basis · matrix · basisᵀ`.
    projections: Vec<Array2<f64>>,
    /// What the matrix makes of the last block outside the basis.
    remainder: Array2<f64>,
    rng: Rng,
}

impl<'a> Krylov<'a> {
    fn new(matrix: &'a dyn Operator, width: usize) -> Self {
        let (order, mut rng) = (matrix.order(), stream(0, 0));
        let remainder = gaussian(order, width, &mut rng);
        Self { matrix, basis: Array2::zeros((0, order)), projections: Vec::new(), remainder, rng }
    }

    /// Adds blocks up to `size` vectors or two thirds of all, unless it is told to `halt`.
    fn grow(&mut self, size: usize, halt: &AtomicBool) -> Result<()> {
        let (order, width) = self.remainder.dim();
        while self.basis.nrows() + width <= size.min(order * 2 / 3) && !halt.load(Ordering::Relaxed)
        {
            checkpoint()?;
            check_memory(
                self.basis.nrows() + width,
                order,
                "the Krylov basis",
                "use a lower dimension",
            )?;
            let block = orthonormalised(&self.remainder, self.basis.view(), &mut self.rng);
            self.basis.append(Axis(0), block.view()).expect("the rows have one length");
            self.remainder = self.matrix.apply(block.t().as_standard_layout().view());
            let last_two = self.basis.slice(s![self.basis.nrows().saturating_sub(2 * width).., ..]);
            self.projections.push(project_out(&mut self.remainder, last_two));
        }
        Ok(())
    }
}

/// The `count` leading Ritz pairs, in the basis, if all have converged.
fn converged(
    projections: &[Array2<f64>],
    remainder: ArrayView2<f64>,
    count: usize,
) -> Result<Option<Eigen>> {
    let width = remainder.ncols();
    if projections.len() * width < count {
        return Ok(None);
    }
    let ritz = ritz_pairs(projections, width)?;
    let norm = ritz.values.fold(0.0, |norm: f64, value| norm.max(value.abs()));
    let leading = first(ritz, count);
    // The matrix leads out of the basis only from its last block.
    let residuals = product(leading.vectors.slice(s![-(width as isize).., ..]).t(), remainder.t());
    let is_done = residuals.outer_iter().zip(&leading.values).all(|(residual, value)| {
        residual.dot(&residual).sqrt() <= TOLERANCE * value.abs() + ROUNDING * norm
    });
    Ok(is_done.then_some(leading))
}

fn ritz_pairs(projections: &[Array2<f64>], width: usize) -> Result<Eigen> {
    let size = projections.len() * width;
    let mut lower = Array2::zeros((size, size));
    for (end, columns) in (width..).step_by(width).zip(projections) {
        lower.slice_mut(s![end - width..end, end - columns.nrows()..end]).assign(&columns.t());
    }
    Ok(symmetric_eigen(lower.view())?)
}

/// Removes from `columns` their parts along the rows of `basis`, and returns the coefficients.
fn project_out(columns: &mut Array2<f64>, basis: ArrayView2<f64>) -> Array2<f64> {
    let coefficients = par_product(basis, columns.view());
    par_product_into(columns.view_mut(), true, -1.0, basis.t(), coefficients.view());
    coefficients
}

/// Orthonormal rows, orthogonal to `basis`, that span `columns`. Where those depend on each other,
/// as they do once a matrix of low rank is exhausted, random directions fill in.
fn orthonormalised(columns: &Array2<f64>, basis: ArrayView2<f64>, rng: &mut Rng) -> Array2<f64> {
    let mut rows = columns.t().as_standard_layout().into_owned();
    gram_schmidt(&mut rows, rng);
    loop {
        let mut columns = rows.t().as_standard_layout().into_owned();
        project_out(&mut columns, basis);
        rows.assign(&columns.t());
        // A pass that removes little from unit vectors leaves them orthogonal to full precision.
        if gram_schmidt(&mut rows, rng).iter().all(|&kept| kept > 0.5) {
            return rows;
        }
    }
}

/// Orthonormalises the rows, and returns the length that each had left.
fn gram_schmidt(rows: &mut Array2<f64>, rng: &mut Rng) -> Array1<f64> {
    let (count, order) = rows.dim();
    let entries = rows.as_slice_mut().expect("row-major");
    Array1::from_shape_fn(count, |index| {
        let (earlier, rest) = entries.split_at_mut(index * order);
        let row = &mut rest[..order];
        let length = vectorized(
            #[inline(always)]
            || {
                for other in earlier.chunks_exact(order) {
                    let overlap = sum_pairs(row, other, |x, y| x * y);
                    row.iter_mut().zip(other).for_each(|(x, y)| *x -= overlap * y);
                }
                sum_pairs(row, row, |x, y| x * y).sqrt()
            },
        );
        // Matrices here have a norm near 1 or above, so this is far below their rounding errors.
        if length > 1e-30 {
            row.iter_mut().for_each(|x| *x /= length);
        } else {
            let random = gaussian(1, order, rng) / (order as f64).sqrt();
            row.copy_from_slice(random.as_slice().expect("row-major"));
        }
        length
    })
}
