//! Locally linear embedding.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use serw_linalg::{Eigen, nearest_orthogonal, product, symmetric_eigen};
use serw_ot::{Result, Space, require};

use super::interpolation::affine_weights;
use super::{Fit, Interpolation, isomap};
use crate::frame::Frame;
use crate::graph::{Graph, Link, basins, closed_groups, neighbor_lists};
use crate::spectrum::{Envelope, Operator, check_dense, is_partial, top_eigenpairs};

/// Lighter points count as this share of the heaviest, which keeps the matrix well scaled.
const LIGHTEST: f64 = 1e-6;

/// A group has collapsed when it keeps less than this much of its share of the variance.
const COLLAPSED: f64 = 1e-2;

/// The limit on points × neighbours³, which the cost of the local problems grows with.
const LARGEST_WORK: f64 = 2e12;

/// Minimises `Σ a_i ‖y_i − Σ_j w_ij y_j‖²` over centred coordinates of unit covariance, where
/// `w_i` rebuilds point `i` from its neighbours (Roweis and Saul 2000).
pub(crate) fn lle(space: &Space, dim: usize, neighbors: usize) -> Result<Fit> {
    let len = space.len();
    require!(
        len as f64 * (neighbors.min(len) as f64).powi(3) <= LARGEST_WORK,
        "LLE on {len} points takes at most {} neighbours, not {neighbors}",
        (LARGEST_WORK / len as f64).cbrt().floor()
    );
    let mut notices = Vec::new();
    let lists = neighbor_lists(space, neighbors, &mut notices)?;
    let (graph, groups) = (Graph::new(&lists), closed_groups(&lists));
    let mut whole = None;
    if graph.breadth_first(0).count() == len {
        let axes = Residuals::new(space, &lists)?.flattest_axes(&graph, dim.min(len - 1))?;
        let collapsed = last_collapse(space, &groups, axes.view())?;
        whole = (collapsed < axes.ncols()).then_some((axes, collapsed + 1));
    }
    let (coordinates, nested_from) = match whole {
        Some(whole) => whole,
        None => {
            notices.push(format!(
                "the neighbour graph has {} parts, which are embedded one by one and joined by \
                 their shortest links",
                groups.len()
            ));
            (in_parts(space, &basins(&lists, &groups), dim, neighbors)?, dim)
        }
    };
    let placement =
        Interpolation { sites: space.clone(), coordinates: coordinates.clone(), neighbors };
    Ok(Fit { coordinates, placement: Box::new(placement), notices, nested_from })
}

/// The largest number of leading `axes` in which one of several closed groups has collapsed, or 0.
///
/// Each such group can sit at a single place of its own for free, which takes up the first axes,
/// and a later axis tends to live on one group alone.
fn last_collapse(space: &Space, groups: &[Vec<usize>], axes: ArrayView2<f64>) -> Result<usize> {
    if groups.len() == 1 {
        return Ok(0);
    }
    let (total, mut last) = (space.mean_squared_distance(), 0);
    for rows in groups {
        let (group, own) = (space.select(rows)?, axes.select(Axis(0), rows));
        let least = COLLAPSED * group.mean_squared_distance() / total;
        let squares = (&own - &group.weights().mean(own.view())).mapv(|y| y * y);
        // Over all points, each axis has a variance of 1.
        let mut kept = 0.0;
        for (dim, variance) in (1..).zip(group.weights().view().dot(&squares)) {
            kept += variance;
            if kept < least * dim as f64 {
                last = last.max(dim);
            }
        }
    }
    Ok(last)
}

/// Embeds each part at its own scale, and moves it rigidly to where Isomap puts it.
fn in_parts(
    space: &Space,
    parts: &[Vec<usize>],
    dim: usize,
    neighbors: usize,
) -> Result<Array2<f64>> {
    let dim = dim.min(space.len() - 1);
    let layout = isomap(space, dim, neighbors)?.coordinates;
    let mut coordinates = Array2::zeros((space.len(), dim));
    coordinates.slice_mut(s![.., ..layout.ncols()]).assign(&layout);
    for rows in parts {
        let part = space.select(rows)?;
        let own = lle(&part, dim, neighbors)?.coordinates;
        let own = Frame::scaling(own.view(), &part, dim).apply(own.view());
        let target = coordinates.select(Axis(0), rows);
        let centre = part.weights().mean(target.view());
        let weighted = (target - &centre) * part.weights().view().insert_axis(Axis(1));
        let (rotation, _) = nearest_orthogonal(product(own.t(), weighted.view()).view())?;
        let moved = product(own.view(), rotation.view()) + centre;
        for (&row, place) in rows.iter().zip(moved.outer_iter()) {
            coordinates.row_mut(row).assign(&place);
        }
    }
    Ok(coordinates)
}

/// The sparse matrix `B = A^½ (I − W) A^-½`. With `u = A^½ y` the objective is `uᵀ BᵀB u`.
struct Residuals {
    rows: Vec<Vec<(usize, f64)>>,
    /// The diagonal of `A^½`. It has length 1, and `B` sends it to 0.
    roots: Array1<f64>,
}

impl Residuals {
    fn new(space: &Space, lists: &[Vec<Link>]) -> Result<Self> {
        let floor = LIGHTEST * space.weights().iter().copied().fold(0.0, f64::max);
        let masses = space.weights().view().mapv(|a| a.max(floor));
        let roots = (&masses / masses.sum()).mapv(f64::sqrt);
        let rows = lists.par_iter().enumerate().map(|(i, links)| {
            let weights = links.iter().zip(affine_weights(space, links)?);
            let others = weights.map(|(link, w)| (link.to, -w * roots[i] / roots[link.to]));
            Ok(others.chain([(i, 1.0)]).collect())
        });
        Ok(Self { rows: rows.collect::<Result<_>>()?, roots })
    }

    /// The `count` best axes after the constant one.
    fn flattest_axes(&self, graph: &Graph, count: usize) -> Result<Array2<f64>> {
        let vectors = if is_partial(self.rows.len(), count) {
            top_eigenpairs(&Inverse::new(self, graph)?, count)?.vectors
        } else {
            check_dense(self.rows.len())?;
            self.all_eigenpairs()?.vectors.slice_move(s![.., ..count])
        };
        Ok(&vectors / &self.roots.view().insert_axis(Axis(1)))
    }

    /// Visits the terms of `BᵀB`, in both triangles.
    fn for_each_term(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for row in &self.rows {
            for &(i, left) in row {
                row.iter().for_each(|&(k, right)| visit(i, k, left * right));
            }
        }
    }

    /// The eigenpairs of `−BᵀB`, with the constant axis moved from the top to the bottom.
    fn all_eigenpairs(&self) -> Result<Eigen> {
        let mut matrix = Array2::<f64>::zeros((self.rows.len(), self.rows.len()));
        self.for_each_term(|i, k, term| matrix[[i, k]] -= term);
        let row_sums = matrix.outer_iter().map(|row| row.fold(0.0, |sum, x| sum + x.abs()));
        let beyond = 2.0 * row_sums.fold(0.0, f64::max);
        for (mut row, root) in matrix.outer_iter_mut().zip(&self.roots) {
            row.scaled_add(-beyond * root, &self.roots);
        }
        Ok(symmetric_eigen(matrix.view())?)
    }
}

/// `(BᵀB + shift · I)⁻¹` away from the constant axis. It has the same eigenvectors, and the wanted
/// ones, which were crowded near 0, now stand far apart at the top.
struct Inverse<'a> {
    residuals: &'a Residuals,
    factor: Envelope,
    /// The points in the order of the factor, and the place of each in that order.
    order: Vec<usize>,
    position: Vec<usize>,
}

impl<'a> Inverse<'a> {
    fn new(residuals: &'a Residuals, graph: &Graph) -> Result<Self> {
        // Reversed breadth-first order from a far point keeps the envelope small (George 1971).
        let far = graph.breadth_first(0).last().unwrap_or(0);
        let mut order: Vec<usize> = graph.breadth_first(far).collect();
        order.reverse();
        let mut position = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &point)| position[point] = place);
        let mut first_columns: Vec<usize> = (0..order.len()).collect();
        residuals.for_each_term(|i, k, _| {
            first_columns[position[i]] = first_columns[position[i]].min(position[k]);
        });
        // `BᵀB` has no units and a diagonal of 1 or more, so the shift starts just above rounding.
        let mut shift = 1e-11;
        loop {
            let mut matrix = Envelope::zeros(&first_columns)?;
            residuals.for_each_term(|i, k, term| {
                if position[i] >= position[k] {
                    matrix.add(position[i], position[k], term);
                }
            });
            (0..order.len()).for_each(|i| matrix.add(i, i, shift));
            match matrix.factorised() {
                Ok(factor) => return Ok(Self { residuals, factor, order, position }),
                Err(_) if shift < 1.0 => shift *= 1e3,
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// The rows of `columns` at `rows`, after the constant axis is removed. `roots` is that axis.
    fn deflated(columns: ArrayView2<f64>, roots: &Array1<f64>, rows: &[usize]) -> Array2<f64> {
        let along = product(roots.view().insert_axis(Axis(0)), columns);
        let (along, width) = (along.as_slice().expect("a row"), columns.ncols());
        let (entries, mut out) =
            (columns.to_slice().expect("row-major"), Vec::with_capacity(columns.len()));
        for &row in rows {
            let (pairs, root) = (entries[row * width..][..width].iter().zip(along), roots[row]);
            out.extend(pairs.map(|(entry, along)| entry - root * along));
        }
        Array2::from_shape_vec(columns.dim(), out).expect("as many rows")
    }
}

impl Operator for Inverse<'_> {
    fn order(&self) -> usize {
        self.order.len()
    }

    fn apply(&self, columns: ArrayView2<f64>) -> Array2<f64> {
        let roots = &self.residuals.roots;
        let mut ordered = Self::deflated(columns, roots, &self.order);
        self.factor.solve_in_place(&mut ordered);
        let ordered_roots = self.order.iter().map(|&point| roots[point]).collect();
        Self::deflated(ordered.view(), &ordered_roots, &self.position)
    }

    /// The vectors are in the right order, but the values are those of `−BᵀB`.
    fn all_eigenpairs(&self) -> Result<Eigen> {
        self.residuals.all_eigenpairs()
    }
}
