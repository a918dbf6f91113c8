//! Matrix products in single and double precision.

use faer::linalg::matmul::matmul;
use faer::{Accum, Par};
use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, NdFloat};

use crate::bridge::{view, view_mut};

/// `f32` or `f64`.
pub trait Real: NdFloat + Into<f64> + Default {
    /// `out = alpha · a · b` on the calling thread, or `out += …` when `accumulate` is set.
    fn gemm(
        out: ArrayViewMut2<Self>,
        accumulate: bool,
        alpha: Self,
        a: ArrayView2<Self>,
        b: ArrayView2<Self>,
    );

    /// The nearest value of this type.
    fn nearest(value: f64) -> Self;
}

macro_rules! impl_real {
    ($type:ty) => {
        impl Real for $type {
            #[inline(never)]
            fn gemm(
                out: ArrayViewMut2<Self>,
                accumulate: bool,
                alpha: Self,
                a: ArrayView2<Self>,
                b: ArrayView2<Self>,
            ) {
                let mode = if accumulate { Accum::Add } else { Accum::Replace };
                matmul(view_mut(out), mode, view(a), view(b), alpha, Par::Seq);
            }

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as $type
            }
        }
    };
}
impl_real!(f32);
impl_real!(f64);

/// `a · b` on the calling thread.
pub fn product<T: Real>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    T::gemm(out.view_mut(), false, T::one(), a, b);
    out
}

/// `a · b` on all threads.
pub fn par_product<T: Real>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<T> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    par_product_into(out.view_mut(), false, T::one(), a, b);
    out
}

/// [`Real::gemm`] on all threads.
pub fn par_product_into<T: Real>(
    mut out: ArrayViewMut2<T>,
    accumulate: bool,
    alpha: T,
    a: ArrayView2<T>,
    b: ArrayView2<T>,
) {
    /// Multiplications below which a second thread costs more than it saves.
    const WORTH_SPLITTING: usize = 1 << 22;
    if out.len().saturating_mul(a.ncols()) < WORTH_SPLITTING {
        return T::gemm(out, accumulate, alpha, a, b);
    }
    let block = block_height(a.nrows());
    out.axis_chunks_iter_mut(Axis(0), block)
        .into_par_iter()
        .zip(a.axis_chunks_iter(Axis(0), block))
        .for_each(|(out, a)| T::gemm(out, accumulate, alpha, a, b));
}

/// How many of a product's `rows` to give a thread at once. Each block packs the other factor
/// again, so blocks are as tall as an even split allows.
pub fn block_height(rows: usize) -> usize {
    rows.div_ceil(rows.div_ceil(256).next_multiple_of(2))
}
