//! Distances from any points to a prepared set of points.

use ndarray::parallel::prelude::*;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, CowArray, Ix2, s};
use serde::{Deserialize, Serialize};
use serw_linalg::simd::{squared_distance, vectorized};
use serw_linalg::symmetrise;

use super::expansion::Expansion;
use crate::error::check_entries;
use crate::{Result, check_finite, require};

/// A distance between feature vectors.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// `‖x − y‖`.
    #[default]
    Euclidean,
    /// `‖x − y‖²`.
    SqEuclidean,
    /// `1 − cos(x, y)`.
    Cosine,
}

/// The largest magnitude of a coordinate or a distance. GW on squared distances takes fourth
/// powers, and these must stay finite.
pub(crate) const LARGEST_VALUE: f64 = 1e60;

/// Up to this many columns, differences are as fast as a matrix product.
const DIRECT_COLUMNS: usize = 8;

/// Points prepared so that blocks of distances to them are fast and have full relative accuracy.
#[derive(Debug, Clone)]
pub struct PointCloud {
    metric: Metric,
    points: Array2<f64>,
    /// The points scaled to unit length, for the cosine metric.
    directions: Option<Array2<f64>>,
    layout: Layout,
}

#[derive(Debug, Clone)]
enum Layout {
    /// One row a coordinate.
    Direct {
        coordinates: Array2<f64>,
    },
    Expanded(Expansion),
}

impl PointCloud {
    /// Checks and prepares `points`, one a row.
    pub fn new(points: Array2<f64>, metric: Metric) -> Result<Self> {
        Self::check(points.view(), metric)?;
        let points = row_major(points);
        let directions = (metric == Metric::Cosine).then(|| unit_rows(points.view()));
        let measured = directions.as_ref().unwrap_or(&points);
        let layout = if measured.ncols() <= DIRECT_COLUMNS {
            Layout::Direct { coordinates: measured.t().as_standard_layout().into_owned() }
        } else {
            Layout::Expanded(Expansion::default())
        };
        Ok(Self { metric, points, directions, layout })
    }

    fn check(points: ArrayView2<f64>, metric: Metric) -> Result<()> {
        let fault = "is larger than 1e60; rescale the data";
        // One pass settles the usual case; the second tells NaN from a large number.
        check_entries(points, fault, |x| x.abs() <= LARGEST_VALUE)
            .or_else(|large| check_finite(points).and(Err(large)))?;
        if metric == Metric::Cosine {
            for (index, row) in points.outer_iter().enumerate() {
                let has_direction = row.iter().any(|&x| x != 0.0);
                require!(has_direction, "row {}: all zeros has no cosine distance", index + 1);
            }
        }
        Ok(())
    }

    /// Refuses `queries` that [`PointCloud::distances_from`] cannot measure.
    pub fn check_queries(&self, queries: ArrayView2<f64>) -> Result<()> {
        let (given, expected) = (queries.ncols(), self.points.ncols());
        require!(given == expected, "the rows have {given} columns, but {expected} are expected");
        Self::check(queries, self.metric)
    }

    /// The points as given, in row-major order.
    pub fn points(&self) -> ArrayView2<'_, f64> {
        self.points.view()
    }

    /// The distance that is measured.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// Whether a distance costs so little that storing it gains nothing.
    pub fn is_low_dimensional(&self) -> bool {
        matches!(self.layout, Layout::Direct { .. })
    }

    /// The points whose squared Euclidean distances [`PointCloud::finish`] turns into the metric.
    fn measured(&self) -> &Array2<f64> {
        self.directions.as_ref().unwrap_or(&self.points)
    }

    #[inline(always)]
    fn finish(&self, squares: &mut [f64]) {
        match self.metric {
            Metric::Euclidean => squares.iter_mut().for_each(|d| *d = d.sqrt()),
            Metric::SqEuclidean => {}
            Metric::Cosine => squares.iter_mut().for_each(|d| *d *= 0.5),
        }
    }

    /// The distance from point `i` of this cloud to point `j` of `other`, in this cloud's metric.
    pub fn distance(&self, i: usize, other: &Self, j: usize) -> f64 {
        let mut square = [squared_distance(row(self.measured(), i), row(other.measured(), j))];
        self.finish(&mut square);
        square[0]
    }

    /// The distance from `query` to point `j`.
    pub(crate) fn distance_from(&self, query: ArrayView1<f64>, j: usize) -> f64 {
        let query = query.insert_axis(Axis(0));
        let query: CowArray<f64, Ix2> =
            if self.directions.is_some() { unit_rows(query).into() } else { query.into() };
        let mut square =
            [query.iter().zip(row(self.measured(), j)).map(|(x, y)| (x - y) * (x - y)).sum()];
        self.finish(&mut square);
        square[0]
    }

    /// Sets `out[i, j]` to the distance from query `i` to point `j`, on the calling thread.
    /// A narrower `out` gets the distances to the first points alone. In high dimension, a few
    /// dozen queries at a time are much faster than one.
    ///
    /// # Panics
    /// If the shapes disagree or the rows of `out` are not contiguous.
    pub fn distances_from(&self, queries: ArrayView2<f64>, out: ArrayViewMut2<f64>) {
        assert_eq!(queries.ncols(), self.points.ncols());
        assert!(out.nrows() == queries.nrows() && out.ncols() <= self.points.nrows());
        let queries: CowArray<f64, Ix2> = match self.metric {
            Metric::Cosine => unit_rows(queries).into(),
            _ => queries.as_standard_layout(),
        };
        self.measure((queries.view(), None), out);
    }

    /// Computes the lower triangle and mirrors it, which halves the work and makes it exactly
    /// symmetric.
    pub(super) fn all_distances(&self) -> Array2<f64> {
        const HEIGHT: usize = 128;
        let mut distances = Array2::zeros((self.points.nrows(), self.points.nrows()));
        let blocks = distances.axis_chunks_iter_mut(Axis(0), HEIGHT).into_par_iter().enumerate();
        blocks.with_max_len(1).for_each(|(block, out)| {
            let (first, end) = (block * HEIGHT, block * HEIGHT + out.nrows());
            let queries = self.measured().slice(s![first..end, ..]);
            self.measure((queries, Some(first)), out.slice_move(s![.., ..end]));
        });
        symmetrise(distances.view_mut(), &|lower, _| lower);
        distances
    }

    /// See [`Expansion::squares`] for the `queries`.
    fn measure(&self, queries: (ArrayView2<f64>, Option<usize>), mut out: ArrayViewMut2<f64>) {
        if let Layout::Expanded(expansion) = &self.layout {
            expansion.squares(self.measured().view(), queries, out.view_mut());
        }
        for (query, out) in queries.0.outer_iter().zip(out.outer_iter_mut()) {
            let query = query.to_slice().expect("standard layout");
            let out = out.into_slice().expect("the rows of `out` are contiguous");
            vectorized(
                #[inline(always)]
                || {
                    if let Layout::Direct { coordinates } = &self.layout {
                        direct_squares(query, coordinates, out);
                    }
                    self.finish(out);
                },
            );
        }
    }
}

#[inline(always)]
fn direct_squares(query: &[f64], coordinates: &Array2<f64>, out: &mut [f64]) {
    for (square, &y) in out.iter_mut().zip(row(coordinates, 0)) {
        *square = (query[0] - y) * (query[0] - y);
    }
    for (axis, &x) in query.iter().enumerate().skip(1) {
        for (square, &y) in out.iter_mut().zip(row(coordinates, axis)) {
            *square += (x - y) * (x - y);
        }
    }
}

/// Row `i` of a row-major matrix.
#[inline(always)]
pub(crate) fn row<T>(matrix: &Array2<T>, i: usize) -> &[T] {
    let columns = matrix.ncols();
    &matrix.as_slice().expect("row-major")[i * columns..][..columns]
}

/// The same matrix in row-major order, copied only if it is not.
pub(crate) fn row_major(matrix: Array2<f64>) -> Array2<f64> {
    if matrix.is_standard_layout() { matrix } else { matrix.as_standard_layout().into_owned() }
}

/// Each row scaled to length 1, in row-major order. A row of zeros stays as it is.
pub fn unit_rows(rows: ArrayView2<f64>) -> Array2<f64> {
    let mut unit = rows.as_standard_layout().into_owned();
    for mut row in unit.axis_iter_mut(Axis(0)) {
        // Dividing by the largest entry first keeps the squares from under- or overflowing.
        let largest = row.fold(0.0, |largest: f64, x| largest.max(x.abs()));
        if largest > 0.0 {
            row /= largest;
            row /= row.dot(&row).sqrt();
        }
    }
    unit
}
