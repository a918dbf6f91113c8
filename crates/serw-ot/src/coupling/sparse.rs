//! Couplings with few positive entries, as exact solvers return them.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::order::{ascending, pair_quantiles};

/// Mass moved from one source point to one target point.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Flow {
    /// The row of X, counted from 0.
    pub source: usize,
    /// The row of Y, counted from 0.
    pub target: usize,
    /// A positive share of the total mass.
    pub mass: f64,
}

/// A sparse coupling, stored by its positive entries in row-major order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    shape: (usize, usize),
    flows: Vec<Flow>,
}

impl Plan {
    /// Sums flows between the same points and drops those with no mass.
    pub(crate) fn new(shape: (usize, usize), mut flows: Vec<Flow>) -> Self {
        if !flows.is_sorted_by_key(|flow| (flow.source, flow.target)) {
            let by_target = grouped(&flows, shape.1, |flow| flow.target);
            flows = grouped(&by_target, shape.0, |flow| flow.source);
        }
        flows.dedup_by(|later, first| {
            let same = (later.source, later.target) == (first.source, first.target);
            first.mass += if same { later.mass } else { 0.0 };
            same
        });
        flows.retain(|flow| flow.mass > 0.0);
        Self { shape, flows }
    }

    /// The uniform coupling that sends each source to its entry of `targets`.
    pub(crate) fn assignment(targets: &[usize]) -> Self {
        let (len, mass) = (targets.len(), 1.0 / targets.len() as f64);
        let flows =
            targets.iter().enumerate().map(|(source, &target)| Flow { source, target, mass });
        Self { shape: (len, len), flows: flows.collect() }
    }

    /// The coupling that pairs equal quantiles of two weighted lists: the optimal one on a line.
    pub(crate) fn quantile(x: &[f64], a: &[f64], y: &[f64], b: &[f64]) -> Self {
        Self::in_order(&ascending(x), a, &ascending(y), b)
    }

    /// [`Plan::quantile`], from each list's indices in ascending order.
    pub(crate) fn in_order(x: &[usize], a: &[f64], y: &[usize], b: &[f64]) -> Self {
        let mut flows = Vec::with_capacity(a.len() + b.len());
        pair_quantiles(
            x.iter().map(|&i| (i, a[i])),
            y.iter().map(|&j| (j, b[j])),
            |source, target, mass| flows.push(Flow { source, target, mass }),
        );
        Self::new((a.len(), b.len()), flows)
    }

    /// The sizes of X and Y.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The positive entries, by source and then by target.
    pub fn flows(&self) -> &[Flow] {
        &self.flows
    }

    /// `Σ π_ij cost(i, j)`.
    pub fn total(&self, cost: impl Fn(usize, usize) -> f64) -> f64 {
        self.flows().iter().map(|flow| flow.mass * cost(flow.source, flow.target)).sum()
    }

    /// `π · rows`, for one row a target.
    pub fn apply<T: serw_linalg::Real>(&self, rows: ArrayView2<T>) -> Array2<T> {
        let mut out = Array2::zeros((self.shape.0, rows.ncols()));
        for flow in self.flows() {
            out.row_mut(flow.source).scaled_add(T::nearest(flow.mass), &rows.row(flow.target));
        }
        out
    }

    /// `xᵀ π y`: the cross-covariance, if both are centred.
    pub fn cross_moment<T: serw_linalg::Real>(
        &self,
        x: ArrayView2<T>,
        y: ArrayView2<T>,
    ) -> Array2<T> {
        serw_linalg::product(x.t(), self.apply(y).view())
    }

    /// The same plan from Y to X.
    pub fn transposed(&self) -> Self {
        self.relabelled((self.shape.1, self.shape.0), |source, target| (target, source))
    }

    /// The same masses between renamed points.
    pub(crate) fn relabelled(
        &self,
        shape: (usize, usize),
        rename: impl Fn(usize, usize) -> (usize, usize),
    ) -> Self {
        let flows = self.flows().iter().map(|flow| {
            let (source, target) = rename(flow.source, flow.target);
            Flow { source, target, mass: flow.mass }
        });
        Self::new(shape, flows.collect())
    }

    /// The entries of `self − earlier` that are not 0, by target.
    pub(crate) fn changes_from(&self, earlier: &Self) -> Vec<Flow> {
        let cell = |flow: &Flow| (flow.source, flow.target);
        let undone = |flow: &Flow| Flow { mass: -flow.mass, ..*flow };
        let (mut changes, mut earlier) =
            (Vec::with_capacity(2 * self.flows.len()), earlier.flows.iter().peekable());
        for flow in &self.flows {
            while let Some(gone) = earlier.next_if(|old| cell(old) < cell(flow)) {
                changes.push(undone(gone));
            }
            let before = earlier.next_if(|old| cell(old) == cell(flow)).map_or(0.0, |old| old.mass);
            if flow.mass != before {
                changes.push(Flow { mass: flow.mass - before, ..*flow });
            }
        }
        changes.extend(earlier.map(undone));
        grouped(&changes, self.shape.1, |flow| flow.target)
    }

    /// `(1 − share) · self + share · other`.
    pub(crate) fn blend(&self, other: &Self, share: f64) -> Self {
        let scaled = |factor: f64| move |flow: &Flow| Flow { mass: flow.mass * factor, ..*flow };
        let kept = self.flows().iter().map(scaled(1.0 - share));
        Self::new(self.shape, kept.chain(other.flows().iter().map(scaled(share))).collect())
    }
}

/// A stable counting sort by `key`, which is below `keys`.
fn grouped(flows: &[Flow], keys: usize, key: impl Fn(&Flow) -> usize) -> Vec<Flow> {
    let mut places = vec![0; keys + 1];
    flows.iter().for_each(|flow| places[key(flow) + 1] += 1);
    (0..keys).for_each(|k| places[k + 1] += places[k]);
    let mut sorted = flows.to_vec();
    for flow in flows {
        sorted[places[key(flow)]] = *flow;
        places[key(flow)] += 1;
    }
    sorted
}
