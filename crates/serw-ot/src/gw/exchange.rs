//! Exchanging the targets of two flows, for as much mass as the lighter one has.
//!
//! A flow supports itself in the linearised cost, so a linear step sees no gain in many exchanges
//! that have one.

use ndarray::Array2;
use serw_linalg::simd::min;

use super::descent::{NOISE, Spaces};
use crate::geometry::row;
use crate::{Flow, Plan};

/// Beyond this many flows, an exchange gains too little to pay for the search.
const MOST_FLOWS: usize = 2048;

/// For each unit of its mass, an exchange must change the objective by less than this.
const GAIN: f32 = -10.0 * NOISE as f32;

/// A pair is a candidate while its slope is within this factor of what its curvature wins back.
const NEAR: f32 = 1.2;

/// A coupling, and the pairs of its flows that would gain or nearly gain by an exchange.
pub(super) struct Exchanges<'a> {
    spaces: Spaces<'a>,
    flows: Vec<Flow>,
    candidates: Vec<(usize, usize)>,
}

impl<'a> Exchanges<'a> {
    /// Looks at every pair of flows. `cost` is the linearised cost at `coupling`.
    pub fn survey(spaces: Spaces<'a>, cost: &Array2<f32>, coupling: &Plan) -> Self {
        let (flows, mut candidates) = (coupling.flows().to_vec(), Vec::new());
        let (count, (n, m)) = (flows.len(), cost.dim());
        // Many more flows than a vertex has mean a convex valley, where exchanges gain nothing.
        if count > MOST_FLOWS.min(2 * (n + m)) {
            return Self { spaces, flows, candidates };
        }
        let (costs, bends) =
            (cost.as_slice().expect("row-major"), (spaces.0.bends(), spaces.1.bends()));
        let cells: Vec<Cell> = flows.iter().map(|flow| Cell::new(flow, cost)).collect();
        let mut near = vec![0; count];
        for (first, cell) in cells.iter().enumerate() {
            let (source, target) = (cell.source as usize, cell.target as usize);
            let costs = (row(cost, source), &costs[target..]);
            let found = cell.near(
                &cells[..first],
                costs,
                (row(bends.0, source), row(bends.1, target)),
                &mut near,
            );
            candidates.extend(near[..found].iter().map(|&second| (first, second)));
        }
        Self { spaces, flows, candidates }
    }

    /// The coupling after disjoint exchanges that each lower the objective, if there are any.
    /// `cost` is the linearised cost at the last coupling.
    pub fn make(&mut self, cost: &Array2<f32>) -> Option<Plan> {
        let mut offers: Vec<(f32, Exchange, (usize, usize))> = Vec::new();
        for &pair in &self.candidates {
            let exchange = Exchange::between(self.flows[pair.0], self.flows[pair.1]);
            let change = exchange.change(self.spaces, cost);
            if change < GAIN {
                offers.push((change, exchange, pair));
            }
        }
        offers.sort_by(|p, q| (p.0 * p.1.mass).total_cmp(&(q.0 * q.1.mass)));
        let (mut made, mut moved) = (Vec::new(), vec![false; self.flows.len()]);
        for (alone, exchange, (first, second)) in offers {
            let after = |earlier| exchange.interaction(self.spaces, earlier);
            if !moved[first] && !moved[second] && alone + made.iter().map(after).sum::<f32>() < GAIN
            {
                (moved[first], moved[second]) = (true, true);
                made.push(exchange);
                self.swap_targets(first, second);
            }
        }
        (!made.is_empty()).then(|| Plan::new(cost.dim(), self.flows.clone()))
    }

    /// What the heavier flow has left becomes a flow of its own.
    fn swap_targets(&mut self, first: usize, second: usize) {
        let (p, q) = (self.flows[first], self.flows[second]);
        let (mass, heavier) = if p.mass < q.mass { (p.mass, q) } else { (q.mass, p) };
        self.flows[first] = Flow { source: p.source, target: q.target, mass };
        self.flows[second] = Flow { source: q.source, target: p.target, mass };
        // Masses that differ by rounding alone leave nothing.
        if heavier.mass > mass * (1.0 + 1e-14) {
            self.flows.push(Flow { mass: heavier.mass - mass, ..heavier });
        }
    }
}

/// A flow as the survey reads it.
struct Cell {
    source: u32,
    target: u32,
    /// Where its row of the cost starts.
    row: u32,
    cost: f32,
    mass: f32,
}

impl Cell {
    fn new(flow: &Flow, cost: &Array2<f32>) -> Self {
        let (source, target) = (flow.source as u32, flow.target as u32);
        let row = source * cost.ncols() as u32;
        Self { source, target, row, cost: cost[[flow.source, flow.target]], mass: flow.mass as f32 }
    }

    /// Writes the places of the `others` that are candidates with this one, and counts them.
    /// The costs start at this cell's row and at its column, and the bends are its rows.
    #[inline(never)]
    fn near(
        &self,
        others: &[Self],
        (in_row, in_column): (&[f32], &[f32]),
        bends: (&[f32], &[f32]),
        out: &mut [usize],
    ) -> usize {
        let (mut found, y_bends) = (0, &bends.1[..in_row.len()]);
        for (place, other) in others.iter().enumerate() {
            let (source, target) = (other.source as usize, other.target as usize);
            let slope = (in_row[target] - self.cost) + (in_column[other.row as usize] - other.cost);
            let bend = min(other.mass, self.mass) * (bends.0[source] * y_bends[target]);
            out[found] = place;
            found += usize::from(2.0 * slope < NEAR * bend);
        }
        found
    }
}

/// `mass` leaves the cells `(sources.0, targets.0)` and `(sources.1, targets.1)` for the other two.
#[derive(Clone, Copy)]
struct Exchange {
    sources: (usize, usize),
    targets: (usize, usize),
    mass: f32,
}

impl Exchange {
    fn between(p: Flow, q: Flow) -> Self {
        let mass = min(p.mass, q.mass) as f32;
        Self { sources: (p.source, q.source), targets: (p.target, q.target), mass }
    }

    /// The objective's change for each unit of the mass.
    fn change(&self, (x, y): Spaces, cost: &Array2<f32>) -> f32 {
        let bend = x.bends()[self.sources] * y.bends()[self.targets];
        -2.0 * across(cost, self.sources, self.targets) - self.mass * bend
    }

    /// What an `earlier` exchange adds to that, since it changed the cost by a product of rank one.
    fn interaction(&self, (x, y): Spaces, earlier: &Self) -> f32 {
        let product = |p: &Self, q: &Self| {
            across(&x.matrix, p.sources, q.sources) * across(&y.matrix, p.targets, q.targets)
        };
        let there = product(self, earlier);
        -earlier.mass
            * (there + if x.symmetric && y.symmetric { there } else { product(earlier, self) })
    }
}

/// The second difference of `matrix` over two rows and two columns.
#[inline(always)]
fn across(matrix: &Array2<f32>, (i, k): (usize, usize), (j, l): (usize, usize)) -> f32 {
    matrix[[i, j]] - matrix[[i, l]] - matrix[[k, j]] + matrix[[k, l]]
}
