//! What GW derives from one space, kept for all its pairs.

use std::sync::OnceLock;

use super::spectrum::Spectrum;
use super::standardised::Standardised;
use super::{large, small};
use crate::exact::SMALL;
use crate::lower_bound::{AllDistances, all_distances};
use crate::search::isometry::{Eccentricities, Radii};
use crate::support::restricted;
use crate::{Result, Space, Weights};

/// A space prepared for many GW comparisons. Each part is built when first needed, and kept.
///
/// The results are exactly those of [`gromov_wasserstein`](crate::gromov_wasserstein) and
/// [`gw_lower_bound`](crate::gw_lower_bound).
#[derive(Debug)]
pub struct GwSpace {
    /// The weights as given, zeros included.
    pub(crate) weights: Weights,
    /// The points of positive weight.
    pub(crate) space: Space,
    pub(crate) radii: Radii,
    /// Whether `d(i, k)` and `d(k, i)` differ by more than rounding, which a search can ignore.
    pub(super) is_directed: bool,
    all_distances: OnceLock<AllDistances>,
    spectrum: OnceLock<Spectrum>,
    outline: OnceLock<small::Outline>,
}

impl GwSpace {
    /// Takes one pass over the distances, or for Euclidean ones over the points.
    pub fn new(space: &Space) -> Result<Self> {
        let weights = space.weights().clone();
        let space = restricted(space, &weights.support())?;
        let (all_distances, spectrum, outline) = Default::default();
        if space.len() <= SMALL {
            space.store_distances();
        }
        let radii = Radii::new(&space);
        let is_directed = space.asymmetry() > 1e-5 * radii.typical_square.sqrt();
        Ok(Self { weights, space, radii, is_directed, all_distances, spectrum, outline })
    }

    /// About the most that it keeps for a space of this many points, beside the space itself.
    pub fn bytes(points: usize) -> usize {
        let matrices =
            if points <= SMALL { points * (size_of::<f64>() + 3 * size_of::<f32>()) } else { 0 };
        points * (matrices + (large::RANK + 64) * size_of::<f64>())
    }

    /// Whether some point is so far out and so light that soft steps would overflow.
    pub(super) fn is_lopsided(&self) -> bool {
        self.reaches(1e6)
    }

    /// Whether all its mass is on one point, as far as single precision can tell.
    pub(super) fn is_a_point(&self) -> bool {
        self.reaches(1e15)
    }

    fn reaches(&self, scales: f64) -> bool {
        self.radii.largest() >= scales * self.radii.squared_scale.sqrt()
    }

    pub(crate) fn eccentricities(&self, other: &Self) -> Eccentricities {
        Eccentricities::between((&self.space, &self.radii), (&other.space, &other.radii))
    }

    pub(crate) fn all_distances(&self) -> Result<&AllDistances> {
        kept(&self.all_distances, || all_distances(&self.space))
    }

    pub(super) fn spectrum(&self) -> Result<&Spectrum> {
        kept(&self.spectrum, || Spectrum::new(self, large::RANK))
    }

    pub(super) fn outline(&self) -> Result<&small::Outline> {
        kept(&self.outline, || small::Outline::new(self))
    }

    /// Too large to keep, unless the space is small.
    pub(super) fn standardised(&self) -> Standardised {
        Standardised::new(self)
    }
}

/// Builds outside `get_or_init`: a waiting rayon thread may take a task that asks again.
fn kept<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => build().map(|value| cell.get_or_init(|| value)),
    }
}
