//! A matrix in colour.

use std::iter::repeat_n;
use std::ops::Range;

use super::Content;
use crate::axis::{Axis, Ruler, Scale, Side};
use crate::error::{Error, check_length};
use crate::geometry::Rect;
use crate::image::{Image, covered};
use crate::scene::{Pen, Scene};
use crate::theme::{DENSITY, GAP, INK, WHITE, heat, palette};

const BAR_GAP: f64 = 14.0;
const BAR_WIDTH: f64 = 12.0;
/// The least side of a sparse matrix's entry, in PNG pixels.
const SMALLEST_DOT: usize = 5;

/// A part of a matrix that is outlined, and named on both axes.
#[derive(Clone, Debug)]
pub struct Block {
    /// The name.
    pub label: String,
    /// The rows that it spans.
    pub rows: Range<usize>,
    /// The columns that it spans.
    pub columns: Range<usize>,
}

/// A matrix with row 0 at the top, darker where it is larger, and a colour bar.
///
/// Entries that are not finite stay white. Where entries share a pixel, the largest shows.
#[derive(Clone, Debug, Default)]
pub struct Heatmap {
    title: String,
    pub(super) rows: usize,
    pub(super) columns: usize,
    values: Vec<f64>,
    pub(super) row_label: String,
    pub(super) column_label: String,
    colours: Axis,
    names: Option<(Vec<String>, Vec<String>)>,
    blocks: Vec<Block>,
    sparse: bool,
}

/// The colour scale of a heat map, with its ticks.
pub(super) struct ColourBar {
    scale: Scale,
    ruler: Ruler,
}

impl ColourBar {
    pub fn width(&self) -> f64 {
        BAR_GAP + BAR_WIDTH + self.ruler.depth()
    }

    /// Draws the bar to the right of `beside`.
    pub fn draw(&self, scene: &mut Scene, beside: Rect) {
        let bar = Rect::new((beside.right + BAR_GAP, beside.top), BAR_WIDTH, beside.height());
        scene.images.push((bar, Image::from_fn(8, 256, |_, y| heat(1.0 - y as f64 / 255.0))));
        scene.frame(bar, INK);
        self.ruler.draw(scene, bar);
    }
}

impl Heatmap {
    /// Takes the entries row by row.
    pub fn new(rows: usize, columns: usize, values: impl IntoIterator<Item = f64>) -> Self {
        Self { rows, columns, values: values.into_iter().collect(), ..Self::default() }
    }

    /// A title above the panel.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Says what the rows and the columns are.
    pub fn labels(self, rows: impl Into<String>, columns: impl Into<String>) -> Self {
        Self { row_label: rows.into(), column_label: columns.into(), ..self }
    }

    /// The colour bar's label, or an [`Axis`] for a log scale or a range shared between panels.
    pub fn colour_bar(self, axis: impl Into<Axis>) -> Self {
        Self { colours: axis.into(), ..self }
    }

    /// Names each row and each column, in place of their numbers.
    pub fn names(self, rows: Vec<String>, columns: Vec<String>) -> Self {
        Self { names: Some((rows, columns)), ..self }
    }

    /// Outlines blocks, and names them in place of the rows' and columns' numbers.
    pub fn blocks(self, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { blocks: blocks.into_iter().collect(), ..self }
    }

    /// For a coupling: leaves zeros white, and enlarges entries that would be too small to see.
    pub fn sparse(self) -> Self {
        Self { sparse: true, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let (rows, columns) = (self.rows, self.columns);
        let name = format!("a {rows} × {columns} heat map");
        check_length(
            &format!("entries of {name}"),
            rows.saturating_mul(columns),
            self.values.len(),
        )?;
        if let Some((row_names, column_names)) = &self.names {
            check_length(&format!("row names of {name}"), rows, row_names.len())?;
            check_length(&format!("column names of {name}"), columns, column_names.len())?;
        }
        let fits = |span: &Range<usize>, count| span.start <= span.end && span.end <= count;
        match self.blocks.iter().find(|b| !fits(&b.rows, rows) || !fits(&b.columns, columns)) {
            Some(block) => Err(Error::Invalid(format!("{block:?} does not lie within {name}"))),
            None if self.values.is_empty() => Err(Error::Invalid(format!("{name} has no entries"))),
            None => Ok(()),
        }
    }

    pub(super) fn bar(&self, height: f64) -> Result<ColourBar, Error> {
        let zero = self.sparse.then_some(0.0);
        let scale = self.colours.scale(self.values.iter().copied().chain(zero), 0.0)?;
        Ok(ColourBar { scale, ruler: self.colours.ruler(scale, height, Side::Right) })
    }

    /// Draws the entries, at the PNG's resolution so that no viewer blurs their edges.
    pub(super) fn paint(&self, scene: &mut Scene, area: Rect, bar: &ColourBar, upwards: bool) {
        let [width, height] =
            [area.width(), area.height()].map(|side| (side as usize).max(1) * DENSITY);
        let under = |pixel: usize, pixels: usize, cells: usize| {
            let grow =
                if self.sparse { SMALLEST_DOT.saturating_sub(pixels / cells) / 2 } else { 0 };
            let [first, last] = [pixel.saturating_sub(grow), (pixel + grow).min(pixels - 1)];
            covered(first, pixels, cells).start..covered(last, pixels, cells).end
        };
        let colour = |rows: &Range<usize>, columns: &Range<usize>| {
            let entries =
                rows.clone().flat_map(|row| &self.values[row * self.columns..][columns.clone()]);
            let shown = entries.filter(|&&value| !(self.sparse && value == 0.0));
            let fractions = shown.map(|&value| bar.scale.fraction(value));
            Some(fractions.fold(f64::NAN, f64::max)).filter(|f| !f.is_nan()).map_or(WHITE, heat)
        };
        let across: Vec<_> = (0..width).map(|x| under(x, width, self.columns)).collect();
        let down: Vec<_> = (0..height)
            .map(|y| under(if upwards { height - 1 - y } else { y }, height, self.rows))
            .collect();
        // Neighbouring pixels over the same entries are coloured once.
        let lines = down.chunk_by(PartialEq::eq).flat_map(|rows| {
            let runs = across.chunk_by(PartialEq::eq);
            let line =
                runs.flat_map(|columns| repeat_n(colour(&rows[0], &columns[0]), columns.len()));
            line.collect::<Vec<_>>().repeat(rows.len())
        });
        let image = Image { width, height, pixels: lines.collect() };
        scene.images.push((area, image));
        scene.frame(area, INK);
    }

    fn ruler(&self, length: f64, side: Side) -> Ruler {
        let down = side == Side::Left;
        let (count, label) =
            if down { (self.rows, &self.row_label) } else { (self.columns, &self.column_label) };
        let at = |span: &Range<usize>| (span.start + span.end) as f64 / (2 * count) as f64;
        let mut ticks: Vec<(f64, String)> = match &self.names {
            Some((rows, columns)) => {
                let names = if down { rows } else { columns }.iter().enumerate();
                names.map(|(k, name)| (at(&(k..k + 1)), name.clone())).collect()
            }
            None if self.blocks.is_empty() => {
                Axis::default().ruler(Scale::cells(count), length, side).ticks
            }
            None => {
                let tick =
                    |b: &Block| (at(if down { &b.rows } else { &b.columns }), b.label.clone());
                self.blocks.iter().map(tick).collect()
            }
        };
        if down {
            ticks.iter_mut().for_each(|tick| tick.0 = 1.0 - tick.0);
        }
        Ruler::new(label, ticks, side).named(length)
    }
}

impl Content for Heatmap {
    fn title(&self) -> &str {
        &self.title
    }

    fn size(&self, _alone: bool) -> (f64, f64) {
        let ratio = (self.columns.max(1) as f64 / self.rows.max(1) as f64).clamp(0.6, 3.2);
        let (width, height) = (380.0 * ratio.sqrt(), 380.0 / ratio.sqrt());
        let (left, bottom) = match self.check() {
            Ok(()) => {
                (self.ruler(height, Side::Left).depth(), self.ruler(width, Side::Bottom).depth())
            }
            Err(_) => (0.0, 0.0),
        };
        (left + width + 90.0, GAP + height + bottom)
    }

    fn draw(&self, scene: &mut Scene, cell: Rect) -> Result<Rect, Error> {
        self.check()?;
        let bar = self.bar(cell.height() - 50.0)?;
        let left = self.ruler(cell.height() - 50.0, Side::Left);
        let mut area =
            Rect { left: cell.left + left.depth(), right: cell.right - bar.width(), ..cell };
        area.right = area.right.max(area.left + 1.0);
        let bottom = self.ruler(area.width(), Side::Bottom);
        let area =
            Rect { top: cell.top + GAP, bottom: cell.bottom - bottom.depth(), ..area }.rounded();
        self.paint(scene, area, &bar, false);
        for Block { rows, columns, .. } in &self.blocks {
            let corner = |row: usize, column: usize| {
                area.at(column as f64 / self.columns as f64, 1.0 - row as f64 / self.rows as f64)
            };
            let ((left, top), (right, bottom)) =
                (corner(rows.start, columns.start), corner(rows.end, columns.end));
            scene.line(&Rect { left, top, right, bottom }.outline(), Pen::solid(palette(1), 1.3));
        }
        left.draw(scene, area);
        bottom.draw(scene, area);
        bar.draw(scene, area);
        Ok(area)
    }
}
