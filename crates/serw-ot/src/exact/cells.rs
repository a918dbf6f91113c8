//! Skipping whole cells of columns when the cost is a squared distance in a few dimensions.
//!
//! For a cell with centre `c` and half-widths `h`, any anchor `g` gives
//!
//! `‖x − y‖² + p(y) ≥ ‖x − c‖² − 2 Σ |x − g|ₖ hₖ + min_y (‖g − y‖² + p(y)) − ‖g − c‖²`.
//!
//! The bound is tight near `g`, so the anchor is put among the rows that the cell serves. That
//! absorbs the slope of the prices, which makes a plain k-d tree useless here.

use ndarray::ArrayView2;
use serw_linalg::simd::{Isa, Wide, lanes, min};

use super::shortlist::{CHUNK, Shortlist, collect, threshold};

/// Points are padded with zeros to this dimension.
pub(super) const MAX_DIM: usize = 3;

type Point = [f64; MAX_DIM];
type Lanes = [f64; CHUNK];

/// The columns in cells of [`CHUNK`], and the cells in groups of as many.
pub(super) struct Cells {
    rows: Vec<Point>,
    cells: Vec<Cell>,
    groups: Vec<Group>,
}

struct Cell {
    len: usize,
    columns: [u32; CHUNK],
    /// Unused places are infinitely far away.
    coordinates: [Lanes; MAX_DIM],
}

#[derive(Clone)]
struct Group {
    centre: [Lanes; MAX_DIM],
    width: [Lanes; MAX_DIM],
    anchor: [Lanes; MAX_DIM],
    /// The last two terms of the bound. Prices only rise, so an old value stays valid.
    base: Lanes,
}

/// Buffers for [`Cells::shortlist`].
#[derive(Default)]
pub(super) struct Visit {
    bounds: Vec<Lanes>,
    open: Vec<(f64, u32)>,
    visited: Vec<u32>,
    costs: Vec<Lanes>,
    prices: Vec<Lanes>,
}

impl Cells {
    pub fn new(x: ArrayView2<f64>, y: ArrayView2<f64>) -> Self {
        let pad = |points: ArrayView2<f64>| -> Vec<Point> {
            let padded =
                |row: ndarray::ArrayView1<f64>| lanes(|axis| row.get(axis).copied().unwrap_or(0.0));
            points.outer_iter().map(padded).collect()
        };
        let mut columns: Vec<(Point, u32)> = pad(y).into_iter().zip(0..).collect();
        split(&mut columns);
        let zeros = [[0.0; CHUNK]; MAX_DIM];
        let empty =
            Group { centre: zeros, width: zeros, anchor: zeros, base: [f64::INFINITY; CHUNK] };
        let mut groups = vec![empty; columns.len().div_ceil(CHUNK * CHUNK)];
        let mut cells = Vec::new();
        for (index, members) in columns.chunks(CHUNK).enumerate() {
            let (group, lane) = (&mut groups[index / CHUNK], index % CHUNK);
            let coordinates = [[f64::INFINITY; CHUNK]; MAX_DIM];
            let mut cell = Cell { len: members.len(), columns: [0; CHUNK], coordinates };
            for axis in 0..MAX_DIM {
                let (low, high) = extent(members, axis);
                let centre = low.midpoint(high);
                group.centre[axis][lane] = centre;
                group.anchor[axis][lane] = centre;
                group.width[axis][lane] = 2.0 * (high - centre).max(centre - low);
                for (place, (point, column)) in members.iter().enumerate() {
                    cell.coordinates[axis][place] = point[axis];
                    cell.columns[place] = *column;
                }
            }
            cells.push(cell);
        }
        Self { rows: pad(x), cells, groups }
    }

    /// Tightens the bounds to `prices`, anchoring each cell at the rows that hold its columns.
    #[inline(always)]
    pub fn tighten(
        &mut self,
        isa: impl Isa,
        prices: &[f64],
        holder: impl Fn(usize) -> Option<usize>,
    ) {
        for (index, cell) in self.cells.iter().enumerate() {
            let (group, lane) = (&mut self.groups[index / CHUNK], index % CHUNK);
            let (mut sum, mut count) = ([0.0; MAX_DIM], 0.0);
            for row in cell.columns[..cell.len].iter().filter_map(|&j| holder(j as usize)) {
                sum = lanes(|axis| sum[axis] + self.rows[row][axis]);
                count += 1.0;
            }
            let mut offset = 0.0;
            let anchor: Point = std::array::from_fn(|axis| {
                let anchor = &mut group.anchor[axis][lane];
                *anchor = if count > 0.0 { sum[axis] / count } else { *anchor };
                offset += (*anchor - group.centre[axis][lane]).powi(2);
                *anchor
            });
            let values = cell.costs(isa, &anchor) + isa.wide(cell.prices(prices));
            group.base[lane] = values.lowest() - offset;
        }
    }

    /// The shortlist of `row`, from the cells that may hold one of its cheapest columns.
    #[inline(always)]
    pub fn shortlist(
        &self,
        isa: impl Isa,
        row: usize,
        prices: &[f64],
        visit: &mut Visit,
        found: &mut Vec<(f64, u32)>,
    ) -> Shortlist {
        let x = &self.rows[row];
        let Visit { bounds, open, visited, costs, prices: visited_prices } = visit;
        bounds.clear();
        let mut nearest = isa.splat(f64::INFINITY);
        for group in &self.groups {
            let bound = group.bounds(isa, x);
            nearest = nearest.min(bound);
            bounds.push(bound.lanes);
        }
        visited.clear();
        costs.clear();
        visited_prices.clear();

        // The most promising cell sets a limit, which the cells under it then lower.
        let mut limit = nearest.lowest();
        let mut lowest = isa.splat(f64::INFINITY);
        let mut done = f64::NEG_INFINITY;
        for _ in 0..2 {
            open.clear();
            for (group, bounds) in bounds.iter().enumerate() {
                collect(isa.wide(*bounds), min(limit, f64::MAX), group * CHUNK, open);
            }
            let reach = limit;
            for &(bound, index) in open.iter() {
                if bound > done && (bound <= limit || done == f64::NEG_INFINITY) {
                    let cell = &self.cells[index as usize];
                    let (cell_costs, cell_prices) = (cell.costs(isa, x), cell.prices(prices));
                    lowest = lowest.min(cell_costs + isa.wide(cell_prices));
                    visited.push(index);
                    costs.push(cell_costs.lanes);
                    visited_prices.push(cell_prices);
                    if visited.len().is_power_of_two() && visited.len() != 2 {
                        limit = threshold(lowest, usize::MAX);
                    }
                }
            }
            done = reach;
        }
        let column = |k: usize| self.cells[visited[k / CHUNK] as usize].columns[k % CHUNK];
        let (costs, prices) = (costs.as_flattened(), visited_prices.as_flattened());
        let list = Shortlist::select(isa, row, costs, prices, column, found);
        Shortlist { floor: min(list.floor, limit), ..list }
    }
}

impl Cell {
    #[inline(always)]
    fn costs<I: Isa>(&self, isa: I, x: &Point) -> Wide<f64, I> {
        let mut costs = isa.splat(0.0);
        for (&x, &ys) in x.iter().zip(&self.coordinates) {
            let offsets = isa.splat(x) - isa.wide(ys);
            costs = costs + offsets * offsets;
        }
        costs
    }

    #[inline(always)]
    fn prices(&self, prices: &[f64]) -> Lanes {
        let mut gathered = [0.0; CHUNK];
        for (price, &column) in gathered.iter_mut().zip(&self.columns) {
            *price = prices[column as usize];
        }
        gathered
    }
}

impl Group {
    #[inline(always)]
    fn bounds<I: Isa>(&self, isa: I, x: &Point) -> Wide<f64, I> {
        let mut bounds = isa.wide(self.base);
        for (axis, &x) in x.iter().enumerate() {
            let (x, anchor) = (isa.splat(x), isa.wide(self.anchor[axis]));
            let offset = x - isa.wide(self.centre[axis]);
            bounds = bounds + offset * offset
                - (x - anchor).max(anchor - x) * isa.wide(self.width[axis]);
        }
        bounds
    }
}

/// Orders the points so that each run of [`CHUNK`] is a leaf of a k-d tree.
fn split(points: &mut [(Point, u32)]) {
    if points.len() <= CHUNK {
        return;
    }
    let spans: Point = lanes(|axis| {
        let (low, high) = extent(points, axis);
        high - low
    });
    let axis = crate::order::arg_max(&spans);
    let middle = (points.len() / 2).next_multiple_of(CHUNK);
    points.select_nth_unstable_by(middle, |p, q| p.0[axis].total_cmp(&q.0[axis]));
    let (low, high) = points.split_at_mut(middle);
    split(low);
    split(high);
}

fn extent(points: &[(Point, u32)], axis: usize) -> (f64, f64) {
    let values = points.iter().map(|(point, _)| point[axis]);
    values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}
