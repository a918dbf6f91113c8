//! The auction on a small assignment.
//!
//! Each price has its column in its low bits, so one vectorised minimum finds a row's best value
//! and its place together.

use serw_linalg::simd::{Isa, Vectors, lanes};

use super::{COLUMN_BITS, Costs, LARGEST, Lanes, STEPS};
use crate::Plan;

/// No solution needs prices further apart, and from here one phase keeps every value below 8 ranges.
const WIDEST_PRICES: u32 = 2 * STEPS;

/// The price of a column that is only padding.
const UNAFFORDABLE: u32 = (8 * STEPS) << COLUMN_BITS;

const BEYOND: u32 = UNAFFORDABLE + (STEPS << COLUMN_BITS);

const NOBODY: u16 = u16::MAX;

/// An assignment within `slack` steps of the cheapest. `prices` carries over to the next call.
#[inline(always)]
pub(super) fn assign(isa: impl Isa, costs: &Costs, prices: &mut Vec<f64>, slack: u32) -> Plan {
    let (n, mut auction) = (costs.rows(), Auction::new(costs, prices));
    let mut epsilon = slack.max(STEPS / if prices.is_empty() { 32 } else { 256 });
    while !auction.run(isa, epsilon, 8 * n) {
        epsilon = (epsilon * 4).min(STEPS);
    }
    while epsilon > slack {
        epsilon = if epsilon < 8 * slack { slack } else { epsilon / 5 };
        auction.run(isa, epsilon, usize::MAX);
    }
    let whole = auction.prices.as_flattened()[..n].iter();
    *prices = whole.map(|&price| f64::from(price >> COLUMN_BITS) * costs.step).collect();
    let mut targets = vec![0; n];
    auction.holders.iter().enumerate().for_each(|(column, &row)| targets[row as usize] = column);
    Plan::assignment(&targets)
}

struct Auction<'a> {
    costs: &'a Costs,
    prices: Vectors<u32>,
    holders: Vec<u16>,
}

impl<'a> Auction<'a> {
    #[inline(always)]
    fn new(costs: &'a Costs, earlier: &[f64]) -> Self {
        let n = costs.rows();
        let mut prices = Vectors::filled(costs.width, UNAFFORDABLE);
        for (column, price) in prices.as_flattened_mut()[..n].iter_mut().enumerate() {
            let steps = earlier.get(column).map_or(0, |price| (price / costs.step) as u32);
            *price = steps.min(WIDEST_PRICES) << COLUMN_BITS | column as u32;
        }
        Self { costs, prices, holders: vec![NOBODY; n] }
    }

    /// Assigns every row afresh, and says whether that took at most `budget` bids.
    #[inline(always)]
    fn run(&mut self, isa: impl Isa, epsilon: u32, mut budget: usize) -> bool {
        let (n, prices) = (self.holders.len(), &mut *self.prices);
        let real = &mut prices.as_flattened_mut()[..n];
        let lowest = real.iter().fold(u32::MAX, |lowest, &price| lowest.min(price)) >> COLUMN_BITS
            << COLUMN_BITS;
        real.iter_mut().for_each(|price| {
            *price =
                (*price - lowest).min((WIDEST_PRICES << COLUMN_BITS) | (*price % LARGEST as u32))
        });
        self.holders.fill(NOBODY);
        // A ring of the rows without a column.
        let mut ring: [u16; LARGEST] = lanes(|row| row as u16);
        let (mut next, mut end) = (0, n);
        while next < end && budget > 0 {
            let row = ring[next % LARGEST];
            (next, budget) = (next + 1, budget - 1);
            let (first, runner_up) = two_lowest(isa, self.costs.row(row.into()), prices);
            let column = first as usize % LARGEST;
            let raise = (runner_up >> COLUMN_BITS) - (first >> COLUMN_BITS) + epsilon;
            prices.as_flattened_mut()[column] += raise << COLUMN_BITS;
            let evicted = std::mem::replace(&mut self.holders[column], row);
            ring[end % LARGEST] = evicted;
            end += usize::from(evicted != NOBODY);
        }
        next == end
    }
}

#[inline(always)]
fn two_lowest(isa: impl Isa, costs: &[Lanes], prices: &[Lanes]) -> (u32, u32) {
    let (mut best, mut second) = (isa.splat(BEYOND), isa.splat(BEYOND));
    for (&costs, &prices) in costs.iter().zip(prices) {
        let values = isa.wide(costs) + isa.wide(prices);
        (best, second) = (best.min(values), second.min(best.max(values)));
    }
    let first = best.lowest();
    // Counted from just above the first, the first itself wraps round to the top.
    let above = isa.splat(first + 1);
    (first, (best - above).min(second - above).lowest() + first + 1)
}
