//! Successive shortest paths (Edmonds and Karp 1972; Jonker and Volgenant 1987).
//!
//! Dijkstra's search runs from a row with mass to place to the nearest column with room, on
//! reduced costs. It raises the prices by the distances found, so no parcel's slack grows: a plan
//! without slack stays optimal. A row's unlisted columns are one event, at its shortlist's floor.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serw_linalg::simd::{Isa, max, min};
use serw_linalg::with_isa;

use super::market::{Market, Parcel};
use super::shortlist::{CHUNK, ones};
use crate::{Error, Result};

/// What the search comes to next. At equal distance, columns go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Column(u32),
    /// The floor of a list that may be out of date.
    Floor(u32),
    /// The floor of a fresh list, past which only the whole row helps.
    WholeRow(u32),
}

/// The last arc of the best path to a column so far.
#[derive(Clone, Copy, Default)]
struct ColumnLabel {
    from_row: usize,
    cost: f64,
}

#[derive(Clone, Copy)]
struct RowLabel {
    /// The row's distance less its best value, so that adding a column's value gives a distance.
    offset: f64,
    /// The column and the place in it of the parcel by which the row was reached.
    via: Option<(usize, usize)>,
}

struct Search {
    distances: Vec<f64>,
    columns: Vec<ColumnLabel>,
    /// Includes every column with room.
    unfilled: Vec<usize>,
    rows: Vec<Option<RowLabel>>,
    reached_columns: Vec<usize>,
    reached_rows: Vec<usize>,
    /// Keyed by the bits of the distance, which sort as the distance does since it is not negative.
    events: BinaryHeap<Reverse<(u64, Event)>>,
    /// The distance of the event in hand.
    now: f64,
    /// The nearest column with room so far, and its distance.
    goal: (usize, f64),
    whole_row: Vec<f64>,
}

impl Market<'_> {
    /// Places all the mass that is still open.
    pub fn complete(&mut self) -> Result<()> {
        let mut search = Search::new(self);
        for row in 0..self.lists.len() {
            while self.rows.is_open(row) {
                crate::checkpoint()?;
                if search.run(self, row)? {
                    search.raise_prices(self);
                    search.augment(self, row);
                } else {
                    self.drop_remainder(row)?;
                }
            }
        }
        Ok(())
    }

    /// Lowers the prices of a complete plan as far as they can go without falling below 0 or
    /// tempting a row away. Each falls by its distance in a search from all columns at once.
    pub fn lower_prices(&mut self) -> Result<()> {
        // Room that rounding has left must not end the search.
        let room = std::mem::replace(&mut self.columns.open, vec![0.0; self.prices.len()]);
        let mut search = Search::new(self);
        search.distances.copy_from_slice(&self.prices);
        for (column, &price) in self.prices.iter().enumerate() {
            search.schedule(price, Event::Column(column as u32));
        }
        search.follow_events(self)?;
        self.columns.open = room;
        let lowered = self.prices.iter().zip(search.distances).map(|(price, fall)| price - fall);
        self.reprice(&lowered.collect::<Vec<_>>());
        Ok(())
    }

    /// With no room in reach, what is left of `row` is either rounding or proof that no plan exists.
    fn drop_remainder(&mut self, row: usize) -> Result<()> {
        let (list, mass) = (&self.lists[row], std::mem::take(&mut self.rows.open[row]));
        let choice = list.choose(&self.prices);
        if mass > 1e-12 * self.total_mass || choice.value == f64::INFINITY {
            return Err(Error::Infeasible);
        }
        let (column, cost) = (list.columns[choice.place] as usize, list.costs[choice.place]);
        self.parcels[column].push(Parcel { row, mass, cost, bid: self.prices[column] });
        Ok(())
    }
}

impl Search {
    fn new(market: &Market) -> Self {
        let (n, m) = (market.lists.len(), market.prices.len());
        Self {
            distances: vec![f64::INFINITY; m],
            columns: vec![ColumnLabel::default(); m],
            unfilled: (0..m).collect(),
            rows: vec![None; n],
            reached_columns: Vec::new(),
            reached_rows: Vec::new(),
            events: BinaryHeap::new(),
            now: 0.0,
            goal: (0, f64::INFINITY),
            whole_row: vec![0.0; m],
        }
    }

    /// Looks for the nearest column with room, and says whether there is one.
    fn run(&mut self, market: &mut Market, source: usize) -> Result<bool> {
        self.reached_columns.drain(..).for_each(|column| self.distances[column] = f64::INFINITY);
        self.reached_rows.drain(..).for_each(|row| self.rows[row] = None);
        self.events.clear();
        (self.now, self.goal) = (0.0, (0, f64::INFINITY));
        self.reach_row(market, source, None);
        self.follow_events(market)?;
        Ok(self.goal.1.is_finite())
    }

    fn follow_events(&mut self, market: &mut Market) -> Result<()> {
        while let Some(Reverse((bits, event))) = self.events.pop() {
            self.now = f64::from_bits(bits);
            if self.now >= self.goal.1 {
                break;
            }
            match event {
                Event::Column(column) if self.now == self.distances[column as usize] => {
                    let column = column as usize;
                    for place in 0..market.parcels[column].len() {
                        let row = market.parcels[column][place].row;
                        if self.rows[row].is_none() {
                            self.reach_row(market, row, Some((column, place)));
                        }
                    }
                }
                Event::Column(_) => {}
                Event::Floor(row) => {
                    market.scan(&[row as usize]);
                    self.follow_list(market, row as usize, Event::WholeRow(row));
                }
                Event::WholeRow(row) => {
                    crate::checkpoint()?;
                    self.follow_whole_row(market, row as usize);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn reach_row(&mut self, market: &mut Market, row: usize, via: Option<(usize, usize)>) {
        let mut choice = market.lists[row].choose(&market.prices);
        if choice.value > choice.runner_up {
            market.scan(&[row]);
            choice = market.lists[row].choose(&market.prices);
        }
        self.rows[row] = Some(RowLabel { offset: self.now - choice.value, via });
        self.reached_rows.push(row);
        if choice.value.is_finite() {
            self.follow_list(market, row, Event::Floor(row as u32));
        }
    }

    #[inline(always)]
    fn follow_list(&mut self, market: &Market, row: usize, at_floor: Event) {
        let (list, offset) = (&market.lists[row], self.label(row).offset);
        for (&column, &cost) in list.columns.iter().zip(&list.costs) {
            self.relax(market, row, offset, column as usize, cost);
        }
        self.schedule(offset + list.floor, at_floor);
    }

    fn follow_whole_row(&mut self, market: &Market, row: usize) {
        let mut costs = std::mem::take(&mut self.whole_row);
        market.scanner.row(row, &mut costs);
        let offset = self.label(row).offset;
        // Columns with room first: the nearest of them rules out most of the rest.
        self.unfilled.retain(|&column| market.columns.is_open(column));
        for k in 0..self.unfilled.len() {
            self.relax(market, row, offset, self.unfilled[k], costs[self.unfilled[k]]);
        }
        with_isa!(|isa| {
            let (chunks, rest) = costs.as_chunks::<CHUNK>();
            for (k, (costs, prices)) in
                chunks.iter().zip(market.prices.as_chunks::<CHUNK>().0).enumerate()
            {
                let known = isa.wide(self.distances.as_chunks::<CHUNK>().0[k]);
                let distances = isa.splat(offset) + (isa.wide(*costs) + isa.wide(*prices));
                let limit = known.min(isa.splat(min(self.goal.1, f64::MAX)));
                let gains = distances.max(isa.splat(self.now)) - limit;
                for lane in ones(gains.at_most(-f64::from_bits(1))) {
                    self.relax(market, row, offset, k * CHUNK + lane, costs[lane]);
                }
            }
            for (lane, &cost) in rest.iter().enumerate() {
                self.relax(market, row, offset, chunks.len() * CHUNK + lane, cost);
            }
        });
        self.whole_row = costs;
    }

    #[inline(always)]
    fn relax(&mut self, market: &Market, row: usize, offset: f64, column: usize, cost: f64) {
        // Rounding must not take the search back in time.
        let distance = max(offset + (cost + market.prices[column]), self.now);
        if distance < min(self.distances[column], self.goal.1) {
            if self.distances[column] == f64::INFINITY {
                self.reached_columns.push(column);
            }
            self.distances[column] = distance;
            self.columns[column] = ColumnLabel { from_row: row, cost };
            if market.columns.is_open(column) {
                self.goal = (column, distance);
            } else {
                self.schedule(distance, Event::Column(column as u32));
            }
        }
    }

    #[inline(always)]
    fn schedule(&mut self, distance: f64, event: Event) {
        if distance < self.goal.1 {
            let distance = max(distance, self.now);
            self.events.push(Reverse((distance.to_bits(), event)));
        }
    }

    fn label(&self, row: usize) -> RowLabel {
        self.rows[row].expect("the row was reached")
    }

    /// Makes the path to the goal free of slack.
    fn raise_prices(&self, market: &mut Market) {
        for &column in &self.reached_columns {
            market.prices[column] += (self.goal.1 - self.distances[column]).max(0.0);
        }
    }

    /// Moves as much mass along the path as its narrowest parcel allows.
    fn augment(&self, market: &mut Market, source: usize) {
        let via = |column: usize| self.label(self.columns[column].from_row).via;
        let taken = || std::iter::successors(via(self.goal.0), |&(column, _)| via(column));
        let ends = market.rows.open[source].min(market.columns.open[self.goal.0]);
        let mass =
            taken().map(|(column, place)| market.parcels[column][place].mass).fold(ends, f64::min);
        market.rows.open[source] -= mass;
        market.columns.open[self.goal.0] -= mass;
        for (column, place) in taken() {
            let parcels = &mut market.parcels[column];
            parcels[place].mass -= mass;
            if parcels[place].mass == 0.0 {
                parcels.swap_remove(place);
            }
        }
        for column in std::iter::once(self.goal.0).chain(taken().map(|(column, _)| column)) {
            let ColumnLabel { from_row: row, cost } = self.columns[column];
            let parcels = &mut market.parcels[column];
            match parcels.iter_mut().find(|parcel| parcel.row == row) {
                Some(parcel) => parcel.mass += mass,
                None => parcels.push(Parcel { row, mass, cost, bid: 0.0 }),
            }
        }
    }
}
