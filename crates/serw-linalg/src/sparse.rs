//! Products with a matrix that is mostly zeros.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use crate::simd::{Isa, Vectors, WIDE};
use crate::with_isa;

/// Entries of a row in a strip of columns, on average. Fewer would not pay for the loop around them.
const RUN: usize = 20;

/// The narrowest strip. A panel of as many vectors fits in the first-level cache.
const NARROWEST: usize = 96;

/// The entries of a matrix that are not 0, in strips of columns and row by row within each.
#[derive(Debug, Clone)]
pub struct SparseRows {
    rows: usize,
    /// Where each row of each strip starts, and where the last one ends.
    bounds: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f64>,
}

impl SparseRows {
    /// The entries of the row-major `matrix`, unless more than the share `most` of them are not 0.
    pub fn new(matrix: ArrayView2<f64>, most: f64) -> Option<Self> {
        let (entries, (rows, width)) = (matrix.to_slice().expect("row-major"), matrix.dim());
        let (room, mut count) = ((most * entries.len() as f64) as usize, 0);
        for row in entries.chunks(width) {
            count += row.iter().filter(|&&value| value != 0.0).count();
            if count > room {
                return None;
            }
        }
        let strip = (RUN * entries.len() / count.max(1)).max(NARROWEST);
        // Every entry is written and only some are kept, which needs no branch but a spare place.
        let (mut columns, mut values) = (vec![0; count + 1], vec![0.0; count + 1]);
        let (mut bounds, mut end) = (vec![0], 0);
        for first in (0..width).step_by(strip) {
            for row in entries.chunks(width) {
                for (column, &value) in (first as u32..).zip(&row[first..width.min(first + strip)])
                {
                    (columns[end], values[end]) = (column, value);
                    end += usize::from(value != 0.0);
                }
                bounds.push(end);
            }
        }
        values.truncate(count);
        Some(Self { rows, bounds, columns, values })
    }

    /// The column and the value of every entry.
    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        self.columns.iter().zip(&self.values).map(|(&column, &value)| (column as usize, value))
    }

    /// `out = alpha · self · denseᵀ` on the calling thread, for as many rows as `out` has.
    /// `dense` is row-major.
    pub fn product_into(&self, mut out: ArrayViewMut2<f64>, alpha: f64, dense: ArrayView2<f64>) {
        let panel = &mut *Vectors::filled(dense.ncols(), 0.0);
        let sums = &mut Vectors::filled(out.nrows(), 0.0)[..out.nrows()];
        let blocks = dense.axis_chunks_iter(Axis(0), WIDE);
        for (block, mut out) in blocks.zip(out.axis_chunks_iter_mut(Axis(1), WIDE)) {
            sums.fill([0.0; WIDE]);
            with_isa!(|isa| {
                transpose(block, panel);
                self.add_product(isa, sums, panel);
            });
            let sums = ndarray::aview2(sums).split_at(Axis(1), block.nrows()).0;
            out.zip_mut_with(&sums, |out, sum| *out = alpha * sum);
        }
    }

    #[inline(always)]
    fn add_product(&self, isa: impl Isa, sums: &mut [[f64; WIDE]], panel: &[[f64; WIDE]]) {
        for first in (0..self.bounds.len() - 1).step_by(self.rows) {
            for (sums, run) in sums.iter_mut().zip(self.bounds[first..].windows(2)) {
                let (mut total, run) = (isa.wide(*sums), run[0]..run[1]);
                for (&column, &value) in self.columns[run.clone()].iter().zip(&self.values[run]) {
                    total = total + isa.splat(value) * isa.wide(panel[column as usize]);
                }
                *sums = total.lanes;
            }
        }
    }
}

/// Makes each column of `block` a vector. Spare lanes get copies of the last row.
#[inline(always)]
fn transpose(block: ArrayView2<f64>, panel: &mut [[f64; WIDE]]) {
    let (entries, width) = (block.to_slice().expect("row-major"), block.ncols());
    let row = |lane: usize| entries[lane.min(block.nrows() - 1) * width..][..width].iter();
    for lane in (0..block.nrows()).step_by(4) {
        let columns = row(lane).zip(row(lane + 1)).zip(row(lane + 2).zip(row(lane + 3)));
        for (lanes, ((&p, &q), (&r, &s))) in panel.iter_mut().zip(columns) {
            lanes[lane..lane + 4].copy_from_slice(&[p, q, r, s]);
        }
    }
}
