//! `serw embed`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use serde::Serialize;
use serw::embed::{Embedder, distortion};
use serw::{Options, Prepared};

use crate::failure::Result;
use crate::flags::{Geometry, choice};
use crate::input::Input;
use crate::report::collision;
use crate::{interrupt, terminal};

const EXAMPLES: &str = "\
Examples:
  serw embed cells.csv --method pca --dim 2 --out flat.csv
  serw embed roll.npy --method isomap --neighbors 8 --dim 2 --out unrolled.npy
  serw embed roads.csv --metric precomputed --dim 2 --out map.csv --distortion";

/// Give a data set Euclidean coordinates.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Embed {
    /// The data set
    x: PathBuf,
    /// The embedding
    #[arg(long, alias = "embed", value_name = "M", default_value_t = Options::default().embed)]
    #[arg(value_parser = choice(&Embedder::ALL, Embedder::name))]
    method: Embedder,
    /// The coordinates, one row for each input row: .csv without a header, or .npy
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// One weight for each row
    #[arg(long, alias = "weights", value_name = "FILE")]
    x_weights: Option<PathBuf>,
    /// Print the distortion, which visits every pair of points
    #[arg(long)]
    distortion: bool,
    /// Print the sizes and the distortion as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    geometry: Geometry,
}

#[derive(Serialize)]
struct Summary {
    method: Embedder,
    rows: usize,
    dim: usize,
    distortion: f64,
    robust_distortion: f64,
    seconds: f64,
}

impl Embed {
    pub fn run(self) -> Result<()> {
        serw_data::check_output(&self.out, std::iter::once(&self.x).chain(&self.x_weights))?;
        let options = Options { embed: self.method, ..self.geometry.options() };
        let data = Input::read(&self.x, self.x_weights.as_deref(), options.metric)?.data;
        let (spinner, start) = (terminal::spinner(self.method.name()), Instant::now());
        let (prepared, dim) =
            (Prepared::new(&data, &options), options.dim_for(&[data.values.dim()]));
        let embedding = prepared.embedding(dim)?;
        let seconds = start.elapsed().as_secs_f64();
        let measure = || distortion(embedding.space(), embedding.coordinates());
        let measured = (self.distortion || self.json).then(measure).transpose()?;
        drop(spinner);
        terminal::notices(prepared.notices());
        interrupt::writing(|| Ok(serw_data::write_points(&self.out, embedding.coordinates())?))?;

        let Some(measured) = measured else { return Ok(()) };
        terminal::notices(collision(&data.name, &measured));
        let (distortion, robust_distortion) = (measured.worst, measured.robust);
        if self.json {
            let (method, rows) = (self.method, data.values.nrows());
            let summary = Summary { method, rows, dim, distortion, robust_distortion, seconds };
            return terminal::print_json(&summary);
        }
        terminal::print_table(&[
            vec!["distortion".into(), terminal::number(distortion)],
            vec!["99th over 1st percentile".into(), terminal::number(robust_distortion)],
        ])
    }
}
