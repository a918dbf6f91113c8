//! Soft steps at a falling temperature, on a few features or on the true distances.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use serw_linalg::simd::lanes;
use serw_linalg::{Real, par_product, par_product_into};

use super::descent::{Spaces, product_cost};
use super::soft::{Soft, cooling};
use super::spectrum::{START_RANK, Spectrum};
use crate::geometry::Hierarchy;
use crate::{ExactSolver, Plan, Result, Weights, checkpoint};

/// Features in a sketch.
pub(super) const RANK: usize = START_RANK;

/// A cross-moment of two sketches, row by row.
pub(super) type Moment = [f32; RANK * RANK];

/// The leading block of `moment` in single precision, filled up with zeros.
pub(super) fn leading(moment: &Array2<f64>) -> Moment {
    lanes(|k| moment.get([k / RANK, k % RANK]).map_or(0.0, |&value| value as f32))
}

/// The leading features of a [`Spectrum`], for its points or for clusters of them.
#[derive(Debug)]
pub(super) struct Sketch {
    by_point: Array2<f32>,
    by_feature: Array2<f32>,
    signs: [f32; RANK],
    weights: Weights,
}

impl Sketch {
    /// At most `size` clusters of equal mass, or the points if they are no more.
    pub fn new(spectrum: &Spectrum, size: usize) -> Self {
        let side = spectrum.side();
        let (features, weights) = if side.weights.len() <= size {
            (side.features.slice(s![.., ..RANK]).to_owned(), side.weights.clone())
        } else {
            let hierarchy = Hierarchy::new(side.features, side.weights, size);
            (hierarchy.centroids(size, RANK), Weights::uniform(size))
        };
        let by_point = features.mapv(|value| value as f32);
        let by_feature = by_point.t().as_standard_layout().into_owned();
        Self { by_point, by_feature, signs: lanes(|a| spectrum.signs[a] as f32), weights }
    }
}

/// Soft steps between two sketches.
pub(super) struct Annealer<'a> {
    sides: (&'a Sketch, &'a Sketch),
    soft: Soft<'a>,
    /// For each entry of the moment, the product of its features' signs.
    signs: Moment,
    along_y: Array2<f32>,
}

/// Where an annealing ended.
pub(super) struct End {
    pub moment: Moment,
    /// The [agreement](super::spectrum::Agreement) there.
    pub value: f32,
}

impl<'a> Annealer<'a> {
    pub fn new((x, y): (&'a Sketch, &'a Sketch)) -> Self {
        Self {
            sides: (x, y),
            soft: Soft::new((&x.weights, &y.weights)),
            signs: lanes(|k| x.signs[k / RANK] * y.signs[k % RANK]),
            along_y: Array2::zeros(y.by_feature.dim()),
        }
    }

    /// Takes one step at each temperature, from `moment` and with no prices.
    pub fn run(&mut self, mut moment: Moment, temperatures: impl Iterator<Item = f32>) -> End {
        let ((x, y), mut saved) = (self.sides, 0.0);
        self.soft.forget_prices();
        for temperature in temperatures {
            self.linearise(&moment);
            saved = self.soft.assign(temperature);
            f32::gemm(
                self.along_y.view_mut(),
                false,
                1.0,
                x.by_feature.view(),
                self.soft.matrices().1,
            );
            let out = ArrayViewMut2::from_shape((RANK, RANK), &mut moment).expect("square");
            f32::gemm(out, false, 1.0, self.along_y.view(), y.by_point.view());
        }
        End { moment, value: 2.0 * (moment[0] - saved) + self.signed_square(&moment) }
    }

    /// Anneals on the true distances of the sketches' points, all the way from the moment `start`.
    pub fn anneal_slowly(&mut self, spaces: Spaces, start: &Array2<f64>) -> Result<()> {
        self.soft.forget_prices();
        self.linearise(&leading(start));
        // Where the objective is not concave, whole steps would swing to and fro.
        self.anneal_distances(spaces, 0.65, cooling(0.9, 0.07, 40))
    }

    /// Goes on from the present cost on the true distances. Each step moves it by the share
    /// `stride` of the way to the new one.
    pub fn anneal_distances(
        &mut self,
        (x, y): Spaces,
        stride: f32,
        temperatures: impl Iterator<Item = f32>,
    ) -> Result<()> {
        let linear = product_cost((x, y));
        let terms = [(x.transposed(), &y.matrix), (&x.matrix, y.transposed())];
        let terms = &terms[..if x.symmetric && y.symmetric { 1 } else { 2 }];
        for temperature in temperatures {
            checkpoint()?;
            self.soft.assign(temperature);
            let (mut cost, plan) = self.soft.matrices();
            cost.zip_mut_with(&linear, |cost, linear| *cost += stride * (linear - *cost));
            for (x, y) in terms {
                let (factor, half) = (-stride / terms.len() as f32, par_product(x.view(), plan));
                par_product_into(cost.view_mut(), true, factor, half.view(), y.view());
            }
        }
        Ok(())
    }

    /// See [`Soft::harden`].
    pub fn harden(&mut self, tolerance: f64) -> Result<(Plan, ExactSolver)> {
        self.soft.harden(tolerance)
    }

    /// Sets the soft cost to the one at `moment`.
    pub fn linearise(&mut self, moment: &Moment) {
        let (x, y) = self.sides;
        let mut pull: Moment = lanes(|k| self.signs[k] * moment[k]);
        pull[0] = 1.0;
        let pull = ArrayView2::from_shape((RANK, RANK), &pull).expect("square");
        f32::gemm(self.along_y.view_mut(), false, 1.0, pull, y.by_feature.view());
        f32::gemm(self.soft.matrices().0, false, -1.0, x.by_point.view(), self.along_y.view());
    }

    /// How far apart two moments are, in the units of the objective.
    pub fn apart(&self, p: &Moment, q: &Moment) -> f32 {
        self.signed_square(&lanes(|k| p[k] - q[k])).abs()
    }

    fn signed_square(&self, moment: &Moment) -> f32 {
        moment.iter().zip(&self.signs).map(|(entry, sign)| sign * entry * entry).sum()
    }
}
