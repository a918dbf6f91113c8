//! Scanning rows of any form of cost for their shortlists.

use ndarray::{Array2, ArrayViewMut2};
use rayon::prelude::*;
use serw_linalg::with_isa;

use super::cells::{Cells, MAX_DIM, Visit};
use super::shortlist::Shortlist;
use crate::Metric;
use crate::cost::Cost;

/// Cells beat reading a stored row from about this many columns.
const CELL_COLUMNS: usize = 512;

/// Entries of the cost below which a scan is not worth sharing among threads.
const PARALLEL_ENTRIES: usize = 1 << 17;

/// Reads the cost for a solver, by the fastest route that its form allows.
pub(super) struct Scanner<'a> {
    cost: Cost<'a>,
    stored: Option<Array2<f64>>,
    cells: Option<Cells>,
    scans_since_tightened: usize,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    found: Vec<(f64, u32)>,
    rows: Vec<f64>,
    visit: Visit,
}

impl<'a> Scanner<'a> {
    pub fn new(cost: Cost<'a>) -> Self {
        let cells = match cost {
            Cost::Points(x, y)
                if y.metric() == Metric::SqEuclidean
                    && x.ncols() <= MAX_DIM
                    && cost.shape().1 >= CELL_COLUMNS =>
            {
                Some(Cells::new(x, y.points()))
            }
            _ => None,
        };
        let stored = if cells.is_none() { cost.store() } else { None };
        Self { cost, stored, cells, scans_since_tightened: 0, scratch: Scratch::default() }
    }

    /// The cost in the form in which it is held.
    pub fn cost(&self) -> Cost<'_> {
        match (&self.stored, self.cost) {
            (Some(stored), _) => Cost::Double(stored.view()),
            (None, Cost::Double(cost)) => Cost::Double(cost.reborrow()),
            (None, Cost::Single(cost)) => Cost::Single(cost.reborrow()),
            (None, Cost::Points(x, y)) => Cost::Points(x.reborrow(), y),
            (None, Cost::Affinity(x, y)) => Cost::Affinity(x.reborrow(), y.reborrow()),
        }
    }

    /// How many rows should wait for a scan before it is run.
    pub fn batch(&self) -> usize {
        if self.cost().prefers_blocks() { 1024 } else { 64 }
    }

    /// One cost, which is cheap unless the form [prefers blocks](Cost::prefers_blocks).
    #[inline(always)]
    pub fn entry(&self, row: usize, column: usize) -> f64 {
        match self.cost() {
            Cost::Double(cost) => cost[[row, column]],
            Cost::Single(cost) => cost[[row, column]].into(),
            Cost::Points(x, y) => y.distance_from(x.row(row), column),
            Cost::Affinity(x, y) => -f64::from(x.row(row).dot(&y.row(column))),
        }
    }

    /// Writes the whole of `row` into `out`.
    pub fn row(&self, row: usize, out: &mut [f64]) {
        let out = ArrayViewMut2::from_shape((1, out.len()), out).expect("one row");
        self.cost().rows(&[row], out);
    }

    /// Must be called when a price has fallen, and makes scans faster when prices have risen.
    pub fn tighten(&mut self, prices: &[f64], holder: impl Fn(usize) -> Option<usize>) {
        self.scans_since_tightened = 0;
        if let Some(cells) = &mut self.cells {
            with_isa!(|isa| cells.tighten(isa, prices, holder));
        }
    }

    /// Whether enough scans have run to pay for [`Scanner::tighten`].
    pub fn is_loose(&self) -> bool {
        self.scans_since_tightened > self.cost.shape().1 / 8
    }

    /// Replaces the shortlists of `rows`.
    pub fn scan(&mut self, rows: &[usize], prices: &[f64], lists: &mut [Shortlist]) {
        self.scans_since_tightened += rows.len();
        let mut scratch = std::mem::take(&mut self.scratch);
        let height =
            if self.cost().prefers_blocks() { ((1 << 21) / prices.len()).clamp(8, 64) } else { 8 };
        if rows.len() <= height || rows.len() * prices.len() < PARALLEL_ENTRIES {
            for rows in rows.chunks(height) {
                self.scan_block(rows, prices, &mut scratch, |row, list| lists[row] = list);
            }
        } else {
            let blocks = rows.par_chunks(height).with_min_len(rows.len() / height / 16).map_init(
                Scratch::default,
                |scratch, rows| {
                    let mut block = Vec::with_capacity(rows.len());
                    self.scan_block(rows, prices, scratch, |row, list| block.push((row, list)));
                    block
                },
            );
            for (row, list) in blocks.collect::<Vec<_>>().into_iter().flatten() {
                lists[row] = list;
            }
        }
        self.scratch = scratch;
    }

    fn scan_block(
        &self,
        rows: &[usize],
        prices: &[f64],
        Scratch { found, rows: buffer, visit }: &mut Scratch,
        mut deliver: impl FnMut(usize, Shortlist),
    ) {
        let (cost, width) = (self.cost(), prices.len());
        if self.cells.is_none() && matches!(cost, Cost::Points(..) | Cost::Affinity(..)) {
            buffer.resize(buffer.len().max(rows.len() * width), 0.0);
            cost.rows(
                rows,
                ArrayViewMut2::from_shape((rows.len(), width), buffer).expect("resized"),
            );
        }
        with_isa!(|isa| {
            for (index, &row) in rows.iter().enumerate() {
                let list = match (&self.cells, &cost) {
                    (Some(cells), _) => cells.shortlist(isa, row, prices, visit, found),
                    (_, Cost::Single(cost)) => {
                        let costs = cost.row(row).to_slice().expect("row-major");
                        Shortlist::select(isa, row, costs, prices, |k| k as u32, found)
                    }
                    _ => {
                        let costs = match &cost {
                            Cost::Double(cost) => cost.row(row).to_slice().expect("row-major"),
                            _ => &buffer[index * width..][..width],
                        };
                        Shortlist::select(isa, row, costs, prices, |k| k as u32, found)
                    }
                };
                deliver(row, list);
            }
        });
    }
}
