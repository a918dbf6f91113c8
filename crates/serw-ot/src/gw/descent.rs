//! The descent on the true distances: conditional gradient (Frank and Wolfe 1956), then exchanges
//! of two matches.

use ndarray::Array2;
use serw_linalg::par_product_into;
use serw_linalg::simd::vectorized;

use super::exchange::Exchanges;
use super::standardised::Standardised;
use super::{Found, PRECISION};
use crate::cost::Cost;
use crate::geometry::row;
use crate::{ExactSolver, Flow, Plan, Result};

/// Gains below this share of the spaces' scale are lost in single precision.
pub(super) const NOISE: f64 = 1e-8;

/// Columns of a coupling that one matrix product takes in.
const RANK: usize = 512;

pub(super) type Spaces<'a> = (&'a Standardised, &'a Standardised);

/// A coupling π with its linearised cost `G = L − ½ (Zₓ π Z_yᵀ + Zₓᵀ π Z_y)`, where `Z` are the
/// centred distances and `L` is [`product_cost`]. The objective is a constant plus `2 ⟨G + L, π⟩`.
pub(super) struct Descent<'a> {
    spaces: Spaces<'a>,
    cost: Array2<f32>,
    coupling: Plan,
    solver: ExactSolver,
    /// Half the objective between the rescaled spaces.
    pub objective: f64,
    steps: usize,
    max_steps: usize,
    capped: bool,
}

/// The linearised cost at the product coupling: a product of mean distances, to and from each point.
pub(super) fn product_cost((x, y): Spaces) -> Array2<f32> {
    let mut cost = Array2::zeros((x.len(), y.len()));
    par_product_into(cost.view_mut(), false, -0.5, x.margins.view(), y.margins.t());
    cost
}

impl<'a> Descent<'a> {
    /// Stands at `start`, which took `steps` to reach. `solver` may hold prices for it.
    pub fn new(
        spaces: Spaces<'a>,
        (start, steps): (Plan, usize),
        solver: ExactSolver,
        max_steps: usize,
    ) -> Self {
        let (cost, coupling) = (product_cost(spaces), Plan::new(start.shape(), Vec::new()));
        let mut descent = Self {
            spaces,
            cost,
            coupling,
            solver,
            objective: 0.0,
            steps,
            max_steps,
            capped: false,
        };
        descent.move_to(start);
        descent
    }

    /// The usual single descent, from the product coupling.
    ///
    /// The centred distances do not see that coupling, so its share is simply left out of the
    /// plan. What remains of it at the end goes to the other flows.
    pub fn usual(spaces: Spaces<'a>, max_steps: usize) -> Result<Self> {
        // A slow stretch often leads on to a lower minimum.
        let ((x, y), precision) = (spaces, PRECISION / 5.0);
        let nothing = Plan::new((x.len(), y.len()), Vec::new());
        let mut descent =
            Self::new(spaces, (nothing.clone(), 1), ExactSolver::default(), max_steps);
        let first = match x.symmetric && y.symmetric {
            true => Plan::in_order(&x.by_mean, &x.weights, &y.by_mean, &y.weights),
            false => descent.best_vertex()?,
        };
        descent.step_towards(first.clone());
        if descent.coupling == nothing {
            descent.move_to(first);
        }
        descent = descent.descend(precision)?;
        let mass = descent.coupling.total(|_, _| 1.0);
        if mass > 1.0 - 1e-13 {
            return Ok(descent);
        }
        descent.move_to(nothing.blend(&descent.coupling, mass.recip()));
        descent.descend(precision)
    }

    /// One step from `guide`, a few matches that need not be a coupling.
    pub fn guided(spaces: Spaces<'a>, guide: Plan, max_steps: usize) -> Result<Self> {
        let mut descent = Self::new(spaces, (guide, 1), ExactSolver::default(), max_steps);
        let vertex = descent.best_vertex()?;
        descent.move_to(vertex);
        Ok(descent)
    }

    /// Whichever stands lower.
    pub fn or(self, other: Self) -> Self {
        if other.objective < self.objective { other } else { self }
    }

    pub fn found(self) -> Found {
        Found { coupling: self.coupling, steps: self.steps, capped: self.capped }
    }

    /// Takes linear steps until one gains less than `precision` times the objective.
    pub fn descend(mut self, precision: f64) -> Result<Self> {
        let mut tolerance = 10.0 * precision * self.objective;
        loop {
            self.capped = self.steps == self.max_steps;
            if self.capped {
                return Ok(self);
            }
            crate::checkpoint()?;
            self.steps += 1;
            let before = self.objective;
            let vertex = self.cheapest_vertex(tolerance)?;
            self.step_towards(vertex);
            if !self.has_gained(before, precision) {
                return Ok(self);
            }
            tolerance = tolerance.min(before - self.objective);
        }
    }

    /// Exchanges matches and descends in turn, until neither gains.
    pub fn polish(mut self, precision: f64) -> Result<Self> {
        for round in 0.. {
            let before = self.objective;
            self.exchange(precision)?;
            if round > 0 && !self.has_gained(before, precision) {
                break;
            }
            let before = self.objective;
            self = self.descend(precision)?;
            if !self.has_gained(before, precision) {
                break;
            }
        }
        Ok(self)
    }

    fn exchange(&mut self, precision: f64) -> Result<()> {
        let mut exchanges = Exchanges::survey(self.spaces, &self.cost, &self.coupling);
        while let Some(plan) = exchanges.make(&self.cost) {
            crate::checkpoint()?;
            let before = self.objective;
            self.move_to(plan);
            if !self.has_gained(before, precision) {
                break;
            }
        }
        Ok(())
    }

    fn has_gained(&self, before: f64, precision: f64) -> bool {
        before - self.objective > precision * before + NOISE
    }

    /// As exact as single precision allows.
    fn best_vertex(&mut self) -> Result<Plan> {
        let largest = self.cost.fold(0.0, |largest: f32, cost| largest.max(cost.abs()));
        self.cheapest_vertex(1e-5 * f64::from(largest))
    }

    fn cheapest_vertex(&mut self, tolerance: f64) -> Result<Plan> {
        let weights = (&self.spaces.0.weights, &self.spaces.1.weights);
        self.solver.step(Cost::Single(self.cost.view()), weights, tolerance)
    }

    /// `⟨G, plan⟩`.
    fn linear(&self, plan: &Plan) -> f64 {
        plan.total(|i, j| self.cost[[i, j]].into())
    }

    /// Moves to `vertex`, or where the objective curves upwards, to the lowest point on the way.
    fn step_towards(&mut self, vertex: Plan) {
        let (here, slope) =
            (self.objective, 2.0 * (self.linear(&vertex) - self.linear(&self.coupling)));
        if slope >= 0.0 {
            return;
        }
        let start = self.move_to(vertex);
        let curvature = self.objective - here - slope;
        if 2.0 * curvature > -slope {
            self.move_to(start.blend(&self.coupling, -slope / (2.0 * curvature)));
        }
    }

    /// Replaces the coupling and returns the old one. `G` is linear in π, so a change in k
    /// columns is a product of rank k.
    fn move_to(&mut self, next: Plan) -> Plan {
        let (x, y) = self.spaces;
        let changes = next.changes_from(&self.coupling);
        let columns: Vec<&[Flow]> = changes.chunk_by(|p, q| p.target == q.target).collect();
        for columns in columns.chunks(RANK) {
            if x.symmetric && y.symmetric {
                self.add_product(-1.0, &x.matrix, &y.matrix, columns);
            } else {
                self.add_product(-0.5, &x.matrix, &y.matrix, columns);
                self.add_product(-0.5, x.transposed(), y.transposed(), columns);
            }
        }
        let at_product = next.total(|i, j| {
            let (x, y) = (row(&x.margins, i), row(&y.margins, j));
            f64::from(-0.5 * (x[0] * y[0] + x[1] * y[1]))
        });
        self.objective = (1.0 - x.mean * y.mean + self.linear(&next) + at_product).max(0.0);
        std::mem::replace(&mut self.coupling, next)
    }

    /// `G += factor · xᵀ Δπ y`.
    fn add_product(&mut self, factor: f32, x: &Array2<f32>, y: &Array2<f32>, columns: &[&[Flow]]) {
        let (n, m) = self.cost.dim();
        let (mut left, mut right) =
            (vec![0.0; columns.len() * n], Vec::with_capacity(columns.len() * m));
        vectorized(
            #[inline(always)]
            || {
                for (flows, sum) in columns.iter().zip(left.chunks_exact_mut(n)) {
                    right.extend_from_slice(row(y, flows[0].target));
                    for flow in *flows {
                        let (mass, row) = (flow.mass as f32, row(x, flow.source));
                        sum.iter_mut().zip(row).for_each(|(sum, d)| *sum += mass * d);
                    }
                }
            },
        );
        let rows = |width, entries| {
            Array2::from_shape_vec((columns.len(), width), entries).expect("whole rows")
        };
        par_product_into(
            self.cost.view_mut(),
            true,
            factor,
            rows(n, left).t(),
            rows(m, right).view(),
        );
    }
}
