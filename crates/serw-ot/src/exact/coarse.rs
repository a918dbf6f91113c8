//! First prices from clusters of the points (Mérigot 2011).
//!
//! In a few dimensions, prices must vary across the data by far more than between neighbours, and
//! an auction takes many phases to build that slope. Clusters of equal mass find it cheaply.

use ndarray::{Array2, ArrayView2};

use super::market::Market;
use super::scaling::Accuracy;
use crate::cost::Cost;
use crate::geometry::Hierarchy;
use crate::{PointCloud, Result, Weights};

/// The size of the largest coarse problem for this many targets.
pub(super) fn finest_level(targets: usize) -> usize {
    1 << (targets as f64 / 3.0).log2() as usize
}

/// Prices for the targets `y` that are right on the scale of a few points.
pub(crate) fn coarse_prices(
    x: ArrayView2<f64>,
    y: &PointCloud,
    (a, b): (&Weights, &Weights),
) -> Result<Vec<f64>> {
    let finest = finest_level(b.len());
    let (sources, targets) =
        rayon::join(|| Hierarchy::new(x, a, finest), || Hierarchy::new(y.points(), b, finest));
    let sizes =
        std::iter::successors(Some(finest), |size| Some(size / 4).filter(|&size| size >= 32));
    // The last level's sources, and the value of each.
    let mut solved: Option<(Array2<f64>, Vec<f64>)> = None;
    for size in sizes.collect::<Vec<_>>().into_iter().rev() {
        let centres = sources.centroids(size, x.ncols());
        // A centre of directions can be 0, which has no cosine distance.
        let Ok(cloud) = PointCloud::new(targets.centroids(size, x.ncols()), y.metric()) else {
            continue;
        };
        let (weights, prices) = (Weights::uniform(size), extend(solved.take(), &cloud));
        let mut market =
            Market::new(Cost::Points(centres.view(), &cloud), (&weights, &weights), prices, None);
        market.settle(Accuracy::Spacing, None)?;
        let levels = market.levels();
        drop(market);
        solved = Some((centres, levels));
    }
    Ok(extend(solved, y))
}

/// The prices that the solved sources imply for `targets`.
fn extend(solved: Option<(Array2<f64>, Vec<f64>)>, targets: &PointCloud) -> Vec<f64> {
    match solved {
        Some((sources, levels)) => {
            let rows: Vec<usize> = (0..levels.len()).collect();
            super::from_zero(Cost::Points(sources.view(), targets).lowest_prices(&rows, &levels))
        }
        None => vec![0.0; targets.points().nrows()],
    }
}
