//! Cholesky factorisation of a sparse matrix inside its envelope (Jennings 1966), in dense tiles.
//!
//! The factor has no entry left of a row's first one. With neighbours numbered closely that is a
//! narrow band for points on a surface, and at worst the dense triangle.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;
use serw_linalg::{Cholesky, LinalgError, Real, product};
use serw_ot::{Result, check_memory};

const TILE: usize = 48;

/// The lower triangle of a symmetric matrix or, once factorised, its Cholesky factor.
pub(crate) struct Envelope {
    strips: Vec<Strip>,
}

/// [`TILE`] rows, from column `start` to the diagonal. A factor keeps its diagonal tile inverted.
struct Strip {
    start: usize,
    entries: Array2<f64>,
}

impl Strip {
    fn columns(&self, from: usize, to: usize) -> ArrayView2<'_, f64> {
        self.entries.slice(s![.., from - self.start..to - self.start])
    }

    /// The entries left of the diagonal tile, and that tile.
    fn split(&self) -> (ArrayView2<'_, f64>, ArrayView2<'_, f64>) {
        self.entries.view().split_at(Axis(1), self.entries.ncols() - self.entries.nrows())
    }

    /// The entries before `column`, and all from there on.
    fn split_mut(&mut self, column: usize) -> (ArrayViewMut2<'_, f64>, ArrayViewMut2<'_, f64>) {
        self.entries.view_mut().split_at(Axis(1), column - self.start)
    }
}

impl Envelope {
    /// Zeros, with room in each row `i` from `first_columns[i]` to the diagonal.
    pub fn zeros(first_columns: &[usize]) -> Result<Self> {
        let shapes = first_columns.chunks(TILE).enumerate().map(|(strip, firsts)| {
            let start = firsts.iter().min().expect("a chunk is not empty") / TILE * TILE;
            (start, (firsts.len(), strip * TILE + firsts.len() - start))
        });
        let order = first_columns.len();
        let size: usize = shapes.clone().map(|(_, (rows, columns))| rows * columns).sum();
        check_memory(order, size / order, "the factor of LLE's matrix", "use fewer points")?;
        // Unlike 0, −0 is written at once, so all threads share the cost of the first touch.
        let zeros = |shape| Array2::from_elem(shape, -0.0);
        let shapes = shapes.collect::<Vec<_>>().into_par_iter();
        let strips = shapes.map(|(start, shape)| Strip { start, entries: zeros(shape) });
        Ok(Self { strips: strips.collect() })
    }

    /// Adds to an entry on or below the diagonal.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        let strip = &mut self.strips[row / TILE];
        strip.entries[[row % TILE, column - strip.start]] += value;
    }

    /// The factor `L` of `L · Lᵀ`, one column of tiles after another.
    pub fn factorised(mut self) -> std::result::Result<Self, LinalgError> {
        for index in 0..self.strips.len() {
            let (pivot, below) = self.strips[index..].split_first_mut().expect("in range");
            let column = index * TILE;
            let (left, mut diagonal) = pivot.split_mut(column);
            f64::gemm(diagonal.view_mut(), true, -1.0, left.view(), left.t());
            diagonal.assign(&inverse_of_lower(&Cholesky::new(diagonal.view())?.lower()));
            let pivot = &*pivot;
            let reaching: Vec<_> = below.iter_mut().filter(|strip| strip.start <= column).collect();
            reaching.into_par_iter().for_each(|strip| {
                let shared = strip.start.max(pivot.start);
                let skipped = shared - strip.start;
                let (left, rest) = strip.split_mut(column);
                let mut tile = rest.slice_move(s![.., ..TILE]);
                let left = left.slice(s![.., skipped..]);
                f64::gemm(tile.view_mut(), true, -1.0, left, pivot.columns(shared, column).t());
                tile.assign(&product(tile.view(), pivot.split().1.t()));
            });
        }
        Ok(self)
    }

    /// Replaces each column `b` by `(L · Lᵀ)⁻¹ b`.
    pub fn solve_in_place(&self, columns: &mut Array2<f64>) {
        for (index, strip) in self.strips.iter().enumerate() {
            let (left, inverse) = strip.split();
            let (known, mut own) = rows_of(strip, index, columns);
            f64::gemm(own.view_mut(), true, -1.0, left, known.view());
            own.assign(&product(inverse, own.view()));
        }
        for (index, strip) in self.strips.iter().enumerate().rev() {
            let (left, inverse) = strip.split();
            let (unknown, mut own) = rows_of(strip, index, columns);
            own.assign(&product(inverse.t(), own.view()));
            f64::gemm(unknown, true, -1.0, left.t(), own.view());
        }
    }
}

/// The rows of `columns` that meet the two parts of [`Strip::split`].
fn rows_of<'a>(
    strip: &Strip,
    index: usize,
    columns: &'a mut Array2<f64>,
) -> (ArrayViewMut2<'a, f64>, ArrayViewMut2<'a, f64>) {
    let reached = columns.slice_mut(s![strip.start..strip.start + strip.entries.ncols(), ..]);
    reached.split_at(Axis(0), index * TILE - strip.start)
}

fn inverse_of_lower(lower: &Array2<f64>) -> Array2<f64> {
    let mut inverse = Array2::eye(lower.nrows());
    for i in 0..lower.nrows() {
        let (done, mut rest) = inverse.view_mut().split_at(Axis(0), i);
        let mut row = rest.row_mut(0);
        for (earlier, &entry) in done.outer_iter().zip(lower.row(i)) {
            row.scaled_add(-entry, &earlier);
        }
        row /= lower[[i, i]];
    }
    inverse
}
