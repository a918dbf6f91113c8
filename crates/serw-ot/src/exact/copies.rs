//! Solving on the distinct points, where many are repeated.

use serw_linalg::Compensated;

use crate::geometry::first_copies;
use crate::order::pair_quantiles;
use crate::{Flow, Plan, Result, Space, Weights};

/// The points of a space that have weight, with equal ones together.
pub(super) struct Copies<'a> {
    space: &'a Space,
    groups: Vec<Vec<usize>>,
}

impl<'a> Copies<'a> {
    pub fn new(space: &'a Space) -> Self {
        let points = space.cloud().expect("a linear problem has points").points();
        let mut groups = vec![Vec::new(); space.len()];
        for (point, first) in first_copies(points).into_iter().enumerate() {
            groups[first].extend((space.weights()[point] > 0.0).then_some(point));
        }
        groups.retain(|group| !group.is_empty());
        Self { space, groups }
    }

    /// The share of the points that is left of them.
    pub fn share(&self) -> f64 {
        self.groups.len() as f64 / self.groups.iter().map(Vec::len).sum::<usize>() as f64
    }

    /// One point of each group, with the weight of all.
    pub fn merged(&self) -> Result<Space> {
        let mass = |group: &Vec<usize>| {
            group.iter().map(|&point| self.space.weights()[point]).sum::<Compensated>().value
        };
        let weights = Weights::new(&self.groups.iter().map(mass).collect::<Vec<f64>>())?;
        self.space
            .select(&self.groups.iter().map(|group| group[0]).collect::<Vec<_>>())?
            .with_weights(weights)
    }

    /// `plan` between the groups of this and of `other`, as a plan between their points.
    pub fn spread(&self, other: &Self, plan: &Plan) -> Plan {
        // Equal weights are counted in whole units, so that an assignment stays one.
        let is_uniform = self.space.weights().is_uniform() && other.space.weights().is_uniform();
        let units = is_uniform.then(|| self.space.len() as f64 * other.space.len() as f64);
        other.spread_sources(&self.spread_sources(plan, units).transposed(), units).transposed()
    }

    /// Shares each group's flows out among its points.
    fn spread_sources(&self, plan: &Plan, units: Option<f64>) -> Plan {
        let counted = |mass: f64| units.map_or(mass, |units| (mass * units).round());
        let (weights, mut flows) = (self.space.weights(), Vec::new());
        for sent in plan.flows().chunk_by(|p, q| p.source == q.source) {
            pair_quantiles(
                self.groups[sent[0].source].iter().map(|&point| (point, counted(weights[point]))),
                sent.iter().map(|flow| (flow.target, counted(flow.mass))),
                |source, target, mass| {
                    flows.push(Flow { source, target, mass: mass / units.unwrap_or(1.0) })
                },
            );
        }
        Plan::new((self.space.len(), plan.shape().1), flows)
    }
}
