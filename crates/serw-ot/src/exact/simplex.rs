//! The network simplex on the shortlists, with more arcs added as scans find them.
//!
//! Where points split their mass, the optimal plan is one tree over all of them, and each shortest
//! path would search most of it; a pivot visits one cycle. Nor does a pivot mind ties or costs of
//! many sizes, which slow an auction.

use serw_linalg::Compensated;
use serw_linalg::simd::{max, min};

use super::market::{Market, Parcel};
use super::scaling::Certificate;
use super::scanner::Scanner;
use super::tour::Tour;
use super::tree::{MOST_NODES, Tree};
use crate::solution::CERTIFIED_GAP;
use crate::{Result, checkpoint};

/// Gains below this share of the largest price are rounding.
const ROUNDING: f64 = 1e-14;

/// Pivots a node between two settings of the prices, which bounds the rounding that they gather.
const PIVOTS_A_NODE: usize = 16;

/// Far more settings of the prices than any problem takes, unless rounding misleads the pivots.
const MOST_ROUNDS: usize = 200;

/// A gap below this share of the objective is worth closing.
const NEARLY_PROVEN: f64 = 1e-3;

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
    tour: Tour,
    /// The least gain that counts.
    threshold: f64,
}

impl Market<'_> {
    /// Replaces the plan by a complete one in which no parcel has more than `slack`, and says
    /// whether it did. It cannot with huge costs or a million points.
    pub fn pivot(&mut self, slack: f64) -> Result<bool> {
        let (n, m) = (self.lists.len(), self.prices.len());
        if n + m > MOST_NODES {
            return Ok(false);
        }
        let mut tree = Tree::unlinked((&self.weights.0, &self.weights.1));
        self.plant(&mut tree)?;
        let Some((tour, threshold)) = priced(&tree, &self.scanner, slack) else { return Ok(false) };
        let candidates = (0..n).map(|row| self.candidates(row).collect()).collect();
        let own = vec![Candidate { column: m, cost: 0.0 }; n];
        let mut simplex = Simplex { tree, candidates, own, tour, threshold };
        let before = (self.prices.clone(), self.parcels.clone());
        for _ in 0..MOST_ROUNDS {
            let is_settled = simplex.minimise(&self.scanner, PIVOTS_A_NODE * (n + m))?;
            let Some(prices) = priced(&simplex.tree, &self.scanner, slack) else { break };
            (simplex.tour, simplex.threshold) = prices;
            self.adopt(&simplex);
            if !simplex.add_candidates(self) && is_settled {
                if self.prove(slack)? {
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

    /// Whether the tree's plan is, or can be made, provably within `slack` of the cheapest.
    fn prove(&mut self, slack: f64) -> Result<bool> {
        let certificate = self.mend(f64::INFINITY)?;
        if certificate.gap <= slack || certificate.holds() {
            return Ok(true);
        }
        // Between near copies, no prices at all are the better proof.
        let prices = self.prices.clone();
        self.reprice(&vec![0.0; prices.len()]);
        if self.amiss() < 1e-15 && self.certificate().holds() {
            return Ok(true);
        }
        // An empty arc of huge cost between two parts leaves the prices too few digits. If they
        // have kept some, the lowest prices differ from a proof by a few short paths.
        if certificate.gap > NEARLY_PROVEN * certificate.scale {
            return Ok(false);
        }
        self.reprice(&prices);
        self.lower_prices()?;
        Ok(self.mend(0.1 * CERTIFIED_GAP * certificate.scale)?.holds())
    }

    /// Places what the tree's rounding took from the lightest rows, and again what has more than
    /// `slack`. The certificate allows for the mass that is still amiss.
    fn mend(&mut self, slack: f64) -> Result<Certificate> {
        self.release(slack);
        self.complete()?;
        let largest_price = self.prices.iter().copied().fold(0.0, max);
        let mut certificate = self.certificate();
        certificate.gap += self.amiss() * largest_price;
        Ok(certificate)
    }

    /// The share of all mass by which the plan misses the weights.
    fn amiss(&self) -> f64 {
        let amiss = self.rows.open.iter().chain(&self.columns.open).map(|open| open.abs());
        amiss.sum::<f64>() / self.total_mass
    }

    /// Takes the tree's prices and plan, and scans every row.
    fn adopt(&mut self, Simplex { tree, tour, .. }: &Simplex) {
        let n = self.lists.len();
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
        self.reprice(&tour.prices());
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

/// The prices at which no arc of `tree` has slack, if they are finite, and the least gain that
/// counts at them.
fn priced(tree: &Tree, scanner: &Scanner, slack: f64) -> Option<(Tour, f64)> {
    let (n, m) = scanner.cost().shape();
    let mut potentials = vec![0.0; n + m];
    for (node, parent) in tree.upwards().into_iter().rev() {
        let (row, column) = tree.arc(node).expect("not the root");
        let cost = scanner.entry(row, column);
        potentials[node] = potentials[parent] + if node < n { cost } else { -cost };
    }
    let largest = potentials.iter().fold(0.0, |largest, value| max(value.abs(), largest));
    potentials.iter().all(|potential| potential.is_finite()).then(|| {
        let tour = Tour::new(tree, super::from_zero(potentials[n..].to_vec()));
        (tour, (ROUNDING * largest).max(slack / 2.0))
    })
}

impl Simplex {
    #[inline(always)]
    fn value(&self, arc: &Candidate) -> f64 {
        arc.cost + self.tour.price(arc.column)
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
        let batch = (rows as f64).cbrt() as usize;
        let (mut row, mut rows_without_gain) = (0, 0);
        let mut seen = vec![0; rows + scanner.cost().shape().1];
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
                let column = arc.expect("it was just seen").column;
                let apex = self.tree.apex(row, column, &mut seen, most_pivots as u32);
                let pivot = self.tree.pivot(row, column, |node| node == apex);
                self.tour.follow(&pivot, if pivot.holds_row { -gain } else { gain });
                (rows_without_gain, most_pivots) = (0, most_pivots - 1);
            }
        }
        Ok(most_pivots > 0)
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
