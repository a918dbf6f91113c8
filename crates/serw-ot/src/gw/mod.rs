//! Gromov-Wasserstein: a search from many starts, then a descent on the true distances.

mod anneal;
mod descent;
mod exchange;
mod large;
mod objective;
mod small;
mod soft;
mod space;
mod spectrum;
mod standardised;
mod tiny;

pub use objective::gw_objective;
pub use space::GwSpace;

use crate::exact::SMALL;
use crate::search::isometry::Eccentricities;
use crate::support::Support;
use crate::{ExactSolver, Plan, Result, Search, Solution, Space, Stop};
use descent::Descent;

/// A descent on the points ends when a step gains less than this share of the objective.
const PRECISION: f64 = 1e-4;

/// Minimises `Σ (d_X(i, k) − d_Y(j, l))² π_ij π_kl` over the couplings π (Mémoli 2011).
///
/// The problem is not convex, so the objective is an upper bound on the minimum: that of the
/// returned coupling on the true distances. `distance` is `√(objective / 2)`.
///
/// ```
/// use ndarray::array;
/// use serw_ot::{Metric, Search, Space, gromov_wasserstein};
///
/// let x = Space::from_points(array![[0.0], [1.0]], Metric::Euclidean)?;
/// let y = Space::from_points(array![[0.0, 0.0], [0.0, 4.0]], Metric::Euclidean)?;
/// assert_eq!(gromov_wasserstein(&x, &y, &Search::default())?.objective, 4.5);
/// # Ok::<(), serw_ot::Error>(())
/// ```
pub fn gromov_wasserstein(x: &Space, y: &Space, search: &Search) -> Result<Solution> {
    GwSpace::new(x)?.compare(&GwSpace::new(y)?, search)
}

impl GwSpace {
    /// [`gromov_wasserstein`] from this space to `other`.
    pub fn compare(&self, other: &Self, search: &Search) -> Result<Solution> {
        search.check()?;
        let support = Support::new(&self.weights, &other.weights);
        let sides = support.order(self, other);
        let (x, y) = (&sides.0.space, &sides.1.space);
        let eccentricities = sides.0.eccentricities(sides.1);
        let evaluate = |found: Found| -> Result<Solution> {
            let objective = gw_objective(x, y, &found.coupling)?;
            let stop = match (eccentricities.is_zero(objective), found.capped) {
                (true, _) => Stop::Optimal,
                (false, true) => Stop::IterationLimit,
                (false, false) => Stop::Converged,
            };
            let solution =
                Solution::halved(objective, stop, found.steps, support.restore(&found.coupling));
            Ok(solution.with_lower_bound(eccentricities.lower_bound))
        };
        let at_once = |coupling| evaluate(Found { coupling, steps: 1, capped: false });
        if self.is_a_point() || other.is_a_point() {
            // Against a single point, every coupling is as good.
            return at_once(eccentricities.coupling.clone());
        }
        let copy = eccentricities.match_copies(x, y)?.map(at_once).transpose()?;
        if let Some(copy) = copy.as_ref().filter(|copy| eccentricities.is_copy(copy.objective)) {
            return Ok(copy.clone());
        }
        let mut found = vec![evaluate(find(sides, &eccentricities, search)?)?];
        if let Some((x, y)) = without_far_distances(x, y, &eccentricities)? {
            found.push(evaluate(find((&x, &y), &x.eccentricities(&y), search)?)?);
        }
        let best = found.into_iter().chain(copy).min_by(|p, q| p.objective.total_cmp(&q.objective));
        Ok(best.expect("there was a search"))
    }
}

/// Both spaces with their distances capped, if a few are so large that single precision would not
/// see the rest, as when a big number stands for "not connected".
fn without_far_distances(
    x: &Space,
    y: &Space,
    eccentricities: &Eccentricities,
) -> Result<Option<(GwSpace, GwSpace)>> {
    let (x_scale, y_scale) = eccentricities.squared_scales;
    if x_scale.min(y_scale) < 1e3 * eccentricities.typical_square || x.len() > 4096 {
        return Ok(None);
    }
    let cap = 20.0 * eccentricities.typical_square.sqrt();
    let capped = |space: &Space| {
        let capped = Space::from_distances(space.distances()?.mapv_into(|d| d.min(cap)))?;
        GwSpace::new(&capped.with_weights(space.weights().clone())?)
    };
    Ok(Some((capped(x)?, capped(y)?)))
}

struct Found {
    coupling: Plan,
    steps: usize,
    capped: bool,
}

/// X is the longer side.
fn find(
    (x, y): (&GwSpace, &GwSpace),
    eccentricities: &Eccentricities,
    search: &Search,
) -> Result<Found> {
    let scales = (eccentricities.squared_scales.0.sqrt(), eccentricities.squared_scales.1.sqrt());
    if let Some(start) = tiny::best_exchanged(&x.space, &y.space, scales, search) {
        let (spaces, cap) = ((&x.standardised(), &y.standardised()), search.step_cap());
        let exchanged = Descent::new(spaces, (start, 0), ExactSolver::default(), cap);
        let usual = Descent::usual(spaces, cap)?;
        return Ok(exchanged.or(usual).polish(PRECISION)?.found());
    }
    let is_small = x.space.len() <= SMALL && !x.is_lopsided() && !y.is_lopsided();
    let find = if is_small { small::find } else { large::find };
    find((x, y), eccentricities, search)
}
