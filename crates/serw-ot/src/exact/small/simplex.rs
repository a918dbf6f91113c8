//! The network simplex on a small problem with any weights.
//!
//! A search changes the costs and never the weights, so one step's tree is a good start for the next.
//! Each node knows the columns below it as a set of bits, which finds a pivot's cycle and shifts a
//! subtree's prices with masked additions.

use serw_linalg::simd::{Isa, Vectors, WIDE, lanes};

use super::{Costs, LARGEST, Lanes, STEPS};
use crate::Weights;
use crate::exact::tree::Tree;

/// Lighter points would lose their digits in the tree's whole units.
const LIGHTEST: f64 = 1e-10;

/// The root's price. No path of a tree can take another price half as far from it.
const ROOT_PRICE: u32 = 1 << 30;
const UNAFFORDABLE: u32 = 2 * ROOT_PRICE;

/// Bit `k` of word `w` stands for the column `w · WIDE + k`.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Columns([u32; LARGEST / WIDE]);

impl Columns {
    #[inline(always)]
    fn toggled(self, by: Self) -> Self {
        Self(lanes(|word| self.0[word] ^ by.0[word]))
    }
}

/// Each row in turn fills the columns that are cheapest at `prices`, which may be empty.
#[inline(always)]
pub(super) fn greedy(
    isa: impl Isa,
    costs: &Costs,
    (a, b): (&Weights, &Weights),
    prices: &[f64],
) -> Option<Tree> {
    if a.iter().chain(b.iter()).any(|&weight| weight < LIGHTEST) {
        return None;
    }
    let (mut tree, asked) =
        (Tree::unlinked((a, b)), &mut *Vectors::filled(costs.width, UNAFFORDABLE));
    for (column, asked) in asked.as_flattened_mut()[..b.len()].iter_mut().enumerate() {
        *asked = prices.get(column).map_or(0, |price| (price / costs.step) as u32).min(STEPS);
    }
    for row in 0..a.len() {
        loop {
            let column = cheapest(isa, costs.row(row), asked);
            if tree.link(row, column) {
                break;
            }
            asked.as_flattened_mut()[column] = UNAFFORDABLE;
        }
    }
    Some(tree)
}

/// Pivots until no row has one of the `columns` more than `slack` steps cheaper than its own.
#[inline(always)]
pub(super) fn minimise(isa: impl Isa, tree: &mut Tree, costs: &Costs, columns: usize, slack: u32) {
    let (rows, cost) =
        (costs.rows(), |row: usize, column: usize| costs.row(row).as_flattened()[column]);
    // On each arc of the tree, the cost plus the column's price is the row's level.
    let prices = &mut *Vectors::filled(costs.width, UNAFFORDABLE);
    prices.as_flattened_mut()[..columns].fill(ROOT_PRICE);
    let mut below = vec![Columns::default(); rows + columns];
    (0..columns).for_each(|column| below[rows + column].0[column / WIDE] = 1 << (column % WIDE));
    for (node, parent) in tree.upwards() {
        let (row, column) = tree.arc(node).expect("not the root");
        let cost = cost(row, column);
        shift(isa, prices, &below[node], if node == row { cost } else { cost.wrapping_neg() });
        below[parent] = below[parent].toggled(below[node]);
    }
    let batch = (rows / 24).max(2);
    let (mut row, mut rows_without_gain) = (0, 0);
    while rows_without_gain < rows {
        // The gain in the high bits, and its row in the low ones.
        let mut best = 0;
        for _ in 0..batch {
            let own = tree.column_of(row);
            let level = cost(row, own) + prices.as_flattened()[own];
            let gain = level - lowest_value(isa, costs.row(row), prices);
            best = best.max(u64::from(gain) << 32 | row as u64);
            row = if row + 1 == rows { 0 } else { row + 1 };
        }
        let (gain, entering) = ((best >> 32) as u32, best as u32 as usize);
        if gain <= slack {
            rows_without_gain += batch;
            continue;
        }
        rows_without_gain = 0;
        let column = cheapest(isa, costs.row(entering), prices);
        let (word, bit) = (column / WIDE, 1 << (column % WIDE));
        let pivot = tree.pivot(entering, column, |node| below[node].0[word] & bit != 0);
        let moved = below[pivot.stem[pivot.stem.len() - 1] as usize];
        for nodes in pivot.others {
            nodes
                .iter()
                .for_each(|&node| below[node as usize] = below[node as usize].toggled(moved));
        }
        let mut passed = Columns::default();
        for &node in pivot.stem {
            passed = std::mem::replace(&mut below[node as usize], moved.toggled(passed));
        }
        shift(isa, prices, &moved, if pivot.holds_row { gain.wrapping_neg() } else { gain });
    }
}

/// Adds `change` to the prices of `columns`.
#[inline(always)]
fn shift(isa: impl Isa, prices: &mut [Lanes], columns: &Columns, change: u32) {
    let bits = isa.wide(lanes(|lane| 1u32 << lane));
    for (prices, &word) in prices.iter_mut().zip(&columns.0) {
        let is_member = (isa.splat(word) & bits).min(isa.splat(1));
        *prices = (isa.wide(*prices) + is_member * isa.splat(change)).lanes;
    }
}

#[inline(always)]
fn lowest_value(isa: impl Isa, costs: &[Lanes], prices: &[Lanes]) -> u32 {
    let mut lowest = isa.splat(u32::MAX);
    for (&costs, &prices) in costs.iter().zip(prices) {
        lowest = lowest.min(isa.wide(costs) + isa.wide(prices));
    }
    lowest.lowest()
}

/// The first column of the lowest value.
#[inline(always)]
fn cheapest(isa: impl Isa, costs: &[Lanes], prices: &[Lanes]) -> usize {
    let lowest = isa.splat(lowest_value(isa, costs, prices));
    let mut columns = isa.wide(lanes(|lane| lane as u32));
    let mut first = isa.splat(u32::MAX);
    for (&costs, &prices) in costs.iter().zip(prices) {
        let is_higher = (isa.wide(costs) + isa.wide(prices) - lowest).min(isa.splat(1));
        first = first.min(is_higher * isa.splat(LARGEST as u32) + columns);
        columns = columns + isa.splat(WIDE as u32);
    }
    first.lowest() as usize
}
