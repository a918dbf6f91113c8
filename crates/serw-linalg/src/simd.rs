//! Run-time choice of the instruction set.
//!
//! A kernel is written once, as plain loops over slices and fixed-size arrays, and
//! [`vectorized`] compiles it for AVX-512, AVX2 and the baseline. Kernels spell out the order of
//! their sums and avoid fused multiply-add, so all three give the same bits.

use std::sync::LazyLock;

pub use pulp::{Arch, Scalar};

pub use crate::aligned::Vectors;
pub use crate::wide::{Isa, WIDE, Wide};

/// Independent accumulators in a kernel: enough to fill the widest registers twice.
pub const LANES: usize = 16;

/// The best instruction set, or the best up to `SERW_SIMD=scalar` or `avx2`, which is for
/// measuring and testing the lower ones.
static ARCH: LazyLock<Arch> = LazyLock::new(|| {
    let levels = match std::env::var("SERW_SIMD").as_deref() {
        Ok("scalar") => 1,
        Ok("avx2") => 2,
        _ => return Arch::new(),
    };
    available().take(levels).last().expect("the baseline is always there")
});

/// The instruction set that kernels use.
pub fn best() -> Arch {
    *ARCH
}

/// Every instruction set of this processor, from the baseline up.
pub fn available() -> impl Iterator<Item = Arch> {
    let levels = [
        Some(Arch::Scalar),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(Arch::V3),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V4::try_new().map(Arch::V4),
    ];
    levels.into_iter().flatten()
}

/// Runs `kernel` compiled for the best instruction set of this processor.
///
/// The closure, and every function that it calls in its hot loop, must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(kernel: impl FnOnce() -> R) -> R {
    ARCH.dispatch(kernel)
}

/// `Σ term(a_i, b_i)` over two slices of one length, for use inside [`vectorized`].
#[inline(always)]
pub fn sum_pairs<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut total = 0.0;
    if !a_chunks.is_empty() {
        let mut sums = [0.0; LANES];
        for (a, b) in a_chunks.iter().zip(b_chunks) {
            for lane in 0..LANES {
                sums[lane] += term(a[lane], b[lane]);
            }
        }
        total = sums.iter().sum();
    }
    a_rest.iter().zip(b_rest).fold(total, |sum, (&a, &b)| sum + term(a, b))
}

/// `‖a − b‖²` from the differences, which keeps every digit however far the origin is.
#[inline(always)]
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| (a - b) * (a - b))
}

/// The smaller value, as one instruction: unlike `f64::min` it has no rule for NaN.
#[inline(always)]
pub fn min<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// The larger value; see [`min`].
#[inline(always)]
pub fn max<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// `[value(0), value(1), …]`. Unlike `array::from_fn` it is always inlined, and so vectorised.
#[inline(always)]
pub fn lanes<T: Copy + Default, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut lanes = [T::default(); N];
    for (lane, out) in lanes.iter_mut().enumerate() {
        *out = value(lane);
    }
    lanes
}
