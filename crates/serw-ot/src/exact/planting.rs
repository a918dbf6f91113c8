//! A first tree for the simplex, from the auction's unfinished plan.

use std::collections::VecDeque;

use super::market::Market;
use super::tree::Tree;
use crate::{Result, checkpoint};

/// A row and a column.
type Arc = (usize, usize);

impl Market<'_> {
    /// Links the whole of `tree`, as nearly along the parcels as the weights allow.
    pub fn plant(&self, tree: &mut Tree) -> Result<()> {
        let (n, m) = (self.lists.len(), self.prices.len());
        let arcs = self.likeliest_arcs();
        // From the leaves inwards, the links reproduce any plan that has no cycle.
        for (row, column) in from_the_leaves(&arcs, (n, m)).into_iter().chain(arcs) {
            if tree.row_is_open(row) && tree.column_is_open(column) {
                tree.link(row, column);
            }
        }
        let mut open: Vec<usize> = (0..m).filter(|&column| tree.column_is_open(column)).collect();
        for row in 0..n {
            while tree.row_is_open(row) {
                checkpoint()?;
                let values = open
                    .iter()
                    .map(|&column| self.scanner.entry(row, column) + self.prices[column]);
                let cheapest = values.enumerate().min_by(|p, q| p.1.total_cmp(&q.1));
                let place = cheapest.expect("the columns have room for the rows").0;
                if !tree.link(row, open[place]) {
                    open.swap_remove(place);
                }
            }
        }
        Ok(())
    }

    /// The parcels from the heaviest, then the listed arcs from the least slack.
    fn likeliest_arcs(&self) -> Vec<Arc> {
        let mut arcs: Vec<(f64, Arc)> =
            self.holdings().map(|(column, parcel)| (-parcel.mass, (parcel.row, column))).collect();
        for (row, list) in self.lists.iter().enumerate() {
            let best = list.choose(&self.prices).value;
            arcs.extend(
                list.entries()
                    .map(|(column, cost)| (cost + self.prices[column] - best, (row, column))),
            );
        }
        arcs.sort_unstable_by(|p, q| p.0.total_cmp(&q.0));
        arcs.into_iter().map(|arc| arc.1).collect()
    }
}

/// Those of `arcs` that close no cycle with earlier ones (Kruskal 1956), in an order in which each
/// ends at a leaf of the rest.
fn from_the_leaves(arcs: &[Arc], (n, m): (usize, usize)) -> Vec<Arc> {
    let mut leaders: Vec<usize> = (0..n + m).collect();
    // For each node, its number of arcs and the XOR of their other ends, which names a leaf's.
    let mut ends = vec![(0, 0); n + m];
    for nodes in arcs.iter().map(|&(row, column)| [row, n + column]) {
        let parts = nodes.map(|mut node| {
            while leaders[node] != node {
                leaders[node] = leaders[leaders[node]];
                node = leaders[node];
            }
            node
        });
        if parts[0] != parts[1] {
            leaders[parts[0]] = parts[1];
            for (node, other) in [(nodes[0], nodes[1]), (nodes[1], nodes[0])] {
                ends[node] = (ends[node].0 + 1, ends[node].1 ^ other);
            }
        }
    }
    let mut leaves: VecDeque<usize> = (0..n + m).filter(|&node| ends[node].0 == 1).collect();
    let mut order = Vec::with_capacity(n + m);
    while let Some(node) = leaves.pop_front() {
        if let (1, other) = std::mem::take(&mut ends[node]) {
            order.push((node.min(other), node.max(other) - n));
            ends[other] = (ends[other].0 - 1, ends[other].1 ^ node);
            leaves.extend((ends[other].0 == 1).then_some(other));
        }
    }
    order
}
