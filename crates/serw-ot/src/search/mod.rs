//! The search shared by GW and Procrustes transport.
//!
//! Both maximise a function `f` of the cross-moment `M = Xᵀ π Y` of two sets of features. A step
//! solves linear transport at the cost `−X ∇f(M) Yᵀ`. As `M` does not depend on the number of
//! points, it carries a solution from clusters to finer clusters and at last to the points: many
//! starts race on a few clusters, and fewer go on at each finer level.

pub(crate) mod isometry;
mod landmarks;
mod level;
mod refinement;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::geometry::Hierarchy;
use crate::{Result, Weights, require};
pub(crate) use level::{Climb, Level};

/// The growth of the number of clusters from one level to the next.
const REFINEMENT: usize = 4;

/// An ascent on clusters only has to find its basin.
const PRECISION: f64 = 1e-3;
const MOST_STEPS: usize = 30;

/// Settings of the search for a non-convex minimum.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// How many starts race. `None` chooses by the size of the problem.
    pub starts: Option<usize>,
    /// A cap on the steps from one start on the full problem.
    pub max_iterations: Option<usize>,
    /// Seeds the random starts.
    pub seed: u64,
}

impl Search {
    const MOST_STARTS: usize = 100_000;

    /// Refuses settings under which nothing could be solved.
    pub fn check(&self) -> Result<()> {
        require!(
            (1..=Self::MOST_STARTS).contains(&self.starts.unwrap_or(1)),
            "the number of starts must be between 1 and {}",
            Self::MOST_STARTS
        );
        require!(self.max_iterations != Some(0), "the cap on iterations must be at least 1");
        Ok(())
    }

    pub(crate) fn starts_for(&self, points: usize) -> usize {
        self.starts.unwrap_or((points / 8).clamp(16, 128))
    }

    pub(crate) fn step_cap(&self) -> usize {
        self.max_iterations.unwrap_or(usize::MAX)
    }
}

/// The function of the cross-moment that is maximised.
pub(crate) trait Score: Sync {
    /// The value and the gradient at `moment`, which may cover only the leading features.
    fn linearise(&self, moment: ArrayView2<f64>) -> Result<(f64, Array2<f64>)>;

    /// The value of a perfect match. Precision is relative to the distance from it.
    fn ceiling(&self) -> f64;
}

/// One side of the problem: centred features, the most important first.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub features: ArrayView2<'a, f64>,
    pub weights: &'a Weights,
}

/// The levels of clusters, through which starts race to the points.
pub(crate) struct Race<'a, S> {
    score: &'a S,
    /// The number of clusters on each level. With few points there is none.
    sizes: Vec<usize>,
    hierarchies: Option<(Hierarchy<'a>, Hierarchy<'a>)>,
    features: usize,
    /// At least this many starts may reach the finest level.
    pub contenders: usize,
    /// A start that enters at the finest level.
    pub latecomer: Option<Array2<f64>>,
}

impl<'a, S: Score> Race<'a, S> {
    pub fn new(score: &'a S, (x, y): (Side<'a>, Side<'a>)) -> Self {
        // With few features, matches are so close that the grain of 32 clusters would hide the best.
        let coarsest = if x.features.ncols() <= 3 { 128 } else { 32 };
        let points = x.weights.len().max(y.weights.len());
        let sizes = std::iter::successors(Some(coarsest), |size| Some(size * REFINEMENT));
        let sizes: Vec<usize> = sizes.take_while(|size| size * 2 <= points).collect();
        let hierarchies = sizes.last().map(|&finest| {
            rayon::join(
                || Hierarchy::new(x.features, x.weights, finest),
                || Hierarchy::new(y.features, y.weights, finest),
            )
        });
        Self {
            score,
            sizes,
            hierarchies,
            features: x.features.ncols(),
            contenders: 0,
            latecomer: None,
        }
    }

    /// Takes the starts at `moments` through every level, and returns the moments from which to
    /// start on the points themselves, the most promising first. Without levels, that is all.
    pub fn run(&self, mut moments: Vec<Array2<f64>>, finalists: usize) -> Result<Vec<Array2<f64>>> {
        let Some((&finest, earlier)) = self.sizes.split_last() else { return Ok(moments) };
        for &size in earlier {
            let kept = (moments.len() / 8).max(2 * finalists).max(self.contenders);
            moments = self.heat(size, &moments, kept)?;
        }
        moments.extend(self.latecomer.clone());
        self.heat(finest, &moments, finalists)
    }

    /// The best `kept` ends on `size` clusters, or fewer.
    fn heat(&self, size: usize, moments: &[Array2<f64>], kept: usize) -> Result<Vec<Array2<f64>>> {
        let (x, y) = self.hierarchies.as_ref().expect("there is a level");
        // A few clusters would overfit many features.
        let [rank, next_rank] = [size, size * REFINEMENT].map(|size| self.features.min(size / 4));
        let clusters = (x.centroids(size, next_rank), y.centroids(size, next_rank));
        let weights = Weights::uniform(size);
        let side = |centroids| Side { features: Array2::view(centroids), weights: &weights };
        let level = Level::new(side(&clusters.0), side(&clusters.1), rank);
        let climbs = level.climb_all(self.score, moments, kept, PRECISION, MOST_STEPS)?;
        // The finer the clusters, the less a start that is behind can still catch up.
        let best = climbs[0].value;
        let reach = (self.score.ceiling() - best).abs() * 16.0 / size as f64;
        let close = climbs.iter().filter(|climb| best - climb.value <= reach);
        Ok(close
            .map(|climb| climb.coupling.cross_moment(clusters.0.view(), clusters.1.view()))
            .collect())
    }
}

/// How many starts are worth following on the points themselves.
pub(crate) fn finalists(starts: usize, points: usize) -> usize {
    let affordable = (starts * 12 / points).max(if (200..=4096).contains(&points) { 2 } else { 1 });
    affordable.min(starts)
}
