//! Bertsekas's auction (1988), in its form for transport (Bertsekas and Castañon 1989).
//!
//! A row with mass to place bids for its best column, up to the price at which its second best
//! would be as good, plus ε. A full column sends its lowest bidders away. The auction only has to
//! bring the prices close: shortest paths place the last of the mass and make the result exact.

use std::collections::VecDeque;

use serw_linalg::simd::{max, min};

use super::market::{Market, Parcel};

/// A bid rises by no more than this many ε, so that a huge second-best cost does not become a
/// price and swallow the digits of every other cost.
const LARGEST_RAISE: f64 = 1024.0;

/// A bid counts against the budget by the mass that it moves, but as no less than this share of a
/// row's mean mass.
const LIGHTEST_BID: f64 = 0.05;

impl Market<'_> {
    /// Runs the auction until only crumbs of mass are left to place, and says whether that took
    /// fewer than `bids_a_row` bids a row.
    pub fn bid(&mut self, epsilon: f64, bids_a_row: f64) -> bool {
        let n = self.lists.len();
        let mut queue: VecDeque<usize> = (0..n).filter(|&row| self.rows.is_open(row)).collect();
        let (mut unscanned, batch, mut turn) = (Vec::new(), self.scanner.batch(), queue.len());
        let largest_raise = if epsilon > 0.0 { LARGEST_RAISE * epsilon } else { self.spacing() };
        let mean_mass = self.total_mass / n as f64;
        // An assignment runs to its end. Other weights leave crumbs that would wander for long.
        let crumbs = mean_mass * if self.is_assignment() { 0.5 } else { 2.5 };
        let mut unplaced = self.unplaced();
        let mut budget = bids_a_row * self.total_mass;
        while unplaced > crumbs && budget > 0.0 {
            // Rows wait to be scanned together, but for no longer than one turn of the queue.
            if unscanned.len() >= batch || turn == 0 {
                self.scan(&unscanned);
                unscanned.drain(..).for_each(|row| queue.push_front(row));
                turn = queue.len();
            }
            let Some(row) = queue.pop_front() else { break };
            turn -= 1;
            let list = &self.lists[row];
            let choice = list.choose(&self.prices);
            let (column, cost) = (list.columns[choice.place] as usize, list.costs[choice.place]);
            let mass = min(self.rows.open[row], self.columns.mass[column]);
            budget -= max(mass, LIGHTEST_BID * mean_mass);
            let raise = choice.runner_up - choice.value + epsilon;
            if choice.value == f64::INFINITY {
                // Every pair is forbidden to this row; the shortest paths will report it.
            } else if raise < 0.5 * epsilon {
                unscanned.push(row);
            } else {
                let bid = self.prices[column] + min(raise, largest_raise);
                self.rows.open[row] -= mass;
                if self.rows.is_open(row) {
                    queue.push_front(row);
                    turn += 1;
                }
                unplaced -= min(mass, self.columns.open[column]);
                self.accept(column, Parcel { row, mass, cost, bid }, &mut queue);
            }
        }
        budget > 0.0
    }

    /// Adds `parcel` to `column`, and queues the rows whose lower bids no longer fit.
    #[inline(always)]
    fn accept(&mut self, column: usize, mut parcel: Parcel, queue: &mut VecDeque<usize>) {
        let heap = &mut self.parcels[column];
        let open = &mut self.columns.open[column];
        *open -= parcel.mass;
        // The common case, and the only one in an assignment: one parcel replaces another.
        if let [held] = &mut heap[..]
            && held.mass == -*open
            && held.row != parcel.row
        {
            let held = std::mem::replace(held, parcel);
            (*open, self.prices[column]) = (0.0, parcel.bid);
            return self.rows.give_back(held.row, held.mass, queue);
        }
        // A row that outbid its own parcel would evict itself crumb by crumb. That parcel is
        // usually among the lowest bids, since it has just lost a part.
        match heap.iter().take(8).position(|held| held.row == parcel.row) {
            Some(place) => {
                parcel.mass += heap[place].mass;
                parcel.bid = parcel.bid.max(heap[place].bid);
                heap[place] = parcel;
                sink(heap, place);
            }
            None => push(heap, parcel),
        }
        while *open < 0.0
            && let Some(lowest) = heap.first_mut()
        {
            let evicted = lowest.mass.min(-*open);
            self.rows.give_back(lowest.row, evicted, queue);
            *open += evicted;
            lowest.mass -= evicted;
            if lowest.mass == 0.0 {
                heap.swap_remove(0);
                sink(heap, 0);
            }
        }
        if let Some(lowest) = heap.first()
            && !self.columns.is_open(column)
        {
            self.prices[column] = lowest.bid;
        }
    }
}

impl super::market::Side {
    #[inline(always)]
    fn give_back(&mut self, row: usize, mass: f64, queue: &mut VecDeque<usize>) {
        let queued = self.is_open(row);
        self.open[row] += mass;
        if !queued && self.is_open(row) {
            queue.push_back(row);
        }
    }
}

// std's heap cannot raise an entry in place.
fn push(heap: &mut Vec<Parcel>, parcel: Parcel) {
    let mut place = heap.len();
    heap.push(parcel);
    while place > 0 && heap[(place - 1) / 2].bid > parcel.bid {
        heap.swap(place, (place - 1) / 2);
        place = (place - 1) / 2;
    }
}

fn sink(heap: &mut [Parcel], mut place: usize) {
    loop {
        let children = 2 * place + 1..heap.len().min(2 * place + 3);
        let lowest =
            children.fold(place, |low, k| if heap[k].bid < heap[low].bid { k } else { low });
        if lowest == place {
            return;
        }
        heap.swap(place, lowest);
        place = lowest;
    }
}
