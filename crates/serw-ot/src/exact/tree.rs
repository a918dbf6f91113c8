//! The spanning tree of the network simplex (Dantzig 1951).
//!
//! It holds the flows alone. What a pivot does to the prices is left to its two users, and rows
//! need none: the root is a column, so each row hangs from one.

use std::hint::select_unpredictable;

use crate::{Flow, Plan, Weights};

/// With more, the rounding of all the weights to whole units could outweigh a column.
pub(super) const MOST_NODES: usize = 1 << 20;

/// A tree whose arcs carry a coupling. Rows are its first nodes, and the columns follow.
#[derive(Debug, Clone)]
pub(super) struct Tree {
    weights: (Weights, Weights),
    /// Masses count in whole units, of which there are this many.
    units: f64,
    /// Crumbs in a unit. Each row has a crumb more than its weight, so that no arc is empty and
    /// every pivot gains (Orden 1956).
    crumbs: u64,
    /// The root is its own.
    parents: Vec<u32>,
    /// On the arc from each node to its parent; until it has one, the mass that it has left.
    flows: Vec<u64>,
    /// Room for the two halves of a cycle.
    paths: [Vec<u32>; 2],
}

impl Tree {
    /// Nodes without arcs. Each weight is rounded to a whole number of units, and at least one.
    pub fn unlinked((a, b): (&Weights, &Weights)) -> Self {
        let (n, m) = (a.len(), b.len());
        let crumbs = (2 * n as u64 + 2).next_power_of_two();
        let units =
            if a.is_uniform() && b.is_uniform() { (n * m) as u64 } else { (1 << 63) / crumbs }
                as f64;
        let whole = |weight: &f64| (weight * units).round().max(1.0) as u64 * crumbs;
        let mut flows: Vec<u64> =
            a.iter().map(|weight| whole(weight) + 1).chain(b.iter().map(whole)).collect();
        let (supply, room) = (flows[..n].iter().sum::<u64>(), flows[n..].iter().sum::<u64>());
        let heaviest = &mut flows[n + crate::order::arg_max(b)];
        *heaviest = heaviest.wrapping_add(supply.wrapping_sub(room));
        let (parents, paths) = ((0..(n + m) as u32).collect(), [(); 2].map(|()| vec![0; n + m]));
        Self { weights: (a.clone(), b.clone()), units, crumbs, parents, flows, paths }
    }

    #[inline(always)]
    fn rows(&self) -> usize {
        self.weights.0.len()
    }

    /// Whether it has mass left, while the tree is being linked.
    pub fn row_is_open(&self, row: usize) -> bool {
        self.parents[row] as usize == row
    }

    pub fn column_is_open(&self, column: usize) -> bool {
        self.row_is_open(self.rows() + column)
    }

    /// Joins an open row and an open column. Whichever runs out hangs from the other, and once all
    /// rows have, the tree is whole. Returns whether the row did.
    #[inline(always)]
    pub fn link(&mut self, row: usize, column: usize) -> bool {
        let column = self.rows() + column;
        let is_row = self.flows[row] <= self.flows[column];
        let (child, parent) = if is_row { (row, column) } else { (column, row) };
        self.flows[parent] -= self.flows[child];
        self.parents[child] = parent as u32;
        is_row
    }

    pub fn couples(&self, a: &Weights, b: &Weights) -> bool {
        self.weights.0 == *a && self.weights.1 == *b
    }

    /// The column from which `row` hangs.
    #[inline(always)]
    pub fn column_of(&self, row: usize) -> usize {
        self.parents[row] as usize - self.rows()
    }

    /// The row and the column of the arc from `node` to its parent, unless it is the root.
    #[inline(always)]
    pub fn arc(&self, node: usize) -> Option<(usize, usize)> {
        let parent = self.parents[node] as usize;
        (parent != node).then(|| (node.min(parent), node.max(parent) - self.rows()))
    }

    /// Each node but the root with its parent, every node before its parent.
    pub fn upwards(&self) -> Vec<(usize, usize)> {
        let mut children = vec![0; self.parents.len()];
        self.parents.iter().for_each(|&parent| children[parent as usize] += 1);
        let mut order = Vec::with_capacity(children.len());
        for mut node in 0..children.len() {
            while children[node] == 0 {
                let parent = self.parents[node] as usize;
                order.push((node, parent));
                (children[node], children[parent]) = (-1, children[parent] - 1);
                node = parent;
            }
        }
        order
    }

    /// The mass between `node` and its parent, to the nearest unit.
    fn mass(&self, node: usize) -> f64 {
        ((self.flows[node] + self.crumbs / 2) >> self.crumbs.ilog2()) as f64 / self.units
    }

    pub fn plan(&self) -> Plan {
        let flow = |node| {
            self.arc(node).map(|(source, target)| Flow { source, target, mass: self.mass(node) })
        };
        Plan::new(
            (self.rows(), self.weights.1.len()),
            (0..self.parents.len()).filter_map(flow).collect(),
        )
    }

    /// The lowest node above both `row` and `column`. `seen` holds a mark for each node, of which
    /// none is `mark` yet.
    pub fn apex(&self, row: usize, column: usize, seen: &mut [u32], mark: u32) -> usize {
        let mut climbers = [row, self.rows() + column];
        climbers.iter().for_each(|&node| seen[node] = mark);
        loop {
            for node in &mut climbers {
                let parent = self.parents[*node] as usize;
                if parent != *node && std::mem::replace(&mut seen[parent], mark) == mark {
                    return parent;
                }
                *node = parent;
            }
        }
    }

    /// Sends as much as it can from `row` to `column` and back through the tree, then replaces the
    /// arc that runs empty. `is_apex` must hold first at their [`Tree::apex`], going up from `row`.
    #[inline(always)]
    pub fn pivot(
        &mut self,
        row: usize,
        column: usize,
        is_apex: impl Fn(usize) -> bool,
    ) -> Pivot<'_> {
        let ends = [row, self.rows() + column];
        let Self { parents, flows, paths: [from_row, from_column], .. } = self;
        let up_row = Path::climb(ends[0], (parents, flows), from_row, is_apex);
        let up_column =
            Path::climb(ends[1], (parents, flows), from_column, |node| node == up_row.apex);

        let holds_row = up_row.narrowest.0 < up_column.narrowest.0;
        let (cut, kept) = if holds_row { (up_row, up_column) } else { (up_column, up_row) };
        let (flow, place) = cut.narrowest;
        let (stem, rest) = cut.nodes.split_at(place + 1);
        // Along either path, arcs lose and gain the flow in turn, and the first loses.
        for (nodes, mut change) in [(rest, flow), (kept.nodes, flow.wrapping_neg())] {
            for &node in nodes {
                flows[node as usize] = flows[node as usize].wrapping_add(change);
                change = change.wrapping_neg();
            }
        }
        // The stem turns over, and hangs from the new arc.
        let anchor = ends[usize::from(holds_row)];
        let (mut parent, mut carried) = (anchor as u32, flow);
        let mut change = flow.wrapping_neg();
        for &node in stem {
            parents[node as usize] = std::mem::replace(&mut parent, node);
            carried = std::mem::replace(&mut flows[node as usize], carried).wrapping_add(change);
            change = change.wrapping_neg();
        }
        Pivot { stem, anchor, holds_row, others: [rest, kept.nodes] }
    }
}

/// How a pivot moved a subtree.
pub(super) struct Pivot<'a> {
    /// From the subtree's new top to its old one.
    pub stem: &'a [u32],
    /// The node from which it now hangs.
    pub anchor: usize,
    /// Whether it has the new arc's row, or else its column.
    pub holds_row: bool,
    /// The nodes that it was below and is not, and the reverse.
    pub others: [&'a [u32]; 2],
}

/// One half of a pivot's cycle, upwards.
struct Path<'a> {
    nodes: &'a [u32],
    /// The node after the last.
    apex: usize,
    /// The least flow on an arc that loses some, and its place.
    narrowest: (u64, usize),
}

impl<'a> Path<'a> {
    #[inline(always)]
    fn climb(
        mut node: usize,
        (parents, flows): (&[u32], &[u64]),
        nodes: &'a mut [u32],
        is_apex: impl Fn(usize) -> bool,
    ) -> Self {
        let (mut len, mut narrowest) = (0, (u64::MAX, 0));
        while !is_apex(node) {
            let losing = flows[node] | (len as u64 % 2).wrapping_neg();
            narrowest = select_unpredictable(losing < narrowest.0, (losing, len), narrowest);
            nodes[len] = node as u32;
            (node, len) = (parents[node] as usize, len + 1);
        }
        Self { nodes: &nodes[..len], apex: node, narrowest }
    }
}
