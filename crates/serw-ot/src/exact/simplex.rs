//! The network simplex on the shortlists, with more arcs added as scans find them.
//!
//! Where points split their mass, the optimal plan is one tree over all of them, and each shortest
//! path would search most of it; a pivot visits one cycle. Nor does a pivot mind ties or costs of
//! many sizes, which slow an auction.

use serw_linalg::Compensated;
use serw_linalg::simd::{WIDE, max, min, vectorized};

use super::market::{Market, Parcel};
use super::scaling::Certificate;
use super::scanner::Scanner;
use super::tree::{BLOCK, Block, Tree};
use crate::{Result, checkpoint};

/// The limit on nodes × columns, which is the number of bits in the tree's sets.
const MOST_BITS: usize = 1 << 30;

/// Gains below this share of the largest price are rounding.
const ROUNDING: f64 = 1e-14;

/// Pivots a node between two settings of the prices, which bounds the rounding that they gather.
const PIVOTS_A_NODE: usize = 16;

/// Far more settings of the prices than any problem takes, unless rounding misleads the pivots.
const MOST_ROUNDS: usize = 200;

/// An arc that may enter the tree.
#[derive(Clone, Copy)]
struct Candidate {
    column: usize,
    cost: f64,
}

struct Simplex {
    tree: Tree,
    candidates: Vec<Vec<Candidate>>,
    /// Each row's arc to its parent, as last seen.
    own: Vec<Candidate>,
    /// Padded to whole blocks.
    prices: Vec<f64>,
    /// The least gain that counts.
    threshold: f64,
    largest_price: f64,
}

impl Market<'_> {
    /// Replaces the plan by a complete one in which no parcel has more than `slack`, and says
    /// whether it did. It cannot with huge costs or very many points.
    pub fn pivot(&mut self, slack: f64) -> Result<bool> {
        let (n, m) = (self.lists.len(), self.prices.len());
        if (n + m) * m > MOST_BITS {
            return Ok(false);
        }
        let mut tree = Tree::unlinked((&self.weights.0, &self.weights.1));
        self.plant(&mut tree);
        let mut simplex = Simplex {
            tree,
            candidates: (0..n).map(|row| self.candidates(row).collect()).collect(),
            own: vec![Candidate { column: m, cost: 0.0 }; n],
            prices: vec![0.0; m.next_multiple_of(BLOCK)],
            threshold: 0.0,
            largest_price: 0.0,
        };
        if !simplex.set_prices(&self.scanner, slack) {
            return Ok(false);
        }
        let before = (self.prices.clone(), self.parcels.clone());
        for _ in 0..MOST_ROUNDS {
            let is_settled = simplex.minimise(&self.scanner, PIVOTS_A_NODE * (n + m))?;
            simplex.set_prices(&self.scanner, slack);
            self.adopt(&simplex);
            if !simplex.add_candidates(self) && is_settled {
                let (misplaced, certificate) = (self.mend()?, self.certificate());
                // An empty arc of huge cost between two parts leaves the prices too few digits.
                let gap = certificate.gap + misplaced * simplex.largest_price;
                if gap <= slack || (Certificate { gap, ..certificate }).holds() {
                    return Ok(true);
                }
                // Between near copies, no prices at all are the better proof.
                self.reprice(&vec![0.0; m]);
                if misplaced < 1e-15 && self.certificate().holds() {
                    return Ok(true);
                }
                break;
            }
        }
        self.parcels = before.1;
        self.reprice(&before.0);
        self.release(f64::INFINITY);
        Ok(false)
    }

    /// Places what the tree's rounding took from the lightest rows, and returns the share of all
    /// mass that is still amiss.
    fn mend(&mut self) -> Result<f64> {
        self.release(f64::INFINITY);
        self.complete()?;
        let amiss = self.rows.open.iter().chain(&self.columns.open).map(|open| open.abs());
        Ok(amiss.sum::<f64>() / self.total_mass)
    }

    /// Takes the tree's prices and plan, and scans every row.
    fn adopt(&mut self, Simplex { tree, prices, .. }: &Simplex) {
        let (n, m) = (self.lists.len(), self.prices.len());
        self.parcels.iter_mut().for_each(Vec::clear);
        // From the weights themselves, which have more digits than the tree's whole units.
        let masses = self.rows.mass.iter().chain(&self.columns.mass);
        let mut left: Vec<Compensated> = masses.map(|&mass| mass.into()).collect();
        for (node, parent) in tree.upwards() {
            let (row, column) = tree.arc(node).expect("not the root");
            let mass = left[node].value;
            left[parent] -= mass;
            let (side, index) = if node < n { (&self.rows, row) } else { (&self.columns, column) };
            if side.counts(index, mass) {
                let cost = self.scanner.entry(row, column);
                self.parcels[column].push(Parcel { row, mass, cost, bid: 0.0 });
            }
        }
        self.reprice(&prices[..m]);
    }

    /// The listed arcs of `row`. A cost that comes from a matrix product is rounded otherwise than
    /// the tree's own, and an arc of the tree could seem to gain, so it is computed again.
    fn candidates(&self, row: usize) -> impl Iterator<Item = Candidate> {
        let is_product = self.scanner.cost().prefers_blocks();
        self.lists[row].entries().map(move |(column, listed)| {
            let cost = if is_product { self.scanner.entry(row, column) } else { listed };
            Candidate { column, cost }
        })
    }
}

impl Simplex {
    /// Sets the prices at which no arc of the tree has slack, and says whether they are finite.
    fn set_prices(&mut self, scanner: &Scanner, slack: f64) -> bool {
        let (n, m) = scanner.cost().shape();
        let mut potentials = vec![0.0; n + m];
        for (node, parent) in self.tree.upwards().into_iter().rev() {
            let (row, column) = self.tree.arc(node).expect("not the root");
            let cost = scanner.entry(row, column);
            potentials[node] = potentials[parent] + if node < n { cost } else { -cost };
        }
        self.prices[..m].copy_from_slice(&super::from_zero(potentials[n..].to_vec()));
        self.largest_price =
            potentials.iter().fold(0.0, |largest, value| max(value.abs(), largest));
        self.threshold = (ROUNDING * self.largest_price).max(slack / 2.0);
        potentials.iter().all(|potential| potential.is_finite())
    }

    #[inline(always)]
    fn value(&self, arc: &Candidate) -> f64 {
        arc.cost + self.prices[arc.column]
    }

    /// The value of the arcs that `row` has in the tree.
    #[inline(always)]
    fn level(&mut self, scanner: &Scanner, row: usize) -> f64 {
        let column = self.tree.column_of(row);
        if self.own[row].column != column {
            self.own[row] = Candidate { column, cost: scanner.entry(row, column) };
        }
        self.value(&self.own[row])
    }

    /// Pivots on the best candidate of each batch of rows, and says whether none was left to gain
    /// within `most_pivots`.
    fn minimise(&mut self, scanner: &Scanner, mut most_pivots: usize) -> Result<bool> {
        let rows = self.own.len();
        let batch = rows.isqrt() / 3 + 1;
        let (mut row, mut rows_without_gain) = (0, 0);
        while rows_without_gain < rows && most_pivots > 0 {
            checkpoint()?;
            let (mut gain, mut best) = (self.threshold, None);
            for _ in 0..batch {
                let level = self.level(scanner, row);
                let lowest =
                    self.candidates[row].iter().map(|arc| self.value(arc)).fold(level, min);
                if level - lowest > gain {
                    (gain, best) = (level - lowest, Some((row, lowest)));
                }
                row = if row + 1 == rows { 0 } else { row + 1 };
            }
            rows_without_gain += batch;
            if let Some((row, lowest)) = best {
                let arc = self.candidates[row].iter().find(|arc| self.value(arc) == lowest);
                self.enter(row, arc.expect("it was just seen").column, gain);
                (rows_without_gain, most_pivots) = (0, most_pivots - 1);
            }
        }
        Ok(most_pivots > 0)
    }

    fn enter(&mut self, row: usize, column: usize, gain: f64) {
        let prices = self.prices.as_chunks_mut::<BLOCK>().0;
        vectorized(
            #[inline(always)]
            || {
                self.tree.pivot(
                    row,
                    column,
                    #[inline(always)]
                    |block, moved, holds_row| {
                        shift(&mut prices[block], moved, if holds_row { -gain } else { gain })
                    },
                )
            },
        );
    }

    /// Adds the market's listed arcs that gain, and says whether there were any.
    fn add_candidates(&mut self, market: &Market) -> bool {
        let mut any = false;
        for row in 0..self.own.len() {
            let bar = self.level(&market.scanner, row) - 2.0 * self.threshold;
            for arc in market.candidates(row) {
                if self.value(&arc) < bar {
                    any = true;
                    if self.candidates[row].iter().all(|known| known.column != arc.column) {
                        self.candidates[row].push(arc);
                    }
                }
            }
        }
        any
    }
}

#[inline(always)]
fn shift(prices: &mut [f64; BLOCK], columns: &Block, change: f64) {
    for (prices, &word) in prices.as_chunks_mut::<WIDE>().0.iter_mut().zip(&columns.0) {
        for (lane, price) in prices.iter_mut().enumerate() {
            *price += if u64::from(word) & 1 << lane != 0 { change } else { 0.0 };
        }
    }
}
