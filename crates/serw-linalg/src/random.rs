//! Seeded randomness that does not depend on the order in which threads run.

use ndarray::Array2;
use rand::{Rng as _, SeedableRng};
pub use rand_distr::StandardNormal;

/// The generator used everywhere. Its output is fixed by its definition, on every platform.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The generator for one task of a seeded run. Different streams are independent.
pub fn stream(seed: u64, stream: u64) -> Rng {
    let base: u64 = Rng::seed_from_u64(seed).random();
    Rng::seed_from_u64(base.wrapping_add(stream))
}

/// A matrix of independent standard normal entries.
pub fn gaussian(rows: usize, columns: usize, rng: &mut Rng) -> Array2<f64> {
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}
