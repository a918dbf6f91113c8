//! Transport up to a rotation or reflection.

mod planar;
mod starts;

use ndarray::{Array2, ArrayView2, s};
use serw_linalg::{Svd, nearest_orthogonal, par_product, product, svd};

use self::starts::{on_principal_axes, starts};
use crate::search::isometry::Eccentricities;
use crate::search::{Level, Race, Score, Side, finalists};
use crate::support::Support;
use crate::{Metric, Plan, Result, Search, Solution, Space, Stop, Weights, require};

/// A descent on the points ends when a step gains less than this share of the objective.
const PRECISION: f64 = 1e-5;

/// A solution with its orthogonal map.
#[derive(Debug, Clone)]
pub struct Alignment {
    /// The objective and the coupling.
    pub solution: Solution,
    /// The orthogonal `r` that carries Y to X: row `y` becomes `y · rᵀ`.
    pub rotation: Array2<f64>,
}

/// Minimises `Σ π_ij ‖x_i − r y_j‖²` over the couplings π and the orthogonal maps r
/// (Alvarez-Melis, Jegelka and Jaakkola 2019).
///
/// Both sides must be centred and have the same number of columns. The problem is not convex, so
/// the objective is an upper bound on the minimum. `distance` is `√(objective / 2)`.
pub struct Procrustes {
    /// The sides in the solvers' form, divided by `scale`.
    x: Space,
    y: Space,
    scale: f64,
    support: Support,
    /// The mean of the sides' squared radii, after that division.
    power: f64,
}

/// `max_r ⟨r, M⟩`, whose gradient is the best `r`, for sides of radius 1.
struct NuclearNorm;

impl Score for NuclearNorm {
    fn linearise(&self, moment: ArrayView2<f64>) -> Result<(f64, Array2<f64>)> {
        let (rotation, norm) = nearest_orthogonal(moment)?;
        Ok((norm, rotation))
    }

    fn ceiling(&self) -> f64 {
        1.0
    }
}

impl Procrustes {
    /// The problem between the weighted rows of `x` and of `y`.
    pub fn new(x: ArrayView2<f64>, a: &Weights, y: ArrayView2<f64>, b: &Weights) -> Result<Self> {
        let (x_columns, y_columns) = (x.ncols(), y.ncols());
        require!(x_columns == y_columns, "X has {x_columns} columns and Y has {y_columns}");
        require!(a.len() == x.nrows() && b.len() == y.nrows(), "each row needs one weight");
        let mean_power = a.power(x).midpoint(b.power(y));
        // A power of two rescales without rounding.
        let scale = if mean_power > 0.0 { mean_power.sqrt().log2().round().exp2() } else { 1.0 };
        let space = |points: ArrayView2<f64>, weights: &Weights| {
            Space::from_points(&points / scale, Metric::Euclidean)?.with_weights(weights.clone())
        };
        let support = Support::new(a, b);
        let (x, y) = support.spaces(&space(x, a)?, &space(y, b)?)?;
        Ok(Self { x, y, scale, support, power: mean_power / scale / scale })
    }

    /// Searches from many starts.
    pub fn solve(&self, search: &Search) -> Result<Alignment> {
        search.check()?;
        let eccentricities = Eccentricities::new(&self.x, &self.y);
        let at_once = |coupling: Plan| self.finish(&coupling, 1, false);
        if eccentricities.squared_scales.0 == 0.0 || eccentricities.squared_scales.1 == 0.0 {
            return at_once(eccentricities.coupling);
        }
        let copy = eccentricities.match_copies(&self.x, &self.y)?.map(at_once).transpose()?;
        let is_copy = |copy: &&Alignment| {
            eccentricities.is_copy(copy.solution.objective / self.scale.powi(2))
        };
        if let Some(copy) = copy.as_ref().filter(is_copy) {
            return Ok(copy.clone());
        }
        let (x, y) = (on_principal_axes(&self.x)?, on_principal_axes(&self.y)?);
        let sides = self.sides(&x, &y);
        let count = search.starts.unwrap_or(search.starts_for(x.nrows()).max(32));
        let mut starts = starts(x.ncols(), count - count.min(2) / 2, search.seed);
        starts
            .extend((count > 1).then(|| eccentricities.coupling.cross_moment(x.view(), y.view())));
        let moments = Race::new(&NuclearNorm, sides)
            .run(starts, finalists(count, x.nrows()).max(if x.nrows() <= 2048 { 3 } else { 1 }))?;
        let found = self.descend(sides, &moments, Some(&eccentricities), search.step_cap())?;
        Ok(copy.filter(|copy| copy.solution.objective < found.solution.objective).unwrap_or(found))
    }

    /// Descends from one `rotation`, such as that of a similar problem.
    pub fn refine(&self, rotation: ArrayView2<f64>, search: &Search) -> Result<Alignment> {
        search.check()?;
        let (x, y) = (with_unit_radius(&self.x), with_unit_radius(&self.y));
        let sides = self.sides(&x, &y);
        let mut moments = vec![self.oriented(rotation)?.to_owned()];
        if rotation.nrows() <= 8 {
            // In a few dimensions clusters settle the rotation as well as the points do.
            moments = Race::new(&NuclearNorm, sides).run(moments, 1)?;
        }
        self.descend(sides, &moments, None, search.step_cap())
    }

    /// A coupling that is close to the best for `rotation`, as a step of a larger search needs.
    pub fn rough_coupling(&self, rotation: ArrayView2<f64>) -> Result<Plan> {
        let level = Level::new(side(&self.x), side(&self.y), rotation.nrows());
        let tolerance = 1e-3 * self.power;
        Ok(self.support.restore(&level.best_response(self.oriented(rotation)?, tolerance)?))
    }

    /// The global minimum in one or two dimensions, with a lower bound that proves it.
    ///
    /// `found`, the answer of a search, is kept unless there is a better one. A cap on the number
    /// of exact transports leaves a wider gap.
    pub fn certify(&self, found: Alignment, max_transports: Option<usize>) -> Result<Alignment> {
        let known = found.solution.objective / self.scale.powi(2);
        let outcome = planar::global_minimum(side(&self.x), side(&self.y), known, max_transports)?;
        let mut best = match &outcome.better {
            Some(plan) => self.finish(plan, 0, false)?,
            None => found.clone(),
        };
        best.solution.iterations = found.solution.iterations + outcome.transports;
        if outcome.capped {
            best.solution.stop = Stop::IterationLimit;
        }
        best.solution = best.solution.with_lower_bound(outcome.lower_bound * self.scale.powi(2));
        Ok(best)
    }

    fn sides<'a>(&'a self, x: &'a Array2<f64>, y: &'a Array2<f64>) -> (Side<'a>, Side<'a>) {
        let side = |features: &'a Array2<f64>, space: &'a Space| Side {
            features: features.view(),
            weights: space.weights(),
        };
        (side(x, &self.x), side(y, &self.y))
    }

    fn oriented<'a>(&self, rotation: ArrayView2<'a, f64>) -> Result<ArrayView2<'a, f64>> {
        let dim = side(&self.x).features.ncols();
        require!(rotation.dim() == (dim, dim), "the rotation must be {dim} × {dim}");
        Ok(if self.support.swapped { rotation.reversed_axes() } else { rotation })
    }

    /// With `eccentricities`, also tries the match of a noisy copy that the starts may have missed.
    fn descend<'a>(
        &self,
        sides: (Side<'a>, Side<'a>),
        moments: &[Array2<f64>],
        eccentricities: Option<&Eccentricities>,
        cap: usize,
    ) -> Result<Alignment> {
        let level = Level::new(sides.0, sides.1, sides.0.features.ncols());
        let mut climbs = level.climb_all(&NuclearNorm, moments, 1, PRECISION, cap)?;
        let reached = 1.0 - climbs[0].value;
        let copy = eccentricities.and_then(|known| known.missed_copy(&self.x, &self.y, reached));
        level.challenge(&NuclearNorm, &mut climbs, copy, PRECISION, cap)?;
        self.finish(&climbs[0].coupling, climbs[0].steps, climbs[0].capped)
    }

    /// The best rotation for `coupling`, and the objective from the differences themselves.
    fn finish(&self, coupling: &Plan, steps: usize, capped: bool) -> Result<Alignment> {
        let (x, y) = (side(&self.x).features, side(&self.y).features);
        let rotation = best_rotation(coupling, x, y)?;
        let turned = par_product(y, rotation.t());
        let objective = coupling
            .total(|i, j| x.row(i).iter().zip(turned.row(j)).map(|(x, y)| (x - y) * (x - y)).sum());
        // Rounding is judged by the points' typical spread, since an outlier inflates the mean.
        let is_zero = objective <= 1e-24 * self.power
            && (objective == 0.0 || Eccentricities::new(&self.x, &self.y).is_zero(objective));
        let stop = match (is_zero, capped) {
            (true, _) => Stop::Optimal,
            (false, true) => Stop::IterationLimit,
            (false, false) => Stop::Converged,
        };
        let objective = objective * self.scale * self.scale;
        let solution = Solution::halved(objective, stop, steps, self.support.restore(coupling));
        let rotation = if self.support.swapped { rotation.t().to_owned() } else { rotation };
        Ok(Alignment { solution, rotation })
    }
}

fn side(space: &Space) -> Side<'_> {
    Side {
        features: space.euclidean_points().expect("built from points"),
        weights: space.weights(),
    }
}

/// The best coupling does not depend on the scale of either side, but a search's precision does.
fn with_unit_radius(space: &Space) -> Array2<f64> {
    let Side { features, weights } = side(space);
    &features / weights.power(features).sqrt().max(f64::MIN_POSITIVE)
}

/// The orthogonal `r` that minimises the objective for `coupling`.
///
/// A far outlier leaves the cross-moment no digits for the other directions, so those are solved
/// again from the points' own coordinates along them.
fn best_rotation(coupling: &Plan, x: ArrayView2<f64>, y: ArrayView2<f64>) -> Result<Array2<f64>> {
    let Svd { mut u, values, v } = svd(coupling.cross_moment(x, y).view())?;
    let strong = values.iter().take_while(|&&value| value > 1e-8 * values[0]).count();
    if (1..values.len()).contains(&strong) {
        let (weak_u, weak_v) = (u.slice(s![.., strong..]).to_owned(), v.slice(s![.., strong..]));
        let moment =
            coupling.cross_moment(product(x, weak_u.view()).view(), product(y, weak_v).view());
        let (inner, _) = nearest_orthogonal(moment.view())?;
        u.slice_mut(s![.., strong..]).assign(&product(weak_u.view(), inner.view()));
    }
    Ok(product(u.view(), v.t()))
}
