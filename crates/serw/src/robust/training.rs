//! Algorithm 1: on each mini-batch solve for (π, r), then take one Adam step.

use ndarray::{Array2, ArrayView2, Axis};
use rand::Rng as _;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use serw_embed::Embedding;
use serw_linalg::random::{self, Rng};
use serw_linalg::{nearest_orthogonal, product, symmetrise};
use serw_ot::{Plan, Procrustes, Result, Weights, require};

use super::loss::{Batch, Pass, Penalty};
use super::network::{Adam, Network};
use super::{Embedded, Fit};

/// Steps between two updates of the rotation from all points.
const REFIT_PERIOD: usize = 25;

/// How the networks are trained. The budget is in steps, so large inputs cost no more.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Training {
    /// Adam steps.
    pub steps: usize,
    /// Points of each side in a mini-batch.
    pub batch_size: usize,
    /// Adam's step size.
    pub learning_rate: f64,
    /// The form of the distortion penalty.
    pub penalty: Penalty,
    /// Its weight. By default 10 for the symmetric penalty, against `J` over the spaces' mean
    /// squared distance, and 1 for the literal one, against `J / 2`.
    pub penalty_weight: Option<f64>,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            steps: 200,
            batch_size: 250,
            learning_rate: 1e-3,
            penalty: Penalty::Symmetric,
            penalty_weight: None,
        }
    }
}

impl Training {
    /// Refuses settings that cannot be trained with.
    pub fn check(&self) -> Result<()> {
        require!(self.steps <= 1_000_000, "training may take at most 1000000 steps");
        require!((2..=4096).contains(&self.batch_size), "the batch size must be from 2 to 4096");
        require!(
            self.learning_rate > 0.0 && self.learning_rate <= 1.0,
            "the learning rate must be above 0 and at most 1"
        );
        require!(
            (0.0..=1e12).contains(&self.weight()),
            "the penalty's weight must be from 0 to 1e12"
        );
        Ok(())
    }

    /// The penalty's weight, as given or by default.
    pub fn weight(&self) -> f64 {
        self.penalty_weight.unwrap_or(match self.penalty {
            Penalty::Symmetric => 10.0,
            Penalty::Literal => 1.0,
        })
    }
}

#[derive(Clone, Copy)]
pub(super) enum Rotation<'a> {
    /// Solved on each batch, as SERW does.
    Free,
    /// The same throughout, as in ERW.
    Held(ArrayView2<'a, f64>),
}

/// Trains both networks. Also returns the rotation that suits them under `fixed`'s coupling.
pub(super) fn train(
    fixed: &Fit,
    rotation: Rotation,
    training: &Training,
    seed: u64,
) -> Result<(Embedded, Embedded, Array2<f64>)> {
    training.check()?;
    let plan = fixed.solution.plan().expect("a fit's coupling is sparse");
    let (x, y) = (fixed.shared.x.base(), fixed.shared.y.base());
    let transport_weight = match training.penalty {
        Penalty::Literal => 0.5,
        Penalty::Symmetric => {
            let scale =
                x.space().mean_squared_distance().midpoint(y.space().mean_squared_distance());
            if scale > 0.0 { scale.recip() } else { 0.0 }
        }
    };
    let weights = (transport_weight, training.weight());
    let (mut x, mut y) = (
        Learner::new(x, training, random::stream(seed, 1 << 32)),
        Learner::new(y, training, random::stream(seed, 2 << 32)),
    );

    // A batch fits its rotation to its own noise, wholly so when d exceeds its size. So each batch
    // starts from the rotation of all points, not from that of the batch before.
    let mut overall = match rotation {
        Rotation::Free => fixed.shared.rotation.clone(),
        Rotation::Held(held) => held.to_owned(),
    };
    let is_free = matches!(rotation, Rotation::Free);
    let mut batches = (x.next_batch()?, y.next_batch()?);
    for step in 0..training.steps {
        serw_ot::checkpoint()?;
        if is_free && step > 0 && step % REFIT_PERIOD == 0 {
            overall = best_rotation(plan, x.embedded().coordinates(), y.embedded().coordinates())?;
        }
        let (x_batch, y_batch) = batches;
        let (x_pass, y_pass) = rayon::join(|| x.pass(x_batch), || y.pass(y_batch));
        let (phi, psi) = (x_pass.points.view(), y_pass.points.view());
        let couple = || -> Result<_> {
            let coupling = Procrustes::new(phi, x_pass.weights(), psi, y_pass.weights())?
                .rough_coupling(overall.view())?;
            let r = if is_free { best_rotation(&coupling, phi, psi)? } else { overall.clone() };
            Ok((coupling, r))
        };
        // That takes one thread, so another draws the next batches meanwhile.
        let (coupled, drawn) = rayon::join(couple, || (x.next_batch(), y.next_batch()));
        let (coupling, r) = coupled?;
        batches = (drawn.0?, drawn.1?);
        let (x_done, y_done) = rayon::join(
            || x.learn(&x_pass, product(coupling.apply(psi).view(), r.t()), weights),
            || {
                y.learn(
                    &y_pass,
                    product(coupling.transposed().apply(phi).view(), r.view()),
                    weights,
                )
            },
        );
        x_done.and(y_done)?;
    }
    let (x, y) = (x.embedded(), y.embedded());
    let rotation = best_rotation(plan, x.coordinates(), y.coordinates())?;
    Ok((x, y, rotation))
}

/// The orthogonal `r` that minimises `J` for this coupling.
pub(super) fn best_rotation(
    plan: &Plan,
    x: ArrayView2<f64>,
    y: ArrayView2<f64>,
) -> Result<Array2<f64>> {
    Ok(nearest_orthogonal(plan.cross_moment(x, y).view())?.0)
}

/// One side's network in training.
struct Learner<'a> {
    base: &'a Embedding,
    training: &'a Training,
    network: Network,
    adam: Adam,
    rng: Rng,
    /// The points of positive weight.
    support: Vec<usize>,
    is_uniform: bool,
}

impl<'a> Learner<'a> {
    fn new(base: &'a Embedding, training: &'a Training, mut rng: Rng) -> Self {
        let network = Network::new(base.dim(), &mut rng);
        let weights = base.space().weights();
        let support = weights.support();
        let is_uniform = support.iter().all(|&i| weights[i] == weights[support[0]]);
        Self {
            base,
            training,
            adam: Adam::new(&network, training.learning_rate),
            network,
            rng,
            support,
            is_uniform,
        }
    }

    fn embedded(&self) -> Embedded {
        Embedded::trained(
            self.base,
            self.network.clone(),
            self.training.penalty == Penalty::Symmetric,
        )
    }

    fn next_batch(&mut self) -> Result<Batch> {
        let (points, weights) = self.draw()?;
        let space = self.base.space();
        let mut distances = space.distances_among(&points)?;
        if !space.is_symmetric() {
            symmetrise(distances.view_mut(), &|lower, upper| (lower + upper) / 2.0);
        }
        Ok(Batch { input: self.base.coordinates().select(Axis(0), &points), weights, distances })
    }

    fn pass(&self, batch: Batch) -> Pass {
        Pass::new(&self.network, batch, self.training.penalty)
    }

    /// All points if they fit in a batch, else a sample in which each appears as often as its
    /// weight says, to within one (systematic sampling, Madow 1949).
    fn draw(&mut self) -> Result<(Vec<usize>, Weights)> {
        let (size, weights) = (self.training.batch_size, self.base.space().weights());
        if self.support.len() <= size {
            return Ok((self.support.clone(), weights.select(&self.support)?));
        }
        if self.is_uniform {
            let mut points = self.support.partial_shuffle(&mut self.rng, size).0.to_vec();
            // In order, so that their distances are read from memory in order.
            points.sort_unstable();
            return Ok((points, Weights::uniform(size)));
        }
        self.support.shuffle(&mut self.rng);
        let mut reach = self.rng.random::<f64>();
        let mut points = Vec::with_capacity(size + 1);
        for &i in &self.support {
            reach += weights[i] * size as f64;
            points.resize(reach as usize, i);
        }
        let weights = Weights::uniform(points.len());
        Ok((points, weights))
    }

    fn learn(&mut self, pass: &Pass, pull: Array2<f64>, weights: (f64, f64)) -> Result<()> {
        let (_, gradients) = pass.gradient(&self.network, pull.view(), weights)?;
        self.adam.step(&mut self.network, &gradients);
        Ok(())
    }
}
