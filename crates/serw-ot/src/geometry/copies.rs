//! Finding equal rows.

use std::cmp::Ordering;

use ndarray::{ArrayView1, ArrayView2};

/// For each row, the first row that equals it.
pub fn first_copies(rows: ArrayView2<f64>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows.nrows()).collect();
    // Sums tell most rows apart at once, even if they begin alike, as images do.
    let sums: Vec<f64> = rows.outer_iter().map(|row| row.sum() + 0.0).collect();
    order.sort_by(|&i, &k| {
        sums[i].total_cmp(&sums[k]).then_with(|| lexicographic(rows.row(i), rows.row(k)))
    });
    let mut first = vec![0; order.len()];
    for copies in order.chunk_by(|&i, &k| sums[i] == sums[k] && rows.row(i) == rows.row(k)) {
        copies.iter().for_each(|&row| first[row] = copies[0]);
    }
    first
}

/// Compares rows of finite numbers like words.
pub fn lexicographic(a: ArrayView1<f64>, b: ArrayView1<f64>) -> Ordering {
    a.iter().partial_cmp(&b).expect("the entries are finite")
}
