//! Steps of a search on few points, where a whole row is cheaper to read than a shortlist is to
//! keep. Many starts, many pairs and SERW's mini-batches solve thousands of these.
//!
//! Costs become whole numbers, so that sums of prices are exact and minima vectorise.

mod auction;
mod simplex;

use ndarray::ArrayView2;
use serw_linalg::simd::{Isa, Vectors, WIDE, max, min};
use serw_linalg::with_isa;

use super::tree::Tree;
use crate::{Plan, Weights};

const COLUMN_BITS: u32 = 9;

/// The most rows and columns.
pub(crate) const LARGEST: usize = 1 << COLUMN_BITS;

/// The range of the costs, in steps.
const STEPS: u32 = 1 << 19;

type Lanes = [u32; WIDE];

/// What one step leaves for the next.
#[derive(Debug, Clone, Default)]
pub(super) struct SmallSolver {
    /// Not negative, and empty at first.
    pub prices: Vec<f64>,
    tree: Option<Tree>,
}

impl SmallSolver {
    /// A plan within about `tolerance` of the cheapest, or `None` if the problem is too large or whole
    /// numbers cannot be that exact.
    pub fn step(
        &mut self,
        cost: ArrayView2<f32>,
        (a, b): (&Weights, &Weights),
        tolerance: f64,
    ) -> Option<Plan> {
        if !(2..=LARGEST).contains(&a.len()) || b.len() > LARGEST {
            return None;
        }
        let is_assignment = a.len() == b.len() && a.is_uniform() && b.is_uniform();
        with_isa!(|isa| {
            let costs = Costs::new(isa, cost, if is_assignment { COLUMN_BITS } else { 0 })?;
            // Rounding errors mostly cancel over a plan, so a fraction of a step is within reach.
            let steps = tolerance / costs.step;
            let slack = (steps > 0.1).then_some((steps as u32).clamp(2, STEPS) - 1)?;
            if is_assignment {
                return Some(auction::assign(isa, &costs, &mut self.prices, slack));
            }
            let kept = self.tree.take().filter(|tree| tree.couples(a, b));
            let tree = match kept {
                Some(tree) => tree,
                None => simplex::greedy(isa, &costs, (a, b), &self.prices)?,
            };
            let tree = self.tree.insert(tree);
            simplex::minimise(isa, tree, &costs, b.len(), slack);
            Some(tree.plan())
        })
    }
}

/// Costs from 0 to [`STEPS`], with each row padded by zeros to whole vectors.
struct Costs {
    entries: Vectors<u32>,
    /// Vectors in a row.
    width: usize,
    /// The cost that one step stands for.
    step: f64,
}

impl Costs {
    /// Leaves the lowest `free_bits` of each entry 0. Equal costs give `None`.
    #[inline(always)]
    fn new(isa: impl Isa, cost: ArrayView2<f32>, free_bits: u32) -> Option<Self> {
        let (low, high) = extent(isa, cost.to_slice()?);
        let step = f64::from(high - low) / f64::from(STEPS);
        if !(step > 1e-30 && step.is_finite()) {
            return None;
        }
        let width = cost.ncols().div_ceil(WIDE);
        let mut entries = Vectors::filled(cost.nrows() * width, 0);
        // Adding 2²³ leaves the nearest whole number in a float's low bits.
        let (per_step, shift) = (step.recip() as f32, (1u32 << 23) as f32);
        for (row, out) in cost.to_slice()?.chunks(cost.ncols()).zip(entries.chunks_mut(width)) {
            for (&cost, out) in row.iter().zip(out.as_flattened_mut()) {
                let steps = (cost - low) * per_step + shift;
                *out = (steps.to_bits() - shift.to_bits()) << free_bits;
            }
        }
        Some(Self { entries, width, step })
    }

    fn rows(&self) -> usize {
        self.entries.len() / self.width
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[Lanes] {
        &self.entries[row * self.width..][..self.width]
    }
}

#[inline(always)]
fn extent(isa: impl Isa, entries: &[f32]) -> (f32, f32) {
    let (chunks, rest) = entries.as_chunks::<WIDE>();
    let (mut lows, mut highs) = (isa.splat(entries[0]), isa.splat(entries[0]));
    for chunk in chunks {
        lows = lows.min(isa.wide(*chunk));
        highs = highs.max(isa.wide(*chunk));
    }
    (
        lows.lanes.iter().chain(rest).copied().fold(entries[0], min),
        highs.lanes.iter().chain(rest).copied().fold(entries[0], max),
    )
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;
    use serw_linalg::random::{gaussian, stream};

    use super::*;
    use crate::{LinearProblem, exact_transport};

    #[test]
    fn cold_and_warm_steps_are_couplings_within_their_tolerance() {
        for seed in 0..150 {
            let mut rng = stream(seed, 0);
            let most = if seed % 50 < 3 { LARGEST } else { 40 };
            let n = rng.random_range(2..=most);
            let m = if seed % 3 == 0 { n } else { rng.random_range(2..=most) };
            let [a, b] = [n, m].map(|len| {
                let draw = |_| if seed % 3 == 2 { rng.random_range(1..4).into() } else { 1.0 };
                Weights::new(&(0..len).map(draw).collect::<Vec<f64>>()).unwrap()
            });
            let (mut solver, mut cost) = (SmallSolver::default(), gaussian(n, m, &mut rng));
            for tolerance in [0.1, 1e-4, 1e-4] {
                cost = cost + gaussian(n, m, &mut rng) * 0.3;
                // Whole numbers tie everywhere.
                let given = if seed % 2 == 0 { (&cost * 3.0).round() } else { cost.clone() };
                let single = given.mapv(|cost| cost as f32);
                let plan = solver.step(single.view(), (&a, &b), tolerance).unwrap();
                let (sent, received) = crate::Coupling::from(plan.clone()).marginals();
                let sums = sent.iter().zip(a.iter()).chain(received.iter().zip(b.iter()));
                assert!(sums.into_iter().all(|(sum, weight)| (sum - weight).abs() < 1e-13));
                let total = plan.total(|i, j| given[[i, j]]);
                let problem = LinearProblem::from_cost(given, Some(a.clone()), Some(b.clone()));
                let least = exact_transport(&problem.unwrap()).unwrap().objective;
                assert!(total <= least + 1.5 * tolerance, "seed {seed}: {total} against {least}");
            }
        }
    }
}
