//! Ground costs, stored or computed as needed.

use ndarray::parallel::prelude::*;
use ndarray::{ArcArray2, Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::slice::ParallelSlice;
use serw_linalg::Real;
use serw_linalg::simd::{max, vectorized};

use crate::error::check_entries;
use crate::geometry::row_major;
use crate::support::Support;
use crate::{Error, Metric, Plan, PointCloud, Result, Space, Weights, require};

/// A cost matrix is stored when it takes no more than this, and recomputed by rows otherwise.
pub(crate) const STORED_BYTES: usize = 1 << 30;

/// A linear transport problem: weights `a` and `b`, and a cost for each pair of points.
#[derive(Debug, Clone)]
pub struct LinearProblem {
    ground: Ground,
    /// The weights of the sources.
    pub(crate) a: Weights,
    /// The weights of the targets.
    pub(crate) b: Weights,
}

#[derive(Debug, Clone)]
enum Ground {
    Matrix(ArcArray2<f64>),
    Points(Space, Space),
}

impl LinearProblem {
    /// Transport between two sets of points in one space, at the cost of their metric.
    pub fn between(x: &Space, y: &Space) -> Result<Self> {
        let (Some(x_cloud), Some(y_cloud)) = (x.cloud(), y.cloud()) else {
            return Err(Error::Invalid(
                "transport needs coordinates: distances within each set say nothing of the cost \
                 between them. Give a cost matrix, or use gw"
                    .into(),
            ));
        };
        let (x_columns, y_columns) = (x_cloud.points().ncols(), y_cloud.points().ncols());
        require!(
            x_columns == y_columns,
            "transport needs both sets in one space, but X has {x_columns} columns and Y has \
             {y_columns}; gw and serw compare different spaces"
        );
        require!(x_cloud.metric() == y_cloud.metric(), "X and Y have different metrics");
        let (a, b) = (x.weights().clone(), y.weights().clone());
        Ok(Self { ground: Ground::Points(x.clone(), y.clone()), a, b })
    }

    /// Transport at a given `cost`, in which `inf` forbids a pair. Absent weights are uniform.
    pub fn from_cost(cost: Array2<f64>, a: Option<Weights>, b: Option<Weights>) -> Result<Self> {
        check_entries(cost.view(), "is not a cost: use numbers up to ±1e200, or inf", |c| {
            c.abs() <= 1e200 || c == f64::INFINITY
        })?;
        let (rows, columns) = cost.dim();
        let a = a.unwrap_or_else(|| Weights::uniform(rows));
        let b = b.unwrap_or_else(|| Weights::uniform(columns));
        require!(a.len() == rows, "there are {} weights for the cost's {rows} rows", a.len());
        require!(
            b.len() == columns,
            "there are {} weights for the cost's {columns} columns",
            b.len()
        );
        Ok(Self { ground: Ground::Matrix(row_major(cost).into()), a, b })
    }

    /// The cost of moving source `i` to target `j`.
    pub fn cost(&self, i: usize, j: usize) -> f64 {
        match &self.ground {
            Ground::Matrix(cost) => cost[[i, j]],
            Ground::Points(x, y) => cloud(x).distance(i, cloud(y), j),
        }
    }

    /// The root of a squared Euclidean objective, which is the 2-Wasserstein distance; any other
    /// objective as it is.
    pub(crate) fn distance(&self, objective: f64) -> f64 {
        match &self.ground {
            Ground::Points(x, _) if cloud(x).metric() == Metric::SqEuclidean => objective.sqrt(),
            _ => objective,
        }
    }

    /// On a line every convex cost has the same optimal plan, which pairs equal quantiles.
    pub(crate) fn plan_on_a_line(&self) -> Option<Plan> {
        let (x, y) = self.spaces().map(|(x, y)| (cloud(x), cloud(y)))?;
        let values = |cloud: &PointCloud| cloud.points().column(0).to_vec();
        (x.points().ncols() == 1 && x.metric() != Metric::Cosine && !self.has_tiny_weight())
            .then(|| Plan::quantile(&values(x), &self.a, &values(y), &self.b))
    }

    /// Both sets of points, unless the cost was given as a matrix.
    pub(crate) fn spaces(&self) -> Option<(&Space, &Space)> {
        if let Ground::Points(x, y) = &self.ground { Some((x, y)) } else { None }
    }

    /// Running sums lose the place of a tiny weight, which matters if its point is far out.
    pub(crate) fn has_tiny_weight(&self) -> bool {
        self.a.iter().chain(self.b.iter()).any(|&weight| weight > 0.0 && weight < 1e-7)
    }

    /// This problem in the solvers' form.
    pub(crate) fn on(&self, support: &Support) -> Result<std::borrow::Cow<'_, Self>> {
        if support.is_identity() {
            return Ok(std::borrow::Cow::Borrowed(self));
        }
        let (a, b) = support.weights(&self.a, &self.b)?;
        let ground = match &self.ground {
            Ground::Matrix(cost) => {
                Ground::Matrix(ArcArray2::from_shape_fn((a.len(), b.len()), |(row, column)| {
                    let (i, j) = support.order(row, column);
                    cost[[support.kept.0[i], support.kept.1[j]]]
                }))
            }
            Ground::Points(x, y) => support.spaces(x, y).map(|(x, y)| Ground::Points(x, y))?,
        };
        Ok(std::borrow::Cow::Owned(Self { ground, a, b }))
    }

    /// The same problem, with costs that are dear to compute stored if they fit. Clones share them.
    pub(crate) fn stored(&self) -> Self {
        let matrix = if self.view().prefers_blocks() { self.view().store() } else { None };
        let ground = matrix.map_or_else(|| self.ground.clone(), |cost| Ground::Matrix(cost.into()));
        Self { ground, a: self.a.clone(), b: self.b.clone() }
    }

    pub(crate) fn view(&self) -> Cost<'_> {
        match &self.ground {
            Ground::Matrix(cost) => Cost::Double(cost.view()),
            Ground::Points(x, y) => Cost::Points(cloud(x).points(), cloud(y)),
        }
    }
}

fn cloud(space: &Space) -> &PointCloud {
    space.cloud().expect("checked when the problem was built")
}

/// A cost as the solvers read it: by rows. Stored matrices are row-major.
#[derive(Clone, Copy)]
pub(crate) enum Cost<'a> {
    Double(ArrayView2<'a, f64>),
    /// Single precision serves the steps of a search, whose result is evaluated again exactly.
    Single(ArrayView2<'a, f32>),
    /// The distances from these points to that cloud.
    Points(ArrayView2<'a, f64>, &'a PointCloud),
    /// `−x yᵀ`.
    Affinity(ArrayView2<'a, f32>, ArrayView2<'a, f32>),
}

impl Cost<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Double(cost) => cost.dim(),
            Self::Single(cost) => cost.dim(),
            Self::Points(x, y) => (x.nrows(), y.points().nrows()),
            Self::Affinity(x, y) => (x.nrows(), y.nrows()),
        }
    }

    /// Whether rows are much cheaper in blocks than one at a time.
    pub fn prefers_blocks(&self) -> bool {
        match self {
            Self::Double(_) | Self::Single(_) => false,
            Self::Points(_, y) => !y.is_low_dimensional(),
            Self::Affinity(..) => true,
        }
    }

    /// Writes the given rows into `out`, on the calling thread.
    pub fn rows(&self, rows: &[usize], mut out: ArrayViewMut2<f64>) {
        fn copy<T: Real>(cost: ArrayView2<T>, rows: &[usize], mut out: ArrayViewMut2<f64>) {
            for (&i, mut out) in rows.iter().zip(out.outer_iter_mut()) {
                out.zip_mut_with(&cost.row(i), |out, &cost| *out = cost.into());
            }
        }
        match *self {
            Self::Double(cost) => copy(cost, rows, out),
            Self::Single(cost) => copy(cost, rows, out),
            Self::Points(x, y) => y.distances_from(x.select(Axis(0), rows).view(), out),
            Self::Affinity(x, y) => {
                let affinity = serw_linalg::product(x.select(Axis(0), rows).view(), y.t());
                out.zip_mut_with(&affinity, |out, &affinity| *out = -f64::from(affinity));
            }
        }
    }

    /// `max_i (levels_i − c_ij)`, the c-transform: the lowest prices at which none of `rows` finds a
    /// column below its level.
    pub fn lowest_prices(&self, rows: &[usize], levels: &[f64]) -> Vec<f64> {
        let width = self.shape().1;
        let height = if self.prefers_blocks() { ((1 << 21) / width).clamp(1, 32) } else { 1 };
        let parts = rows.par_chunks(256).zip(levels.par_chunks(256)).map(|(rows, levels)| {
            let (mut prices, mut costs) = (vec![f64::MIN; width], Array2::zeros((height, width)));
            for (rows, levels) in rows.chunks(height).zip(levels.chunks(height)) {
                self.rows(rows, costs.slice_axis_mut(Axis(0), (0..rows.len()).into()));
                for (&level, costs) in
                    levels.iter().zip(costs.as_slice().expect("row-major").chunks(width))
                {
                    vectorized(
                        #[inline(always)]
                        || {
                            prices
                                .iter_mut()
                                .zip(costs)
                                .for_each(|(price, cost)| *price = max(level - cost, *price))
                        },
                    );
                }
            }
            prices
        });
        let higher =
            |p: Vec<f64>, q: Vec<f64>| p.into_iter().zip(q).map(|(p, q)| max(p, q)).collect();
        parts.reduce_with(higher).expect("there are rows")
    }

    /// The whole matrix of a cost between points, if it is small enough to store.
    pub fn store(&self) -> Option<Array2<f64>> {
        let (Self::Points(x, y), (rows, columns)) = (self, self.shape()) else { return None };
        if rows.saturating_mul(columns) > STORED_BYTES / size_of::<f64>() {
            return None;
        }
        let height = serw_linalg::block_height(rows);
        let mut matrix = Array2::zeros((rows, columns));
        matrix
            .axis_chunks_iter_mut(Axis(0), height)
            .into_par_iter()
            .zip(x.axis_chunks_iter(Axis(0), height))
            .for_each(|(out, queries)| y.distances_from(queries, out));
        Some(matrix)
    }
}
