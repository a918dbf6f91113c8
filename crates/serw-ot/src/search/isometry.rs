//! Recognising a copy of a space, exact or noisy, however symmetric it is.
//!
//! Local search can miss such a match: on a grid or a cycle many starts are stationary, and on a
//! round cloud the clusters say nothing. But a copy has the same eccentricities, and then a few
//! landmarks, matched one by one, pin it down.

use ndarray::Array2;

use super::landmarks::Trail;
use crate::order::{arg_max, ascending};
use crate::{Flow, LinearProblem, Metric, Plan, Result, Space, exact_transport};

/// Relative differences of distance below which two spaces may be copies. It allows for a copy
/// that was stored in single precision or with six digits.
const ALIKE: f64 = 1e-5;

/// What the eccentricities `√(Σ_k a_k d(i, k)²)` of two spaces say about them.
pub(crate) struct Eccentricities {
    x: Vec<f64>,
    y: Vec<f64>,
    /// The mean squared distance of each space.
    pub squared_scales: (f64, f64),
    /// The median squared distance from X's most central point, which no outlier can inflate.
    pub typical_square: f64,
    /// The coupling that sorts both.
    pub coupling: Plan,
    /// Its squared transport cost, which is Mémoli's (2011) first lower bound on GW's objective.
    pub lower_bound: f64,
}

/// One space's eccentricities.
#[derive(Debug)]
pub(crate) struct Radii {
    values: Vec<f64>,
    order: Vec<usize>,
    pub squared_scale: f64,
    pub typical_square: f64,
}

impl Radii {
    pub fn new(space: &Space) -> Self {
        let squares = space.squared_eccentricities();
        let squared_scale = squares.iter().zip(space.weights().iter()).map(|(e, a)| e * a).sum();
        let values: Vec<f64> = squares.into_iter().map(f64::sqrt).collect();
        let order = ascending(&values);
        let mut distances = space.distance_row(order[0]);
        distances.retain(|&distance| distance > 0.0);
        let typical_square = match distances.len() {
            0 => squared_scale,
            len => distances.select_nth_unstable_by((len - 1) / 2, f64::total_cmp).1.powi(2),
        };
        Self { values, order, squared_scale, typical_square }
    }

    pub fn largest(&self) -> f64 {
        self.values[self.outermost()]
    }

    /// The most eccentric point.
    pub fn outermost(&self) -> usize {
        arg_max(&self.values)
    }
}

impl Eccentricities {
    pub fn new(x: &Space, y: &Space) -> Self {
        Self::between((x, &Radii::new(x)), (y, &Radii::new(y)))
    }

    pub fn between((x, x_radii): (&Space, &Radii), (y, y_radii): (&Space, &Radii)) -> Self {
        let (x_values, y_values) = (x_radii.values.clone(), y_radii.values.clone());
        let coupling = Plan::in_order(&x_radii.order, x.weights(), &y_radii.order, y.weights());
        Self {
            lower_bound: coupling.total(|i, j| (x_values[i] - y_values[j]).powi(2)),
            typical_square: x_radii.typical_square,
            squared_scales: (x_radii.squared_scale, y_radii.squared_scale),
            x: x_values,
            y: y_values,
            coupling,
        }
    }

    /// The match between `x` and `y` if they look like copies, to be judged by its objective.
    pub fn match_copies(&self, x: &Space, y: &Space) -> Result<Option<Plan>> {
        if self.lower_bound > ALIKE * ALIKE * self.squared_scales.0 {
            return Ok(None);
        }
        if let Some(plan) = super::refinement::match_matrices(x, y) {
            return Ok(Some(plan));
        }
        // A point's signature: its eccentricity, its mass if the sizes agree, and its distance to
        // each landmark.
        let (mut x_signs, mut y_signs) = (vec![self.x.clone()], vec![self.y.clone()]);
        if x.len() == y.len() {
            let unit = self.squared_scales.0.sqrt() * x.len() as f64 * ALIKE.sqrt();
            x_signs.push(x.weights().iter().map(|a| a * unit).collect());
            y_signs.push(y.weights().iter().map(|b| b * unit).collect());
        }
        let limit = ALIKE * self.squared_scales.0;
        let Some(trail) = Trail::best((x, &x_signs), (y, &y_signs), 1.0, (32, 4), limit) else {
            return Ok(None);
        };
        x_signs.extend(trail.pairs.iter().map(|pair| x.distance_row(pair.0)));
        y_signs.extend(trail.pairs.iter().map(|pair| y.distance_row(pair.1)));
        let signatures = |signs: &[Vec<f64>], space: &Space| {
            let unit = self.squared_scales.0.sqrt().max(f64::MIN_POSITIVE);
            let points =
                Array2::from_shape_fn((space.len(), signs.len()), |(i, k)| signs[k][i] / unit);
            Space::from_points(points, Metric::SqEuclidean)?.with_weights(space.weights().clone())
        };
        let problem = LinearProblem::between(&signatures(&x_signs, x)?, &signatures(&y_signs, y)?)?;
        Ok(exact_transport(&problem)?.plan().cloned())
    }

    /// A few matched landmarks, if they show that `y` is a noisy copy of `x` at any scale, and
    /// that a search has missed it. `reached` is that search's objective over the squared scale.
    pub fn missed_copy(&self, x: &Space, y: &Space, reached: f64) -> Option<Plan> {
        let reached = reached * self.squared_scales.0;
        let stretch = (self.squared_scales.0 / self.squared_scales.1).sqrt();
        let stretched: Vec<f64> = self.y.iter().map(|value| value * stretch).collect();
        if self.coupling.total(|i, j| (self.x[i] - stretched[j]).powi(2)) > 0.02 * reached {
            return None;
        }
        let size = (12, (y.len() / 16).clamp(8, 32));
        let trail = Trail::best(
            (x, std::slice::from_ref(&self.x)),
            (y, &[stretched]),
            stretch,
            size,
            0.25 * reached,
        )?;
        let mass = 1.0 / trail.pairs.len() as f64;
        let flows = trail.pairs.iter().map(|&(source, target)| Flow { source, target, mass });
        Some(Plan::new((x.len(), y.len()), flows.collect()))
    }

    /// Whether `objective` is so close to 0 that no search could matter.
    pub fn is_copy(&self, objective: f64) -> bool {
        objective <= ALIKE * ALIKE * self.typical_square
    }

    /// Whether `objective` is 0 but for rounding.
    pub fn is_zero(&self, objective: f64) -> bool {
        objective <= 1e-24 * self.typical_square
    }
}
