//! Explicit vectors, for kernels that compilers do not vectorise well from plain loops.

use std::ops::{Add, BitAnd, Mul, Sub};

use pulp::Simd;

/// Lanes in a [`Wide`].
pub const WIDE: usize = 32;

/// An instruction set that this processor has. [`with_isa`](crate::with_isa) gives one.
pub trait Isa: Simd {
    /// Runs `kernel` compiled for this instruction set.
    #[inline(always)]
    fn run<R>(self, kernel: impl FnOnce(Self) -> R) -> R {
        self.vectorize(
            #[inline(always)]
            move || kernel(self),
        )
    }

    /// A vector of these values.
    #[inline(always)]
    fn wide<T>(self, lanes: [T; WIDE]) -> Wide<T, Self> {
        Wide { isa: self, lanes }
    }

    /// A vector of one value.
    #[inline(always)]
    fn splat<T: Copy>(self, value: T) -> Wide<T, Self> {
        self.wide([value; WIDE])
    }

    /// The bits of [`Wide::at_most`] for one register.
    fn at_most(self, values: Self::f64s, limit: f64) -> u32;
}

impl Isa for pulp::Scalar {
    #[inline(always)]
    fn at_most(self, value: f64, limit: f64) -> u32 {
        u32::from(value <= limit)
    }
}

#[cfg(target_arch = "x86_64")]
impl Isa for pulp::x86::V3 {
    #[inline(always)]
    fn at_most(self, values: Self::f64s, limit: f64) -> u32 {
        let mask = self.cmp_le_f64x4(values, self.splat_f64x4(limit));
        self.avx._mm256_movemask_pd(pulp::cast(mask)) as u32
    }
}

#[cfg(target_arch = "x86_64")]
impl Isa for pulp::x86::V4 {
    #[inline(always)]
    fn at_most(self, values: Self::f64s, limit: f64) -> u32 {
        u32::from(self.cmp_le_f64x8(values, self.splat_f64x8(limit)).0)
    }
}

/// As [`vectorized`](crate::simd::vectorized), for a kernel that takes an [`Isa`]:
/// `with_isa!(|isa| kernel(isa))`. A first argument chooses among [`available`](crate::simd::available).
///
/// It is a macro because the instruction set must be a type, which a closure cannot be generic over.
#[macro_export]
macro_rules! with_isa {
    (|$isa:ident| $kernel:expr) => {
        $crate::with_isa!($crate::simd::best(), |$isa| $kernel)
    };
    ($level:expr, |$isa:ident| $kernel:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Arch::V4(isa) => $crate::simd::Isa::run(
                isa,
                #[inline(always)]
                |$isa| $kernel,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Arch::V3(isa) => $crate::simd::Isa::run(
                isa,
                #[inline(always)]
                |$isa| $kernel,
            ),
            _ => $crate::simd::Isa::run($crate::simd::Scalar, |$isa| $kernel),
        }
    };
}

/// [`WIDE`] numbers that are operated on together. None may be NaN.
#[derive(Debug, Clone, Copy)]
pub struct Wide<T, I> {
    isa: I,
    /// The numbers.
    pub lanes: [T; WIDE],
}

macro_rules! lanewise {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $load:ident, $load_mut:ident, $operation:ident) => {
        $(#[$doc])*
        #[inline(always)]
        $visibility fn $name(mut self, other: Self) -> Self {
            for (out, &other) in I::$load_mut(&mut self.lanes).0.iter_mut().zip(I::$load(&other.lanes).0) {
                *out = self.isa.$operation(*out, other);
            }
            self
        }
    };
}

macro_rules! wide {
    ($lane:ty, $load:ident, $load_mut:ident, $add:ident, $sub:ident, $mul:ident, $min:ident, $max:ident) => {
        impl<I: Isa> Add for Wide<$lane, I> {
            type Output = Self;
            lanewise!(add, $load, $load_mut, $add);
        }

        impl<I: Isa> Sub for Wide<$lane, I> {
            type Output = Self;
            lanewise!(sub, $load, $load_mut, $sub);
        }

        impl<I: Isa> Mul for Wide<$lane, I> {
            type Output = Self;
            lanewise!(mul, $load, $load_mut, $mul);
        }

        impl<I: Isa> Wide<$lane, I> {
            lanewise!(#[doc = "The smaller of each pair."] pub min, $load, $load_mut, $min);
            lanewise!(#[doc = "The larger of each pair."] pub max, $load, $load_mut, $max);
        }
    };
}
wide!(f64, as_simd_f64s, as_mut_simd_f64s, add_f64s, sub_f64s, mul_f64s, min_f64s, max_f64s);
wide!(f32, as_simd_f32s, as_mut_simd_f32s, add_f32s, sub_f32s, mul_f32s, min_f32s, max_f32s);
wide!(u32, as_simd_u32s, as_mut_simd_u32s, add_u32s, sub_u32s, mul_u32s, min_u32s, max_u32s);

impl<I: Isa> BitAnd for Wide<u32, I> {
    type Output = Self;
    lanewise!(bitand, as_simd_u32s, as_mut_simd_u32s, and_u32s);
}

/// Combines registers by halves, which is the same order of lanes on every instruction set.
macro_rules! folded {
    ($wide:ident, $load_mut:ident, $operation:ident) => {{
        let parts = I::$load_mut(&mut $wide.lanes).0;
        for halving in 1..parts.len().ilog2() + 1 {
            let half = parts.len() >> halving;
            for k in 0..half {
                parts[k] = $wide.isa.$operation(parts[k], parts[k + half]);
            }
        }
        parts[0]
    }};
}

impl<I: Isa> Wide<f64, I> {
    /// The smallest lane.
    #[inline(always)]
    pub fn lowest(mut self) -> f64 {
        self.isa.reduce_min_f64s(folded!(self, as_mut_simd_f64s, min_f64s))
    }

    /// Bit `k` says whether lane `k` is at most `limit`.
    #[inline(always)]
    pub fn at_most(self, limit: f64) -> u32 {
        let mut bits = 0;
        for (k, &part) in I::as_simd_f64s(&self.lanes).0.iter().enumerate() {
            bits |= self.isa.at_most(part, limit) << (k * I::F64_LANES);
        }
        bits
    }
}

impl<I: Isa> Wide<f32, I> {
    /// The smallest lane.
    #[inline(always)]
    pub fn lowest(mut self) -> f32 {
        self.isa.reduce_min_f32s(folded!(self, as_mut_simd_f32s, min_f32s))
    }

    /// The sum of the lanes.
    #[inline(always)]
    pub fn sum(mut self) -> f32 {
        self.isa.reduce_sum_f32s(folded!(self, as_mut_simd_f32s, add_f32s))
    }

    /// `2^x` for x from −126 to 128, exact at whole numbers and straight between them, so up to
    /// 6.2% too high (Schraudolph 1999).
    #[inline(always)]
    pub fn rough_exp2(self) -> Self {
        // From 512 on, a float's low 23 bits hold the rest in fixed point. Moved up by 9, the whole
        // part becomes an exponent and the fraction a mantissa.
        let fixed: [u32; WIDE] = pulp::cast((self + self.isa.splat(512.0 + 127.0)).lanes);
        self.isa.wide(pulp::cast((self.isa.wide(fixed) * self.isa.splat(1 << 9)).lanes))
    }
}

impl<I: Isa> Wide<u32, I> {
    /// The smallest lane.
    #[inline(always)]
    pub fn lowest(mut self) -> u32 {
        let lowest = [folded!(self, as_mut_simd_u32s, min_u32s)];
        pulp::bytemuck::cast_slice(&lowest).iter().fold(u32::MAX, |low, &lane| low.min(lane))
    }
}
