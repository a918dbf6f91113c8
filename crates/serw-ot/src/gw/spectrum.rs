//! A space's distances as a few features, on which GW is a function of a small matrix.
//!
//! Write `d(i, k) = μ + e_i + e_k + Σ_a s_a u_ia u_ka`, with `e` and each `u` centred and signs
//! `s`. For features `[e, u]` and their cross-moment `M`, the objective is a constant less
//! `2 (2 M₀₀ + Σ s_a s_b M_ab²)`. Leaving out small `u` costs only the product of two small terms.

use ndarray::{Array1, Array2, ArrayView2, Axis, concatenate, s};
use rand::Rng as _;
use serw_linalg::random::{self, StandardNormal};
use serw_linalg::{orthonormal_columns, product, symmetric_eigen};

use crate::search::isometry::Radii;
use crate::search::{Score, Side};
use crate::{GwSpace, Plan, Result, Space, Weights};

/// The leading terms of a symmetric space, rescaled to a mean squared distance of 1. The best
/// coupling does not depend on the scale of either space.
#[derive(Debug)]
pub(super) struct Spectrum {
    features: Array2<f64>,
    pub signs: Array1<f64>,
    /// The standard deviation of each feature.
    spreads: Array1<f64>,
    weights: Weights,
    /// μ, the mean distance.
    mean: f64,
    /// The mean square of what the features leave out.
    residual: f64,
    /// Whether the features leave out much of the space, as of a graph, or it has directions.
    pub is_rough: bool,
}

impl Spectrum {
    pub fn new(side: &GwSpace, rank: usize) -> Result<Self> {
        if !side.is_directed {
            return Self::of_symmetric(&side.space, &side.radii, rank);
        }
        // The features describe the symmetric part; the last descent sees the rest.
        let d = side.space.stored_distances().expect("only a matrix has directions");
        let symmetric = Space::from_distances((d + &d.t()) / 2.0)?;
        let symmetric = symmetric.with_weights(side.space.weights().clone())?;
        Ok(Self { is_rough: true, ..Self::of_symmetric(&symmetric, &side.radii, rank)? })
    }

    /// Nyström's method on the span of the distances to landmarks, in one pass over the space.
    fn of_symmetric(space: &Space, radii: &Radii, rank: usize) -> Result<Self> {
        let (scale, outermost) = (radii.squared_scale.sqrt(), radii.outermost());
        let weights = space.weights();
        let roots = weights.view().mapv(f64::sqrt);
        let width = space.len().min(rank + rank / 2);
        // With the constant first, the other basis vectors are centred.
        let mut span = Array2::ones((space.len(), width));
        for (column, (_, distances)) in (1..width).zip(space.landmarks(outermost)) {
            span.column_mut(column).assign(&(Array1::from(distances) / scale));
        }
        let roots = roots.insert_axis(Axis(1));
        let mut probes = orthonormal_columns((span * &roots).view()) * &roots;
        probes.column_mut(0).assign(&weights.view());

        let single = probes.mapv(|value| value as f32);
        let blocks = space.map_row_blocks(|_, distances| {
            let inverse = scale.recip();
            product(distances.mapv(|d| (d * inverse) as f32).view(), single.view()).mapv(f64::from)
        });
        let blocks: Vec<_> = blocks.iter().map(Array2::view).collect();
        let mut images = concatenate(Axis(0), &blocks).expect("equal widths");
        let means = weights.mean(images.view());
        images -= &means;

        let mut features = Array2::zeros((space.len(), rank));
        let mut signs = Array1::zeros(rank);
        features.column_mut(0).assign(&images.column(0));
        let mut explained = means[0].powi(2) + 2.0 * images.column(0).pow2().dot(&weights.view());
        if width > 1 {
            let (probes, images) = (probes.slice(s![.., 1..]), images.slice(s![.., 1..]));
            let eigen = symmetric_eigen(product(probes.t(), images).view())?;
            let vectors = product(images, eigen.vectors.view());
            let norms = weights.view().dot(&vectors.pow2()).sqrt();
            let order = crate::order::ascending(&eigen.values.mapv(|value| -value.abs()).to_vec());
            for (column, &k) in (1..rank).zip(&order) {
                // The bound by the norm keeps an indefinite space from dividing by almost nothing.
                let value = eigen.values[k].abs().max(norms[k] / 2.0).max(1e-6);
                features.column_mut(column).assign(&(&vectors.column(k) / value.sqrt()));
                signs[column] = eigen.values[k].signum();
                explained += (norms[k].powi(2) / value).powi(2);
            }
        }
        let residual = (1.0 - explained).abs();
        // A point's distance to itself is alike for every coupling, or nearly.
        let on_diagonal = features.outer_iter().enumerate().map(|(i, own)| {
            let modelled = means[0] + 2.0 * own[0] + own.pow2().dot(&signs);
            (weights[i] * (space.distance(i, i) / scale - modelled)).powi(2)
        });
        let is_rough = residual - on_diagonal.sum::<f64>() > 0.1 * (1.0 - means[0].powi(2));
        let spreads = weights.view().dot(&features.pow2()).sqrt();
        Ok(Self {
            features,
            signs,
            spreads,
            weights: weights.clone(),
            mean: means[0],
            residual,
            is_rough,
        })
    }

    /// What the features leave out of the agreement is at most about the product of its sizes.
    pub fn unseen((x, y): (&Self, &Self)) -> f64 {
        (x.residual * y.residual).sqrt()
    }

    pub fn side(&self) -> Side<'_> {
        Side { features: self.features.view(), weights: &self.weights }
    }
}

/// How well the distances of two spaces agree: twice this is what GW's objective falls by.
pub(super) struct Agreement<'a>(pub &'a Spectrum, pub &'a Spectrum);

impl Score for Agreement<'_> {
    fn linearise(&self, moment: ArrayView2<f64>) -> Result<(f64, Array2<f64>)> {
        let signed =
            |(a, b): (usize, usize)| 2.0 * self.0.signs[a] * self.1.signs[b] * moment[[a, b]];
        let mut gradient = Array2::from_shape_fn(moment.dim(), signed);
        let value = 2.0 * moment[[0, 0]] + 0.5 * (&gradient * &moment).sum();
        gradient[[0, 0]] = 2.0;
        Ok((value, gradient))
    }

    fn ceiling(&self) -> f64 {
        (1.0 - self.0.mean * self.1.mean).max(f64::EPSILON)
    }
}

/// Features that a start involves.
pub(super) const START_RANK: usize = 8;

/// The moments from which a search starts.
pub(super) struct Starts<'a> {
    spectra: (&'a Spectrum, &'a Spectrum),
    seed: u64,
}

impl<'a> Starts<'a> {
    pub fn new(spectra: (&'a Spectrum, &'a Spectrum), seed: u64) -> Self {
        Self { spectra, seed }
    }

    pub fn moments(&self, count: usize) -> Vec<Array2<f64>> {
        (0..count).map(|index| self.moment(index)).collect()
    }

    /// One exact step from the product coupling, which matches the points by their mean distances.
    /// A rough step would lead elsewhere.
    pub fn after_usual_step(&self) -> Array2<f64> {
        let (x, y) = self.spectra;
        let [x_means, y_means] = [x, y].map(|side| side.features.column(0).to_vec());
        Plan::quantile(&x_means, &x.weights, &y_means, &y.weights)
            .cross_moment(x.features.view(), y.features.view())
    }

    /// The first is that of the product coupling, which is the usual single start.
    pub fn moment(&self, index: usize) -> Array2<f64> {
        let ((x, y), shape) = (self.spectra, (START_RANK, START_RANK));
        let mut rng = random::stream(self.seed, index as u64);
        if index == 0 {
            Array2::zeros((1, 1))
        } else if index.is_multiple_of(2) {
            // As if one pair of points were known to match.
            let (i, j) =
                (rng.random_range(0..x.weights.len()), rng.random_range(0..y.weights.len()));
            Array2::from_shape_fn(shape, |(a, b)| x.features[[i, a]] * y.features[[j, b]])
        } else {
            // Leading axes matched in order, each either way round, and some noise.
            Array2::from_shape_fn(shape, |(a, b)| {
                let noise: f64 = rng.sample(StandardNormal);
                0.5 * x.spreads[a]
                    * y.spreads[b]
                    * if a == b { noise.signum() } else { 0.3 * noise }
            })
        }
    }
}
