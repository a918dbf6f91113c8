//! Exact optimal transport: an auction finds the prices, and shortest paths or the network simplex
//! finish the plan.

mod auction;
mod cells;
mod coarse;
mod copies;
mod duals;
mod market;
mod opening;
mod paths;
mod planting;
mod sample;
mod scaling;
mod scanner;
mod shortlist;
mod simplex;
mod small;
mod tour;
mod tree;

pub(crate) use coarse::coarse_prices;
use copies::Copies;
use market::Market;
use scaling::Accuracy;
pub(crate) use small::LARGEST as SMALL;
use small::SmallSolver;

use crate::cost::Cost;
use crate::support::Support;
use crate::{LinearProblem, Plan, Result, Solution, Stop, Weights, require};

/// Minimises `Σ π_ij c_ij` over the couplings π of the problem's weights (Kantorovich 1942).
///
/// See [`ExactSolver`] to solve a series of similar problems, or for the dual potentials.
///
/// ```
/// use ndarray::array;
/// use serw_ot::{LinearProblem, Stop, exact_transport};
///
/// let problem = LinearProblem::from_cost(array![[4.0, 1.0], [2.0, 9.0]], None, None)?;
/// let solution = exact_transport(&problem)?;
/// assert_eq!((solution.objective, solution.stop), (1.5, Stop::Optimal));
/// # Ok::<(), serw_ot::Error>(())
/// ```
pub fn exact_transport(problem: &LinearProblem) -> Result<Solution> {
    ExactSolver::default().solve(problem)
}

/// Exact transport that keeps its prices and plan, so that a similar problem starts warm.
///
/// Memory is linear in the number of points, apart from a cost matrix of at most 1 GiB and a
/// sample of it of at most 128 MiB.
#[derive(Debug, Clone, Default)]
pub struct ExactSolver {
    max_phases: Option<usize>,
    last: Option<Last>,
    small: SmallSolver,
}

/// A plan, by how much it may exceed the minimum, why the solve stopped, and its phases.
type Found = (Plan, f64, Stop, usize);

/// So few points in all are not worth searching for copies.
const FEW: usize = 256;

#[derive(Debug, Clone)]
struct Last {
    weights: (Weights, Weights),
    prices: Vec<f64>,
    coupling: Plan,
}

impl ExactSolver {
    /// Stops refining after `max_iterations` phases of the auction. The plan is still a coupling,
    /// and `stop` says whether it is proven optimal.
    pub fn with_max_iterations(max_iterations: Option<usize>) -> Self {
        Self { max_phases: max_iterations, ..Self::default() }
    }

    /// Solves `problem`, starting from the last answer if the weights are the same, unless so
    /// many points are repeated that it is solved on the distinct ones.
    ///
    /// `lower_bound` is the dual value of the final prices, from a fresh pass over every pair.
    /// `distance` is the objective's root for the squared Euclidean cost, else the objective.
    pub fn solve(&mut self, problem: &LinearProblem) -> Result<Solution> {
        require!(self.max_phases != Some(0), "the cap on iterations must be at least 1");
        let (plan, gap, stop, iterations) = match problem.plan_on_a_line() {
            Some(plan) => (plan, 0.0, Stop::Optimal, 1),
            None => match self.solve_distinct(problem)? {
                Some(found) => found,
                None => self.solve_by_auction(problem)?,
            },
        };
        let objective = plan.total(|i, j| problem.cost(i, j));
        Ok(Solution {
            objective,
            distance: problem.distance(objective),
            lower_bound: Some(objective - gap),
            stop,
            iterations,
            coupling: Some(plan.into()),
        })
    }

    /// The answer from the distinct points, if they make a much smaller problem.
    fn solve_distinct(&self, problem: &LinearProblem) -> Result<Option<Found>> {
        let spaces =
            problem.spaces().filter(|(x, y)| x.len() + y.len() > FEW && !problem.has_tiny_weight());
        let Some((x, y)) = spaces.map(|(x, y)| (Copies::new(x), Copies::new(y))) else {
            return Ok(None);
        };
        if x.share() * y.share() > 0.5 {
            return Ok(None);
        }
        let merged = LinearProblem::between(&x.merged()?, &y.merged()?)?;
        let (plan, gap, stop, iterations) =
            Self::with_max_iterations(self.max_phases).solve_by_auction(&merged)?;
        Ok(Some((x.spread(&y, &plan), gap, stop, iterations)))
    }

    fn solve_by_auction(&mut self, problem: &LinearProblem) -> Result<Found> {
        let support = Support::new(&problem.a, &problem.b);
        let reduced = problem.on(&support)?;
        let (cost, weights) = (reduced.view(), (&reduced.a, &reduced.b));
        let mut market = self.open(cost, weights)?;
        let (mut phases, capped) = market.settle(Accuracy::Slack(0.0), self.max_phases)?;
        let mut certificate = market.certify();
        if matches!(cost, Cost::Points(..)) {
            // No distance is negative, whatever the prices say.
            certificate.gap = certificate.gap.min(certificate.scale);
        }
        if !capped && !certificate.holds() {
            // The prices dwarf the costs that matter. Shortest paths alone keep them minimal.
            market.restart();
            market.complete()?;
            (phases, certificate) = (phases + 1, market.certify());
        }
        let stop = match (certificate.holds(), capped) {
            (true, _) => Stop::Optimal,
            (false, true) => Stop::IterationLimit,
            (false, false) => Stop::Converged,
        };
        Ok((support.restore(self.keep(market, weights)), certificate.gap, stop, phases))
    }

    /// One step of a search: a plan within `tolerance` of the cheapest, for positive weights.
    pub(crate) fn step(
        &mut self,
        cost: Cost,
        weights: (&Weights, &Weights),
        tolerance: f64,
    ) -> Result<Plan> {
        if let Cost::Single(cost) = cost
            && let Some(plan) = self.small.step(cost, weights, tolerance)
        {
            return Ok(plan);
        }
        let mut market = self.open(cost, weights)?;
        market.settle(Accuracy::Slack(tolerance), None)?;
        Ok(self.keep(market, weights).clone())
    }

    /// Makes the next step start from `prices`, unless an earlier step has left better ones.
    pub(crate) fn suggest(
        &mut self,
        (a, b): (&Weights, &Weights),
        prices: impl FnOnce() -> Result<Vec<f64>>,
    ) -> Result<()> {
        if self.last.is_none() {
            let (prices, coupling) = (prices()?, Plan::new((a.len(), b.len()), Vec::new()));
            self.small.prices = from_zero(prices.clone());
            self.last = Some(Last { weights: (a.clone(), b.clone()), prices, coupling });
        }
        Ok(())
    }

    fn open<'a>(&mut self, cost: Cost<'a>, (a, b): (&Weights, &Weights)) -> Result<Market<'a>> {
        let last = self.last.take().filter(|last| last.weights.0 == *a && last.weights.1 == *b);
        match last {
            Some(last) => Ok(Market::new(cost, (a, b), last.prices, Some(&last.coupling))),
            None => Market::cold(cost, (a, b)),
        }
    }

    fn keep(&mut self, market: Market, (a, b): (&Weights, &Weights)) -> &Plan {
        let coupling = market.coupling();
        let prices = from_zero(market.prices);
        &self.last.insert(Last { weights: (a.clone(), b.clone()), prices, coupling }).coupling
    }
}

/// Only differences of prices matter; left alone, they would creep up solve after solve.
fn from_zero(mut prices: Vec<f64>) -> Vec<f64> {
    let lowest = prices.iter().copied().fold(f64::INFINITY, f64::min);
    prices.iter_mut().for_each(|price| *price -= lowest);
    prices
}
