//! The columns' prices under pivots, each of which moves a subtree and shifts all its prices.
//!
//! A walk around the tree meets each subtree as one stretch (Henzinger and King 1999). The walk is
//! kept as a ring of pieces of an array, each with a shift of its own. A pivot cuts and joins a few
//! pieces and shifts whole ones, in time near the root of the number of nodes and linear memory.

use super::tree::{MOST_NODES, Pivot, Tree};

const _: () = assert!(8 * MOST_NODES.isqrt() <= u16::MAX as usize / 2, "pieces count in 16 bits");

/// A run of places in [`Tour::steps`].
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    end: u32,
    before: u16,
    after: u16,
}

/// The steps of the walk are numbered: a halt at each column, a halt at each row, and then for each
/// arc the two ways along it, which differ in their last bit.
pub(super) struct Tour {
    steps: Vec<u32>,
    /// Of each step.
    places: Vec<u32>,
    /// At each place.
    piece_at: Vec<u16>,
    pieces: Vec<Piece>,
    /// Of each piece.
    shifts: Vec<f64>,
    /// Of each column, without its piece's shift.
    prices: Vec<f64>,
    /// For each node, the step to it from its parent.
    descents: Vec<u32>,
    /// At this many pieces, laying the walk out afresh costs less than going through them.
    most_pieces: usize,
}

impl Tour {
    pub fn new(tree: &Tree, prices: Vec<f64>) -> Self {
        let upwards = tree.upwards();
        let nodes = upwards.len() + 1;
        let first_descent = nodes.next_multiple_of(2);
        let mut tour = Self {
            steps: Vec::new(),
            places: vec![0; first_descent + 2 * nodes],
            piece_at: vec![0; 3 * nodes - 2],
            pieces: Vec::new(),
            shifts: Vec::new(),
            prices,
            descents: (0..nodes).map(|node| (first_descent + 2 * node) as u32).collect(),
            most_pieces: 8 * nodes.isqrt(),
        };
        let mut lengths = vec![3; nodes];
        upwards.iter().for_each(|&(node, parent)| lengths[parent] += lengths[node]);
        let root = upwards.last().expect("there is a row and a column").1;
        let mut steps = vec![tour.halt(root); tour.piece_at.len()];
        // Where each node's next child starts.
        let mut free = vec![1; nodes];
        for &(node, parent) in upwards.iter().rev() {
            let (start, descent) = (free[parent], tour.descents[node]);
            (free[parent], free[node]) = (start + lengths[node], start + 2);
            (steps[start], steps[start + 1]) = (descent, tour.halt(node));
            steps[start + lengths[node] - 1] = descent ^ 1;
        }
        tour.lay_out(steps);
        tour
    }

    #[inline(always)]
    pub fn price(&self, column: usize) -> f64 {
        self.prices[column] + self.shifts[self.piece_of(column as u32) as usize]
    }

    /// Of all the columns.
    pub fn prices(&self) -> Vec<f64> {
        (0..self.prices.len()).map(|column| self.price(column)).collect()
    }

    /// Moves the subtree that `pivot` cut off to its new place, and adds `shift` to its prices.
    pub fn follow(&mut self, pivot: &Pivot, shift: f64) {
        let (foot, top) = (pivot.stem[0], pivot.stem[pivot.stem.len() - 1]);
        let mut descent = self.descents[top as usize];
        let (down, up) = (self.isolate(descent), self.isolate(descent ^ 1));
        let [inner, outer] = [foot as usize, pivot.anchor].map(|node| self.split(self.halt(node)));
        // The subtree closes into a ring of its own, and so does the rest.
        let (entry, exit) = (self.pieces[down as usize], self.pieces[up as usize]);
        self.join(exit.before, entry.after);
        self.join(entry.before, exit.after);
        let mut piece = inner;
        loop {
            self.shifts[piece as usize] += shift;
            piece = self.pieces[piece as usize].after;
            if piece == inner {
                break;
            }
        }
        // The old arc's two steps serve for the new one.
        let [inner_end, outer_end] = [inner, outer].map(|piece| self.pieces[piece as usize].before);
        for (first, second) in [(outer_end, down), (down, inner), (inner_end, up), (up, outer)] {
            self.join(first, second);
        }
        for &node in pivot.stem {
            descent = std::mem::replace(&mut self.descents[node as usize], descent) ^ 1;
        }
        if self.pieces.len() > self.most_pieces {
            self.merge_pieces();
        }
    }

    fn halt(&self, node: usize) -> u32 {
        ((node + self.prices.len()) % self.descents.len()) as u32
    }

    #[inline(always)]
    fn piece_of(&self, step: u32) -> u16 {
        self.piece_at[self.places[step as usize] as usize]
    }

    fn join(&mut self, first: u16, second: u16) {
        (self.pieces[first as usize].after, self.pieces[second as usize].before) = (second, first);
    }

    /// The piece that starts at `step`, which is cut from a longer one if need be.
    fn split(&mut self, step: u32) -> u16 {
        let (place, old) = (self.places[step as usize], self.piece_of(step));
        let (whole, new) = (self.pieces[old as usize], self.pieces.len() as u16);
        if place == whole.start {
            return old;
        }
        self.pieces[old as usize].end = place;
        self.pieces.push(Piece { start: place, ..whole });
        self.shifts.push(self.shifts[old as usize]);
        self.piece_at[place as usize..whole.end as usize].fill(new);
        self.join(old, new);
        self.join(new, whole.after);
        new
    }

    /// A piece of `step` alone.
    fn isolate(&mut self, step: u32) -> u16 {
        if let Some(&next) = self.steps.get(self.places[step as usize] as usize + 1) {
            self.split(next);
        }
        self.split(step)
    }

    fn merge_pieces(&mut self) {
        self.prices = self.prices();
        let (mut steps, mut piece) = (Vec::with_capacity(self.steps.len()), self.pieces[0]);
        for _ in 0..self.pieces.len() {
            steps.extend_from_slice(&self.steps[piece.start as usize..piece.end as usize]);
            piece = self.pieces[piece.after as usize];
        }
        self.lay_out(steps);
    }

    /// Makes `steps` the walk, in one piece.
    fn lay_out(&mut self, steps: Vec<u32>) {
        steps.iter().zip(0..).for_each(|(&step, place)| self.places[step as usize] = place);
        self.piece_at.fill(0);
        self.pieces = vec![Piece { start: 0, end: steps.len() as u32, before: 0, after: 0 }];
        (self.steps, self.shifts) = (steps, vec![0.0]);
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;
    use serw_linalg::random::stream;

    use super::*;
    use crate::Weights;

    /// With whole costs the sums are exact, so any shift that misses a column shows.
    #[test]
    fn every_arc_of_the_tree_stays_without_slack() {
        for seed in 0..40 {
            let mut rng = stream(seed, 0);
            let (n, m) = (rng.random_range(1..60), rng.random_range(1..60));
            let mut tree = Tree::unlinked((&Weights::uniform(n), &Weights::uniform(m)));
            let mut cost = ndarray::Array2::from_shape_fn((n, m), |_| rng.random_range(0..999));
            let (mut row, mut column) = (0, 0);
            while row < n {
                cost[[row, column]] = 0;
                if tree.link(row, column) { row += 1 } else { column += 1 }
            }
            let (mut tour, mut seen) = (Tour::new(&tree, vec![0.0; m]), vec![0; n + m]);
            for mark in 1..300 {
                let slack = |tree: &Tree, tour: &Tour, (row, column): (usize, usize)| {
                    let value = |column| f64::from(cost[[row, column]]) + tour.price(column);
                    value(column) - value(tree.column_of(row))
                };
                let (row, column) = (rng.random_range(0..n), rng.random_range(0..m));
                let excess = slack(&tree, &tour, (row, column));
                if excess != 0.0 {
                    let apex = tree.apex(row, column, &mut seen, mark);
                    let pivot = tree.pivot(row, column, |node| node == apex);
                    tour.follow(&pivot, if pivot.holds_row { excess } else { -excess });
                }
                for arc in (0..n + m).filter_map(|node| tree.arc(node)) {
                    assert_eq!(slack(&tree, &tour, arc), 0.0, "seed {seed}, pivot {mark}");
                }
            }
        }
    }
}
