//! The network simplex (Dantzig 1951) on a small problem with any weights.
//!
//! A search changes the costs and never the weights, so one step's tree is a good start for the
//! next. Each node knows the columns below it as a set of bits. That finds a pivot's cycle, and
//! shifts a subtree's prices with a few masked additions, so no order of the nodes is kept.

use serw_linalg::simd::{Isa, Vectors, WIDE, lanes};

use super::{Costs, LARGEST, Lanes, STEPS};
use crate::{Flow, Plan, Weights};

/// Rows are the first nodes, and columns count from here.
const FIRST_COLUMN: usize = LARGEST;
const NODES: usize = 2 * LARGEST;

/// Masses count in whole units of this many crumbs. Each row has a crumb more, so that no arc of
/// a tree is empty and every pivot gains (Orden 1956).
const CRUMBS: u64 = 4 * LARGEST as u64;

/// Lighter points would lose their digits in whole units.
const LIGHTEST: f64 = 1e-9;

/// The root's price. No path of a tree can take another price half as far from it.
const ROOT_PRICE: u32 = 1 << 30;
const UNAFFORDABLE: u32 = 2 * ROOT_PRICE;

/// Bit `k` of word `w` stands for column `w · WIDE + k`.
type Columns = [u32; LARGEST / WIDE];

/// A spanning tree whose arcs carry a coupling. Its root is a column.
#[derive(Debug, Clone)]
pub(super) struct Tree {
    weights: (Weights, Weights),
    /// The total mass.
    units: f64,
    root: usize,
    nodes: Box<Nodes>,
}

#[derive(Debug, Clone)]
struct Nodes {
    parents: [u16; NODES],
    /// On the arc between each node and its parent.
    flows: [u64; NODES],
    below: [Columns; NODES],
}

impl Tree {
    /// Each row in turn fills the columns that are cheapest at `prices`, which may be empty.
    #[inline(always)]
    pub fn greedy(
        isa: impl Isa,
        costs: &Costs,
        (a, b): (&Weights, &Weights),
        prices: &[f64],
    ) -> Option<Self> {
        if a.iter().chain(b.iter()).any(|&weight| weight < LIGHTEST) {
            return None;
        }
        let (n, m) = (a.len(), b.len());
        let units = if a.is_uniform() && b.is_uniform() { (n * m) as f64 } else { 2f64.powi(52) };
        let whole = |weight: &f64| (weight * units).round() as u64 * CRUMBS;
        let supplies: Vec<u64> = a.iter().map(|weight| whole(weight) + 1).collect();
        let mut room: Vec<u64> = b.iter().map(whole).collect();
        let (heaviest, total_room) = (crate::order::arg_max(b), room.iter().sum::<u64>());
        room[heaviest] = room[heaviest] + supplies.iter().sum::<u64>() - total_room;

        let asked = &mut *Vectors::filled(costs.width, UNAFFORDABLE);
        let mut nodes = Box::new(Nodes {
            parents: [0; NODES],
            flows: [0; NODES],
            below: [Columns::default(); NODES],
        });
        for (column, asked) in asked.as_flattened_mut()[..m].iter_mut().enumerate() {
            *asked = prices.get(column).map_or(0, |price| (price / costs.step) as u32).min(STEPS);
            nodes.below[FIRST_COLUMN + column][column / WIDE] = 1 << (column % WIDE);
        }
        // Whichever of the row and the column runs out hangs from the other.
        for (row, mut supply) in supplies.into_iter().enumerate() {
            loop {
                let column = cheapest(isa, costs.row(row), asked);
                if supply <= room[column] {
                    room[column] -= supply;
                    nodes.hang(row, FIRST_COLUMN + column, supply);
                    break;
                }
                supply -= room[column];
                asked.as_flattened_mut()[column] = UNAFFORDABLE;
                nodes.hang(FIRST_COLUMN + column, row, room[column]);
            }
        }
        let root = nodes.parent(n - 1);
        Some(Self { weights: (a.clone(), b.clone()), units, root, nodes })
    }

    pub fn couples(&self, a: &Weights, b: &Weights) -> bool {
        self.weights.0 == *a && self.weights.1 == *b
    }

    /// Each node but the root, with the row and the column of the arc to its parent.
    fn arcs(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let (rows, columns) = (0..self.weights.0.len(), 0..self.weights.1.len());
        let nodes = rows.chain(columns.map(|column| FIRST_COLUMN + column));
        nodes.filter(|&node| node != self.root).map(|node| {
            let parent = self.nodes.parent(node);
            (node, node.min(parent), node.max(parent) - FIRST_COLUMN)
        })
    }

    pub fn plan(&self) -> Plan {
        let flows = self.arcs().map(|(node, source, target)| {
            let units = (self.nodes.flows[node] + CRUMBS / 2) / CRUMBS;
            Flow { source, target, mass: units as f64 / self.units }
        });
        Plan::new((self.weights.0.len(), self.weights.1.len()), flows.collect())
    }

    /// Pivots until no row has a column more than `slack` steps cheaper than its own.
    #[inline(always)]
    pub fn minimise(&mut self, isa: impl Isa, costs: &Costs, slack: u32) {
        let cost = |row: usize, column: usize| costs.row(row).as_flattened()[column];
        // On each arc of the tree, the cost plus the column's price is the row's level.
        let prices = &mut *Vectors::filled(costs.width, UNAFFORDABLE);
        prices.as_flattened_mut()[..self.weights.1.len()].fill(ROOT_PRICE);
        for (node, row, column) in self.arcs() {
            let change =
                if node == row { cost(row, column) } else { cost(row, column).wrapping_neg() };
            shift(isa, prices, &self.nodes.below[node], change);
        }
        let rows = costs.rows();
        let block = (rows / 24).max(2);
        let (mut row, mut rows_without_gain) = (0, 0);
        let mut paths = [[0; NODES]; 2];
        while rows_without_gain < rows {
            // The gain in the high bits, and its row in the low ones.
            let mut best = 0;
            for _ in 0..block {
                let own = self.nodes.parent(row) - FIRST_COLUMN;
                let level = cost(row, own) + prices.as_flattened()[own];
                let gain = level - lowest_value(isa, costs.row(row), prices);
                best = best.max(u64::from(gain) << 32 | row as u64);
                row = if row + 1 == rows { 0 } else { row + 1 };
            }
            let (gain, entering) = ((best >> 32) as u32, best as u32 as usize);
            if gain <= slack {
                rows_without_gain += block;
                continue;
            }
            rows_without_gain = 0;
            let column = cheapest(isa, costs.row(entering), prices);
            let (moved, holds_row) = self.nodes.pivot(entering, column, &mut paths);
            shift(isa, prices, &moved, if holds_row { gain.wrapping_neg() } else { gain });
        }
    }
}

impl Nodes {
    #[inline(always)]
    fn parent(&self, node: usize) -> usize {
        usize::from(self.parents[node]) % NODES
    }

    /// Adds a finished subtree to `parent`.
    #[inline(always)]
    fn hang(&mut self, node: usize, parent: usize, flow: u64) {
        (self.parents[node], self.flows[node]) = (parent as u16, flow);
        self.below[parent] = toggled(self.below[parent], self.below[node]);
    }

    /// Sends as much as it can from `row` to `column` and back through the tree, then replaces the
    /// arc that runs empty. Returns the columns that were below that arc, and whether `row` was.
    #[inline(always)]
    fn pivot(
        &mut self,
        row: usize,
        column: usize,
        paths: &mut [[u16; NODES]; 2],
    ) -> (Columns, bool) {
        let ends = [row, FIRST_COLUMN + column];
        let (word, bit) = (column / WIDE % (LARGEST / WIDE), 1 << (column % WIDE));
        let [from_row, from_column] = paths;
        let (apex, up_row) =
            self.climb(ends[0], from_row, |node| self.below[node][word] & bit != 0);
        let (_, up_column) = self.climb(ends[1], from_column, |node| node == apex);

        let holds_row = up_row.narrowest.0 < up_column.narrowest.0;
        let (cut, kept) = if holds_row { (up_row, up_column) } else { (up_column, up_row) };
        let (flow, place) = cut.narrowest;
        let (stem, rest) = cut.nodes.split_at(place + 1);
        let moved = self.below[usize::from(stem[place]) % NODES];
        // Along either path, arcs lose and gain the flow in turn, and the first loses.
        for (nodes, mut change) in [(rest, flow), (kept.nodes, flow.wrapping_neg())] {
            for node in nodes.iter().map(|&node| usize::from(node) % NODES) {
                self.flows[node] = self.flows[node].wrapping_add(change);
                self.below[node] = toggled(self.below[node], moved);
                change = change.wrapping_neg();
            }
        }
        // The stem turns over, and hangs from the new arc.
        let (mut parent, mut carried) = (ends[usize::from(holds_row)] as u16, flow);
        let (mut passed, mut change) = (Columns::default(), flow.wrapping_neg());
        for node in stem.iter().map(|&node| usize::from(node) % NODES) {
            self.parents[node] = std::mem::replace(&mut parent, node as u16);
            carried = std::mem::replace(&mut self.flows[node], carried).wrapping_add(change);
            passed = std::mem::replace(&mut self.below[node], toggled(moved, passed));
            change = change.wrapping_neg();
        }
        (moved, holds_row)
    }

    /// The first node at or above `node` that `is_apex`, and the path before it.
    #[inline(always)]
    fn climb<'a>(
        &self,
        mut node: usize,
        nodes: &'a mut [u16; NODES],
        is_apex: impl Fn(usize) -> bool,
    ) -> (usize, Path<'a>) {
        let (mut len, mut narrowest) = (0, (u64::MAX, 0));
        node %= NODES;
        while !is_apex(node) {
            let losing = self.flows[node] | (len as u64 % 2).wrapping_neg();
            narrowest =
                std::hint::select_unpredictable(losing < narrowest.0, (losing, len), narrowest);
            nodes[len % NODES] = node as u16;
            (node, len) = (self.parent(node), len + 1);
        }
        (node, Path { nodes: &nodes[..len], narrowest })
    }
}

/// One half of a pivot's cycle, upwards.
struct Path<'a> {
    nodes: &'a [u16],
    /// The least flow on an arc that loses some, and its place.
    narrowest: (u64, usize),
}

#[inline(always)]
fn toggled(set: Columns, by: Columns) -> Columns {
    lanes(|word| set[word] ^ by[word])
}

/// Adds `change` to the prices of `columns`.
#[inline(always)]
fn shift(isa: impl Isa, prices: &mut [Lanes], columns: &Columns, change: u32) {
    let bits = isa.wide(lanes(|lane| 1u32 << lane));
    for (prices, &word) in prices.iter_mut().zip(columns) {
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
