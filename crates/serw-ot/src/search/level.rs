//! The ascent from one start, on one level of clusters or on the points.

use ndarray::{Array2, ArrayView2, Zip, s};
use rayon::prelude::*;
use serw_linalg::{par_product, par_product_into, product};

use super::{Score, Side};
use crate::cost::{Cost, STORED_BYTES};
use crate::{ExactSolver, Metric, Plan, PointCloud, Result, Weights};

/// From this many points, the first step takes its prices from clusters.
const CLUSTERED_START: usize = 2000;

/// From this many points, skipping cells beats reading whole rows.
const CELLS_FROM: usize = 257;

/// Two weighted sets of features, ready for repeated linear transport.
pub(crate) struct Level<'a> {
    x: ArrayView2<'a, f64>,
    y: ArrayView2<'a, f64>,
    weights: (&'a Weights, &'a Weights),
    targets: Targets,
}

enum Targets {
    /// In a few dimensions the cost is written as a squared distance, which lets scans skip cells.
    Cloud(Box<PointCloud>),
    Single(Array2<f32>),
}

/// Where an ascent ended.
pub(crate) struct Climb {
    pub coupling: Plan,
    pub value: f64,
    moment: Array2<f64>,
    gradient: Array2<f64>,
    pub steps: usize,
    pub capped: bool,
}

impl<'a> Level<'a> {
    /// Uses the first `rank` features of each side, which should be of order 1.
    pub fn new(x: Side<'a>, y: Side<'a>, rank: usize) -> Self {
        let weights = (x.weights, y.weights);
        let (x, y) = (x.features.slice_move(s![.., ..rank]), y.features.slice_move(s![.., ..rank]));
        let cloud = (rank <= 3 && y.nrows() >= CELLS_FROM)
            .then(|| PointCloud::new(y.to_owned(), Metric::SqEuclidean).ok());
        let targets = match cloud.flatten() {
            Some(cloud) => Targets::Cloud(Box::new(cloud)),
            None => Targets::Single(y.mapv(|value| value as f32)),
        };
        Self { x, y, weights, targets }
    }

    /// The `most` highest distinct ends of the ascents from `moments`, the highest first.
    pub fn climb_all(
        &self,
        score: &impl Score,
        moments: &[Array2<f64>],
        most: usize,
        precision: f64,
        max_steps: usize,
    ) -> Result<Vec<Climb>> {
        let climb = |moment: &Array2<f64>| self.climb(score, moment.view(), precision, max_steps);
        let mut climbs =
            moments.par_iter().with_max_len(1).map(climb).collect::<Result<Vec<_>>>()?;
        climbs.sort_by(|p, q| q.value.total_cmp(&p.value));
        let mut distinct: Vec<Climb> = Vec::new();
        for climb in climbs {
            // How far apart two ends are, in the units of the objective.
            let apart = |other: &Climb| {
                let moments = Zip::from(&climb.moment).and(&other.moment);
                let pairs = moments.and(&climb.gradient).and(&other.gradient);
                pairs.fold(0.0, |sum, m, n, g, h| sum + (m - n) * (g - h)).abs()
            };
            let near = 5e-3 * (score.ceiling() - climb.value);
            if distinct.len() < most && distinct.iter().all(|other| apart(other) > near) {
                distinct.push(climb);
            }
        }
        Ok(distinct)
    }

    /// Puts the ascent from `start` first among `climbs` if it ends higher than they do.
    pub fn challenge(
        &self,
        score: &impl Score,
        climbs: &mut Vec<Climb>,
        start: Option<Plan>,
        precision: f64,
        max_steps: usize,
    ) -> Result<()> {
        if let Some(start) = start {
            let climb =
                self.climb(score, start.cross_moment(self.x, self.y).view(), precision, max_steps)?;
            if climb.value > climbs[0].value {
                climbs.insert(0, climb);
            }
        }
        Ok(())
    }

    /// Steps from `moment` until a step gains less than `precision` times the objective.
    fn climb(
        &self,
        score: &impl Score,
        moment: ArrayView2<f64>,
        precision: f64,
        max_steps: usize,
    ) -> Result<Climb> {
        let (mut solver, mut buffer) = (ExactSolver::default(), Array2::zeros((0, 0)));
        let objective = |value: f64| (score.ceiling() - value).max(1e-9 * score.ceiling());
        let (mut value, mut gradient) = score.linearise(moment)?;
        // The tangent at the last moment is `intercept + ⟨gradient, M⟩`.
        let mut intercept = value - overlap(gradient.view(), moment);
        // Early steps move far, so they need only a rough plan.
        let mut tolerance = precision
            * 15.0
            * if value < score.ceiling() { objective(value) } else { score.ceiling() };
        let mut best: Option<Climb> = None;
        for steps in 1..=max_steps {
            crate::checkpoint()?;
            let coupling = self.transport(&mut solver, &mut buffer, gradient.view(), tolerance)?;
            let moment = coupling.cross_moment(self.x, self.y);
            let on_tangent = intercept + overlap(gradient.view(), moment.view());
            (value, gradient) = score.linearise(moment.view())?;
            intercept = value - overlap(gradient.view(), moment.view());
            // The plan was the best for the tangent, so the next step can only gain through the
            // score's curvature. That is known now, which saves a step that would gain nothing.
            let mut bend = (value - on_tangent).abs();
            if best.as_ref().is_none_or(|best| value > best.value) {
                best = Some(Climb {
                    coupling,
                    value,
                    moment,
                    gradient: gradient.clone(),
                    steps,
                    capped: true,
                });
            } else {
                bend = 0.0;
            }
            let small = precision * objective(value);
            // An auction lands far nearer the optimum than its tolerance guarantees.
            let tight = small * 10.0;
            if bend <= small * 0.5 && tolerance <= 2.0 * tight {
                return Ok(Climb { steps, capped: false, ..best.expect("the first step is kept") });
            }
            tolerance = (bend * 4.0).max(tight);
        }
        Ok(Climb { steps: max_steps, ..best.expect("there is at least one step") })
    }

    /// The coupling that maximises `⟨gradient, Xᵀ π Y⟩`, to within `tolerance`.
    pub fn best_response(&self, gradient: ArrayView2<f64>, tolerance: f64) -> Result<Plan> {
        self.transport(&mut ExactSolver::default(), &mut Array2::zeros((0, 0)), gradient, tolerance)
    }

    /// Prices from clusters, for the cost `−moved · Yᵀ`.
    fn coarse_prices(&self, moved: ArrayView2<f64>) -> Result<Vec<f64>> {
        let y =
            PointCloud::new(self.y.slice(s![.., ..moved.ncols()]).to_owned(), Metric::SqEuclidean)?;
        let prices = crate::exact::coarse_prices(moved, &y, self.weights)?;
        Ok(y.points()
            .outer_iter()
            .zip(prices)
            .map(|(y, price)| price.midpoint(y.dot(&y)))
            .collect())
    }

    fn transport(
        &self,
        solver: &mut ExactSolver,
        buffer: &mut Array2<f32>,
        gradient: ArrayView2<f64>,
        tolerance: f64,
    ) -> Result<Plan> {
        let used = gradient.nrows().min(self.x.ncols());
        let (x, gradient) = (self.x.slice(s![.., ..used]), gradient.slice(s![..used, ..used]));
        match &self.targets {
            Targets::Cloud(cloud) => {
                let mut moved = Array2::zeros(self.x.dim());
                moved.slice_mut(s![.., ..used]).assign(&product(x, gradient));
                solver.step(Cost::Points(moved.view(), cloud), self.weights, 2.0 * tolerance)
            }
            Targets::Single(y) => {
                let moved = par_product(x, gradient);
                if y.nrows() >= CLUSTERED_START {
                    solver.suggest(self.weights, || self.coarse_prices(moved.view()))?;
                }
                let (moved, y) = (moved.mapv(|value| value as f32), y.slice(s![.., ..used]));
                let shape = (moved.nrows(), y.nrows());
                if shape.0 * shape.1 > STORED_BYTES / size_of::<f32>() {
                    return solver.step(Cost::Affinity(moved.view(), y), self.weights, tolerance);
                }
                if buffer.dim() != shape {
                    *buffer = Array2::zeros(shape);
                }
                par_product_into(buffer.view_mut(), false, -1.0, moved.view(), y.t());
                solver.step(Cost::Single(buffer.view()), self.weights, tolerance)
            }
        }
    }
}

/// `⟨p, q⟩`, where the smaller matrix stands for the larger one's leading block.
fn overlap(p: ArrayView2<f64>, q: ArrayView2<f64>) -> f64 {
    let size = p.nrows().min(q.nrows());
    Zip::from(p.slice(s![..size, ..size]))
        .and(q.slice(s![..size, ..size]))
        .fold(0.0, |sum, p, q| sum + p * q)
}
