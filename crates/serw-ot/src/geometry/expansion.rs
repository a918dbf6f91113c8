//! Squared distances in many dimensions, as `‖x‖² + ‖y‖² − 2⟨x, y⟩`.
//!
//! The square is expanded about the centre of the points, which keeps its digits. Where one side
//! is mostly zeros, as counts and many images are, the origin is as good and the zeros are skipped.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, CowArray, Ix2, s};
use serw_linalg::simd::{squared_distance, sum_pairs, vectorized};
use serw_linalg::{Real, SparseRows};

use crate::Weights;

/// Below this share of `‖x‖² + ‖y‖²`, an expanded square has lost four digits and is recomputed.
const CANCELLATION: f64 = 1e-4;

/// With a larger share of entries that are not 0, the dense product is as fast.
const DENSEST: f64 = 0.3;

/// With fewer columns or queries, finding the zeros costs what skipping them saves.
const FEWEST_COLUMNS: usize = 64;
const FEWEST_QUERIES: usize = 16;

/// What is derived from a set of points, each part when it is first needed.
#[derive(Debug, Clone, Default)]
pub(super) struct Expansion {
    sparse: OnceLock<Option<SparseRows>>,
    norms: OnceLock<Vec<f64>>,
    centred: OnceLock<Centred>,
}

#[derive(Debug, Clone)]
struct Centred {
    centre: Array1<f64>,
    offsets: Array2<f64>,
    norms: Vec<f64>,
}

impl Expansion {
    /// Sets `out[i, j]` to the squared distance from query `i` to point `j`. Both are row-major,
    /// and `points` are the same on every call. The queries may be the points from `first_own` on.
    pub fn squares(
        &self,
        points: ArrayView2<f64>,
        (queries, first_own): (ArrayView2<f64>, Option<usize>),
        mut out: ArrayViewMut2<f64>,
    ) {
        let used = s![..out.ncols(), ..];
        let about_origin = || (norms(queries), self.norms.get_or_init(|| norms(points)));
        let (query_norms, norms) = if let Some(points) = self.sparse.get_or_init(|| sparse(points))
        {
            points.product_into(out.view_mut().reversed_axes(), -2.0, queries);
            about_origin()
        } else if let Some(queries) = sparse(queries) {
            queries.product_into(out.view_mut(), -2.0, points.slice(used));
            about_origin()
        } else {
            let centred = self.centred.get_or_init(|| Centred::new(points));
            let offsets: CowArray<f64, Ix2> = match first_own {
                Some(first) => centred.offsets.slice(s![first..first + out.nrows(), ..]).into(),
                None => (&queries - &centred.centre).into(),
            };
            f64::gemm(out.view_mut(), false, -2.0, offsets.view(), centred.offsets.slice(used).t());
            (norms(offsets.view()), &centred.norms)
        };
        for ((query, norm), out) in queries.outer_iter().zip(query_norms).zip(out.outer_iter_mut())
        {
            let query = query.to_slice().expect("row-major");
            let out = out.into_slice().expect("the rows of `out` are contiguous");
            vectorized(
                #[inline(always)]
                || complete_squares((query, norm), (points, norms), out),
            );
        }
    }
}

impl Centred {
    fn new(points: ArrayView2<f64>) -> Self {
        let centre = Weights::uniform(points.nrows()).mean(points);
        let offsets = &points - &centre;
        Self { centre, norms: norms(offsets.view()), offsets }
    }
}

/// The entries of `rows` that are not 0, if they are few and the origin lies among the rows.
fn sparse(rows: ArrayView2<f64>) -> Option<SparseRows> {
    if rows.ncols() < FEWEST_COLUMNS || rows.nrows() < FEWEST_QUERIES {
        return None;
    }
    let sparse = SparseRows::new(rows, DENSEST)?;
    let (mut sums, mut power) = (Array1::<f64>::zeros(rows.ncols()), 0.0);
    for (column, value) in sparse.entries() {
        (sums[column], power) = (sums[column] + value, power + value * value);
    }
    (sums.dot(&sums) <= 0.9 * power * rows.nrows() as f64).then_some(sparse)
}

/// Turns `−2⟨x, y⟩` into `‖x − y‖²`.
#[inline(always)]
fn complete_squares(
    (query, query_norm): (&[f64], f64),
    (points, norms): (ArrayView2<f64>, &[f64]),
    out: &mut [f64],
) {
    const CHUNK: usize = 64;
    for (chunk, (out, norms)) in out.chunks_mut(CHUNK).zip(norms.chunks(CHUNK)).enumerate() {
        let mut cancelled = false;
        for (square, &norm) in out.iter_mut().zip(norms) {
            *square += query_norm + norm;
            cancelled |= *square < CANCELLATION * (query_norm + norm);
        }
        if cancelled {
            for (j, (square, &norm)) in out.iter_mut().zip(norms).enumerate() {
                if *square < CANCELLATION * (query_norm + norm) {
                    let point = points.row(chunk * CHUNK + j);
                    *square = squared_distance(query, point.to_slice().expect("row-major"));
                }
            }
        }
    }
}

/// The square of each row's length.
fn norms(rows: ArrayView2<f64>) -> Vec<f64> {
    let rows = rows.to_slice().expect("row-major").chunks(rows.ncols());
    rows.map(|row| {
        vectorized(
            #[inline(always)]
            || sum_pairs(row, row, |x, y| x * y),
        )
    })
    .collect()
}
