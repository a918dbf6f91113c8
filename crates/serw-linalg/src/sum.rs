//! Sums whose error does not grow with the number of terms.

use std::iter::Sum;
use std::ops::{AddAssign, SubAssign};

/// A running sum that carries its rounding error along (Kahan 1965).
#[derive(Debug, Clone, Copy)]
pub struct Compensated {
    /// The sum so far.
    pub value: f64,
    excess: f64,
}

impl From<f64> for Compensated {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self { value, excess: 0.0 }
    }
}

impl AddAssign<f64> for Compensated {
    #[inline(always)]
    fn add_assign(&mut self, term: f64) {
        let term = term - self.excess;
        let value = self.value + term;
        *self = Self { value, excess: (value - self.value) - term };
    }
}

impl Sum<f64> for Compensated {
    fn sum<I: Iterator<Item = f64>>(terms: I) -> Self {
        let mut total = Self::from(0.0);
        terms.for_each(|term| total += term);
        total
    }
}

impl SubAssign<f64> for Compensated {
    #[inline(always)]
    fn sub_assign(&mut self, term: f64) {
        *self += -term;
    }
}
