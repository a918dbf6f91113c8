//! Making a square matrix exactly symmetric.

use ndarray::{ArrayViewMut2, Axis};

/// Sets each pair of mirrored entries to `combine(lower, upper)`, on all threads.
pub fn symmetrise(matrix: ArrayViewMut2<f64>, combine: &(impl Fn(f64, f64) -> f64 + Sync)) {
    let half = matrix.nrows() / 2;
    if half == 0 {
        return;
    }
    let is_large = half >= WORTH_SPLITTING;
    let (top, bottom) = matrix.split_at(Axis(0), half);
    let ((first, upper), (lower, second)) =
        (top.split_at(Axis(1), half), bottom.split_at(Axis(1), half));
    both(
        is_large,
        || both(is_large, || symmetrise(first, combine), || symmetrise(second, combine)),
        || mirror(lower, upper, combine),
    );
}

/// Rows from which a second thread pays.
const WORTH_SPLITTING: usize = 128;

/// Rows that stay in the first-level cache together.
const TILE: usize = 16;

fn mirror(
    mut lower: ArrayViewMut2<f64>,
    mut upper: ArrayViewMut2<f64>,
    combine: &(impl Fn(f64, f64) -> f64 + Sync),
) {
    let rows = lower.nrows();
    if rows > TILE {
        let (lower, upper) = (lower.split_at(Axis(0), rows / 2), upper.split_at(Axis(1), rows / 2));
        let is_large = rows >= WORTH_SPLITTING;
        return both(
            is_large,
            || mirror(lower.0, upper.0, combine),
            || mirror(lower.1, upper.1, combine),
        );
    }
    for k in 0..upper.nrows() {
        for i in 0..rows {
            let value = combine(lower[[i, k]], upper[[k, i]]);
            (lower[[i, k]], upper[[k, i]]) = (value, value);
        }
    }
}

fn both(in_parallel: bool, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if in_parallel {
        rayon::join(first, second);
    } else {
        first();
        second();
    }
}
