//! The state shared by the auction and the shortest paths: prices, and who holds what.

use super::scanner::Scanner;
use super::shortlist::{LISTED, Shortlist};
use crate::cost::Cost;
use crate::{Flow, Plan, Weights};

/// Mass that a row has placed in a column.
#[derive(Clone, Copy)]
pub(super) struct Parcel {
    pub row: usize,
    pub mass: f64,
    pub cost: f64,
    /// The price up to which the row is content to stay.
    pub bid: f64,
}

/// One side's masses, in units that make them whole numbers where possible.
pub(super) struct Side {
    pub mass: Vec<f64>,
    /// What each row has yet to place, or each column has yet to receive.
    pub open: Vec<f64>,
    /// The rounding error of the total mass.
    dust: f64,
}

impl Side {
    fn new(mass: Vec<f64>, total: f64) -> Self {
        Self { open: mass.clone(), mass, dust: 8.0 * f64::EPSILON * total }
    }

    /// Whether more than a rounding error is open. Without this margin, weights that balance only
    /// to the last digit would push dust across forbidden or hugely expensive pairs.
    #[inline(always)]
    pub fn is_open(&self, index: usize) -> bool {
        self.counts(index, self.open[index])
    }

    /// Whether this much of a point's mass is more than a rounding error.
    #[inline(always)]
    pub fn counts(&self, index: usize, mass: f64) -> bool {
        mass > self.dust || mass > 1e-6 * self.mass[index]
    }
}

/// A partial plan with column prices. Each parcel is within some slack of its row's best value.
pub(super) struct Market<'a> {
    pub scanner: Scanner<'a>,
    pub lists: Vec<Shortlist>,
    pub prices: Vec<f64>,
    /// For each column. During an auction, a heap with the lowest bid first.
    pub parcels: Vec<Vec<Parcel>>,
    pub rows: Side,
    pub columns: Side,
    pub total_mass: f64,
    pub weights: (Weights, Weights),
}

impl<'a> Market<'a> {
    /// An empty plan at `prices`. `earlier` is a plan for a similar cost, whose flows are kept
    /// where they are listed; [`Market::release`] then drops those that are too far from best.
    pub fn new(
        cost: Cost<'a>,
        (a, b): (&Weights, &Weights),
        prices: Vec<f64>,
        earlier: Option<&Plan>,
    ) -> Self {
        let (n, m) = cost.shape();
        let (rows, columns, total_mass) = if a.is_uniform() && b.is_uniform() {
            (vec![m as f64; n], vec![n as f64; m], n as f64 * m as f64)
        } else {
            (a.to_vec(), b.to_vec(), 1.0)
        };
        let mut market = Self {
            scanner: Scanner::new(cost),
            lists: vec![Shortlist::EMPTY; n],
            prices,
            parcels: vec![Vec::new(); m],
            rows: Side::new(rows, total_mass),
            columns: Side::new(columns, total_mass),
            total_mass,
            weights: (a.clone(), b.clone()),
        };
        let flows = earlier.map_or(&[][..], Plan::flows);
        let mut holders = vec![None; m];
        flows.iter().for_each(|flow| holders[flow.target] = Some(flow.source));
        market.scanner.tighten(&market.prices, |column| holders[column]);
        market.scan_all();
        for &Flow { source: row, target: column, mass } in flows {
            let listed = market.lists[row].entries().find(|entry| entry.0 == column);
            if let Some((_, cost)) = listed {
                let mass = if total_mass > 1.0 { (mass * total_mass).round() } else { mass };
                market.parcels[column].push(Parcel { row, mass, cost, bid: 0.0 });
                market.rows.open[row] -= mass;
                market.columns.open[column] -= mass;
            }
        }
        market
    }

    /// Whether each row goes whole to a column of its own.
    pub fn is_assignment(&self) -> bool {
        self.total_mass > 1.0 && self.lists.len() == self.prices.len()
    }

    /// Whether a good share of the rows must send their mass to several columns.
    pub fn splits_many_rows(&self) -> bool {
        !self.is_assignment() && self.lists.len() < 8 * self.prices.len()
    }

    /// The mass that the rows have yet to place.
    pub fn unplaced(&self) -> f64 {
        self.rows.open.iter().sum()
    }

    fn tighten(&mut self) {
        self.scanner.tighten(&self.prices, |j| self.parcels[j].first().map(|parcel| parcel.row));
    }

    /// Empties the plan and sets the prices to 0.
    pub fn restart(&mut self) {
        self.reprice(&vec![0.0; self.prices.len()]);
        self.release(f64::NEG_INFINITY);
    }

    /// Sets prices that may be lower than before, after which every row must be scanned.
    pub fn reprice(&mut self, prices: &[f64]) {
        self.prices.copy_from_slice(prices);
        self.tighten();
        self.scan_all();
    }

    pub fn scan(&mut self, rows: &[usize]) {
        if self.scanner.is_loose() {
            self.tighten();
        }
        self.scanner.scan(rows, &self.prices, &mut self.lists);
    }

    pub fn scan_all(&mut self) {
        self.scan(&(0..self.lists.len()).collect::<Vec<_>>());
    }

    /// A lower bound on each row's best value: the rows' dual potentials.
    pub fn levels(&self) -> Vec<f64> {
        self.lists.iter().map(|list| list.choose(&self.prices).level()).collect()
    }

    /// Takes back every parcel that is more than `slack` above its row's best value.
    pub fn release(&mut self, slack: f64) {
        let levels = self.levels();
        self.rows.open.copy_from_slice(&self.rows.mass);
        for (column, parcels) in self.parcels.iter_mut().enumerate() {
            let price = self.prices[column];
            parcels.retain(|parcel| parcel.cost + price <= levels[parcel.row] + slack);
            // Counting afresh keeps rounding errors from adding up over the phases.
            self.columns.open[column] = self.columns.mass[column];
            for parcel in parcels {
                parcel.bid = price;
                self.rows.open[parcel.row] -= parcel.mass;
                self.columns.open[column] -= parcel.mass;
            }
        }
    }

    /// The typical step between a row's successive best values, or 0 if all are tied.
    /// It is a median, so a few huge costs do not move it.
    pub fn spacing(&self) -> f64 {
        let sample = self.lists.iter().step_by(self.lists.len().div_ceil(101));
        let mut steps: Vec<f64> = sample
            .filter_map(|list| {
                let mut values = [f64::INFINITY; LISTED];
                for (value, (column, cost)) in values.iter_mut().zip(list.entries()) {
                    *value = cost + self.prices[column];
                }
                values.sort_unstable_by(f64::total_cmp);
                let middle = list.entries().count().checked_sub(1)?.div_ceil(2);
                let (rank, value) =
                    values.iter().enumerate().skip(middle).find(|v| *v.1 > values[0])?;
                value.is_finite().then(|| (value - values[0]) / rank as f64)
            })
            .collect();
        if steps.is_empty() {
            return 0.0;
        }
        let middle = (steps.len() - 1) / 2;
        *steps.select_nth_unstable_by(middle, f64::total_cmp).1
    }

    /// Every parcel with its column.
    pub fn holdings(&self) -> impl Iterator<Item = (usize, &Parcel)> {
        let columns = self.parcels.iter().enumerate();
        columns.flat_map(|(column, parcels)| parcels.iter().map(move |parcel| (column, parcel)))
    }

    pub fn coupling(&self) -> Plan {
        let flows = self.holdings().map(|(target, parcel)| Flow {
            source: parcel.row,
            target,
            mass: parcel.mass / self.total_mass,
        });
        Plan::new((self.lists.len(), self.prices.len()), flows.collect())
    }
}
