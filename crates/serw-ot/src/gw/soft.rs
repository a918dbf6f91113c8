//! Soft assignment (Gold and Rangarajan 1996): a few Sinkhorn sweeps in place of a linear solve.
//!
//! It costs a few passes over the matrix, takes any weights, and while it is warm it sees past the
//! shallow minima in which exact steps stop. It only guides a search, so it is rough throughout.

use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use serw_linalg::simd::{Isa, Vectors, WIDE};
use serw_linalg::with_isa;

use crate::cost::Cost;
use crate::{ExactSolver, Plan, Result, Weights};

const SWEEPS: usize = 3;

/// The least entry of a row, as a power of two of its largest. It bounds every scaling.
const FLOOR: f32 = -30.0;

/// Lighter points count as this heavy, so that nothing underflows.
const LIGHTEST: f64 = 1e-8;

/// The price of a column that is only padding.
const UNAFFORDABLE: f32 = 1e9;

/// A cost, and the soft coupling that answers it. Rows are padded to whole vectors.
pub(super) struct Soft<'a> {
    weights: (&'a Weights, &'a Weights),
    rows: Vec<f32>,
    columns: Vectors<f32>,
    cost: Vectors<f32>,
    plan: Vectors<f32>,
    /// In units of `spread`, which keeps them good as the cost sharpens.
    prices: Vectors<f32>,
    /// The root mean square of the cost.
    spread: f32,
    scalings: Vectors<f32>,
    received: Vectors<f32>,
}

/// `count` temperatures that fall geometrically, in units of the cost's spread.
pub(super) fn cooling(first: f32, last: f32, count: usize) -> impl Iterator<Item = f32> {
    let ratio = (last / first).powf(1.0 / (count - 1).max(1) as f32);
    std::iter::successors(Some(first), move |before| Some(before * ratio)).take(count)
}

impl<'a> Soft<'a> {
    pub fn new((a, b): (&'a Weights, &'a Weights)) -> Self {
        let mass = |weight: &f64| weight.max(LIGHTEST) as f32;
        let zeros = |rows: usize| Vectors::filled(rows * b.len().div_ceil(WIDE), 0.0);
        let (mut columns, mut prices) = (zeros(1), zeros(1));
        columns.as_flattened_mut().iter_mut().zip(b.iter()).for_each(|(out, b)| *out = mass(b));
        prices.as_flattened_mut()[b.len()..].fill(UNAFFORDABLE);
        Self {
            weights: (a, b),
            rows: a.iter().map(mass).collect(),
            columns,
            cost: zeros(a.len()),
            plan: zeros(a.len()),
            prices,
            spread: 1.0,
            scalings: zeros(1),
            received: zeros(1),
        }
    }

    pub fn forget_prices(&mut self) {
        self.prices.as_flattened_mut()[..self.weights.1.len()].fill(0.0);
    }

    /// The cost, which should be centred on both sides, and the last coupling.
    pub fn matrices(&mut self) -> (ArrayViewMut2<'_, f32>, ArrayView2<'_, f32>) {
        let shape = (self.rows.len(), self.weights.1.len()).strides((self.columns.len() * WIDE, 1));
        let cost = ArrayViewMut2::from_shape(shape, self.cost.as_flattened_mut());
        let plan = ArrayView2::from_shape(shape, self.plan.as_flattened());
        (cost.expect("whole rows"), plan.expect("whole rows"))
    }

    /// Sets the coupling to `exp(−cost / (temperature · spread))`, scaled towards the weights.
    /// The rows' sums are exact. Returns what the columns' excess saves, to first order.
    pub fn assign(&mut self, temperature: f32) -> f32 {
        with_isa!(|isa| {
            self.spread = self.mean_square(isa).sqrt().max(1e-20);
            // Powers of two stand for those of e.
            let halving = temperature * std::f32::consts::LN_2;
            self.exponentiate(isa, halving);
            self.scalings.copy_from_slice(&self.columns);
            for _ in 0..SWEEPS {
                self.sweep(isa, false);
                let sums = self.received.as_flattened().iter().zip(self.columns.as_flattened());
                for (scaling, (sum, mass)) in self.scalings.as_flattened_mut().iter_mut().zip(sums)
                {
                    *scaling = mass / sum;
                }
            }
            let used = self.weights.1.len();
            let prices = &mut self.prices.as_flattened_mut()[..used];
            for (price, sum) in prices.iter_mut().zip(self.received.as_flattened()) {
                *price += halving * rough_log2(*sum);
            }
            self.sweep(isa, true);
            let mut saved = isa.splat(0.0);
            for ((&prices, &sums), &masses) in
                self.prices.iter().zip(&*self.received).zip(&*self.columns)
            {
                saved = saved + isa.wide(prices) * (isa.wide(sums) - isa.wide(masses));
            }
            saved.sum() * self.spread
        })
    }

    /// A vertex within `tolerance` of the cheapest, and the solver that found it.
    pub fn harden(&mut self, tolerance: f64) -> Result<(Plan, ExactSolver)> {
        let (mut solver, weights) = (ExactSolver::default(), self.weights);
        let prices = self.prices.as_flattened()[..weights.1.len()].iter();
        solver.suggest(weights, || {
            Ok(prices.map(|price| f64::from(price * self.spread)).collect())
        })?;
        let cost = self.matrices().0.to_owned();
        Ok((solver.step(Cost::Single(cost.view()), weights, tolerance)?, solver))
    }

    #[inline(always)]
    fn mean_square(&self, isa: impl Isa) -> f32 {
        let (columns, mut total) = (&*self.columns, isa.splat(0.0));
        for (costs, &mass) in self.cost.chunks_exact(columns.len()).zip(&self.rows) {
            let mut row = isa.splat(0.0);
            for (&costs, &masses) in costs.iter().zip(columns) {
                row = row + isa.wide(costs) * isa.wide(costs) * isa.wide(masses);
            }
            total = total + row * isa.splat(mass);
        }
        total.sum()
    }

    #[inline(always)]
    fn exponentiate(&mut self, isa: impl Isa, halving: f32) {
        let (prices, width) = (&*self.prices, self.columns.len());
        let (per_spread, per_halving) =
            (isa.splat(self.spread.recip()), isa.splat(halving.recip()));
        for (costs, plan) in self.cost.chunks_exact(width).zip(self.plan.chunks_exact_mut(width)) {
            let mut lowest = isa.splat(f32::MAX);
            for ((&costs, &prices), out) in costs.iter().zip(prices).zip(&mut *plan) {
                let values = isa.wide(costs) * per_spread + isa.wide(prices);
                (lowest, *out) = (lowest.min(values), values.lanes);
            }
            let lowest = isa.splat(lowest.lowest());
            for values in plan {
                let powers = (lowest - isa.wide(*values)) * per_halving;
                *values = powers.max(isa.splat(FLOOR)).rough_exp2().lanes;
            }
        }
    }

    /// Scales each row to its mass, and sums the columns. Only the last sweep stores the result
    /// and counts the columns' own scalings in their sums.
    #[inline(always)]
    fn sweep(&mut self, isa: impl Isa, is_last: bool) {
        /// Rows whose scalings are found together, which hides the wait for each row's sum.
        const BATCH: usize = 16;
        let (scalings, received) = (&*self.scalings, &mut *self.received);
        let width = scalings.len();
        received.fill([0.0; WIDE]);
        for (plan, masses) in self.plan.chunks_mut(BATCH * width).zip(self.rows.chunks(BATCH)) {
            let mut own = [0.0; BATCH];
            for ((plan, mass), own) in plan.chunks_exact(width).zip(masses).zip(&mut own) {
                let mut sent = isa.wide(plan[0]) * isa.wide(scalings[0]);
                for (&entries, &scalings) in plan[1..].iter().zip(&scalings[1..]) {
                    sent = sent + isa.wide(entries) * isa.wide(scalings);
                }
                *own = mass / sent.sum();
            }
            for (place, (sums, &scalings)) in received.iter_mut().zip(scalings).enumerate() {
                let mut total = isa.wide(*sums);
                for (row, &own) in own[..masses.len()].iter().enumerate() {
                    let entries = &mut plan[row * width + place];
                    let mut scaled = isa.wide(*entries) * isa.splat(own);
                    if is_last {
                        scaled = scaled * isa.wide(scalings);
                        *entries = scaled.lanes;
                    }
                    total = total + scaled;
                }
                *sums = total.lanes;
            }
        }
    }
}

/// The inverse of [`Wide::rough_exp2`](serw_linalg::simd::Wide::rough_exp2).
#[inline(always)]
fn rough_log2(value: f32) -> f32 {
    (value.to_bits() as i32 - 1f32.to_bits() as i32) as f32 / (1 << 23) as f32
}
