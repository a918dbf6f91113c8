//! Each row's few cheapest columns, so that most of the cost matrix is never read again.

use std::hint::select_unpredictable;

use serw_linalg::Real;
use serw_linalg::simd::{Isa, WIDE, Wide, lanes, max, min};

/// Columns kept for a row.
pub(super) const LISTED: usize = 16;

/// Values handled at once when a row is scanned.
pub(super) const CHUNK: usize = WIDE;

/// The columns whose value, cost plus price, was lowest when the row was last scanned.
///
/// Prices only rise during a solve, so `floor` stays a lower bound on every other column's value.
#[derive(Clone)]
pub(super) struct Shortlist {
    /// Unused places have an infinite cost.
    pub costs: [f64; LISTED],
    pub columns: [u32; LISTED],
    pub floor: f64,
}

/// The best listed column at the current prices.
pub(super) struct Choice {
    pub place: usize,
    pub value: f64,
    /// A lower bound on the value of every other column, listed or not.
    pub runner_up: f64,
}

impl Choice {
    /// A lower bound on the value of every column.
    pub fn level(&self) -> f64 {
        min(self.value, self.runner_up)
    }
}

impl Shortlist {
    pub const EMPTY: Self =
        Self { costs: [f64::INFINITY; LISTED], columns: [0; LISTED], floor: f64::INFINITY };

    #[inline(always)]
    pub fn choose(&self, prices: &[f64]) -> Choice {
        let mut choice = Choice { place: 0, value: f64::INFINITY, runner_up: self.floor };
        for place in 0..LISTED {
            let value = self.costs[place] + prices[self.columns[place] as usize];
            choice.runner_up = min(choice.runner_up, max(value, choice.value));
            choice.place = select_unpredictable(value < choice.value, place, choice.place);
            choice.value = min(value, choice.value);
        }
        choice
    }

    /// The listed columns with their costs.
    pub fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.columns.iter().zip(self.costs).map(|(&j, cost)| (j as usize, cost));
        entries.filter(|(_, cost)| cost.is_finite())
    }

    /// Lists the cheapest of `costs + prices`. Entry `k` of both belongs to column `column(k)`.
    #[inline(always)]
    pub fn select<T: Real>(
        isa: impl Isa,
        row: usize,
        costs: &[T],
        prices: &[f64],
        column: impl Fn(usize) -> u32,
        found: &mut Vec<(f64, u32)>,
    ) -> Self {
        let ((cost_chunks, cost_rest), (price_chunks, price_rest)) =
            (costs.as_chunks::<CHUNK>(), prices.as_chunks::<CHUNK>());
        let mut rest = [f64::INFINITY; CHUNK];
        for ((value, &cost), price) in rest.iter_mut().zip(cost_rest).zip(price_rest) {
            *value = cost.into() + price;
        }
        let rest = isa.wide(rest);
        let mut lowest = rest;
        for (costs, prices) in cost_chunks.iter().zip(price_chunks) {
            lowest = lowest.min(values(isa, costs, prices));
        }
        let mut floor = threshold(lowest, costs.len());
        let limit = min(floor, f64::MAX);

        found.clear();
        for (chunk, (costs, prices)) in cost_chunks.iter().zip(price_chunks).enumerate() {
            collect(values(isa, costs, prices), limit, chunk * CHUNK, found);
        }
        collect(rest, limit, cost_chunks.len() * CHUNK, found);
        if found.len() > LISTED {
            // Rows break ties differently, or equal rows would all list the same few columns.
            let lot = |k: u32| (k ^ row as u32).wrapping_mul(0x9E37_79B9);
            let (_, first_unlisted, _) = found.select_nth_unstable_by(LISTED, |p, q| {
                p.0.total_cmp(&q.0).then_with(|| lot(p.1).cmp(&lot(q.1)))
            });
            floor = first_unlisted.0;
        }
        let mut list = Self { floor, ..Self::EMPTY };
        for (place, &(_, k)) in found.iter().take(LISTED).enumerate() {
            list.costs[place] = costs[k as usize].into();
            list.columns[place] = column(k as usize);
        }
        list
    }
}

#[inline(always)]
fn values<T: Real, I: Isa>(isa: I, costs: &[T; CHUNK], prices: &[f64; CHUNK]) -> Wide<f64, I> {
    isa.wide(lanes(|lane| costs[lane].into())) + isa.wide(*prices)
}

/// A value with about [`LISTED`] of a row's `len` values at or below it, from the lowest value in
/// each lane: a quickselect on bit masks.
#[inline(always)]
pub(super) fn threshold(lowest: Wide<f64, impl Isa>, len: usize) -> f64 {
    // In a long row some of the lowest values share a lane, so fewer lanes cover as many values.
    let rank = if len <= CHUNK { LISTED } else { LISTED * 3 / 4 } as u32;
    let (mut candidates, mut threshold) = (lowest.at_most(f64::MAX), f64::INFINITY);
    while candidates != 0 {
        let pivot = lowest.lanes[candidates.trailing_zeros() as usize % CHUNK];
        let below = lowest.at_most(pivot);
        if (rank - 1..=rank).contains(&below.count_ones()) {
            return pivot;
        }
        let is_high = below.count_ones() > rank;
        threshold = select_unpredictable(is_high, pivot, threshold);
        candidates &= (candidates - 1) & select_unpredictable(is_high, below, !below);
    }
    threshold
}

/// Appends the values at or below `limit`, with their indices counted from `first`.
#[inline(always)]
pub(super) fn collect(
    values: Wide<f64, impl Isa>,
    limit: f64,
    first: usize,
    found: &mut Vec<(f64, u32)>,
) {
    for lane in ones(values.at_most(limit)) {
        found.push((values.lanes[lane], (first + lane) as u32));
    }
}

/// The places of the set bits.
#[inline(always)]
pub(super) fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
