//! The form in which the solvers want a problem: no zero weights, and the longer side first.

use crate::{Plan, Result, Space, Weights};

/// The points of positive weight on each side, and whether the sides are exchanged.
#[derive(Debug)]
pub(crate) struct Support {
    shape: (usize, usize),
    /// Kept points of X and of Y.
    pub kept: (Vec<usize>, Vec<usize>),
    /// The auction is fastest when many light rows bid for few heavy columns.
    pub swapped: bool,
}

impl Support {
    pub fn new(a: &Weights, b: &Weights) -> Self {
        let kept = (a.support(), b.support());
        Self { shape: (a.len(), b.len()), swapped: kept.0.len() < kept.1.len(), kept }
    }

    /// Whether the problem is in the solvers' form as it stands.
    pub fn is_identity(&self) -> bool {
        !self.swapped && (self.kept.0.len(), self.kept.1.len()) == self.shape
    }

    /// Puts something of X and something of Y in the solvers' order, or back again.
    pub fn order<T>(&self, x: T, y: T) -> (T, T) {
        if self.swapped { (y, x) } else { (x, y) }
    }

    pub fn weights(&self, a: &Weights, b: &Weights) -> Result<(Weights, Weights)> {
        Ok(self.order(a.select(&self.kept.0)?, b.select(&self.kept.1)?))
    }

    pub fn spaces(&self, x: &Space, y: &Space) -> Result<(Space, Space)> {
        Ok(self.order(restricted(x, &self.kept.0)?, restricted(y, &self.kept.1)?))
    }

    /// A solver's coupling in terms of the original points.
    pub fn restore(&self, coupling: &Plan) -> Plan {
        coupling.relabelled(self.shape, |row, column| {
            let (i, j) = self.order(row, column);
            (self.kept.0[i], self.kept.1[j])
        })
    }
}

/// `space` on its points `kept`, which ascend. If that is all of them, nothing is copied.
pub(crate) fn restricted(space: &Space, kept: &[usize]) -> Result<Space> {
    if kept.len() == space.len() { Ok(space.clone()) } else { space.select(kept) }
}
