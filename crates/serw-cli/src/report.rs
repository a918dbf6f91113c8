//! A method's numbers, as JSON or as a row of a table.

use std::time::Instant;

use serde::Serialize;
use serw::embed::Distortion;
use serw::{Comparison, Method, Solution, Stop};

use crate::failure::Result;
use crate::terminal::number;

#[derive(Debug, Serialize)]
pub struct Report {
    method: Method,
    objective: f64,
    distance: f64,
    lower_bound: Option<f64>,
    stop: Stop,
    iterations: usize,
    seconds: f64,
    #[serde(flatten)]
    embeddings: Option<Embeddings>,
}

/// What the SERW family adds.
#[derive(Debug, Serialize)]
struct Embeddings {
    dim: usize,
    trained: bool,
    distortion_x: f64,
    distortion_y: f64,
    robust_distortion_x: f64,
    robust_distortion_y: f64,
}

impl Report {
    /// For work that began at `start` and ends now.
    pub fn new(method: Method, solution: &Solution, start: Instant) -> Self {
        let &Solution { objective, distance, lower_bound, stop, iterations, .. } = solution;
        let seconds = start.elapsed().as_secs_f64();
        Self {
            method,
            objective,
            distance,
            lower_bound,
            stop,
            iterations,
            seconds,
            embeddings: None,
        }
    }

    /// Also measures the embeddings, and adds to `notices` what the user should know.
    pub fn of_comparison(
        method: Method,
        comparison: &Comparison,
        start: Instant,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        notices.extend_from_slice(&comparison.notices);
        let (solved, mut embeddings) = (Self::new(method, &comparison.solution, start), None);
        if let (Some(shared), Some((x, y))) = (&comparison.shared, comparison.distortions()?) {
            let (dim, trained) = (shared.rotation.nrows(), shared.x.is_trained());
            if comparison.kept_fixed_embeddings(method) {
                notices.push(format!(
                    "{method}: training did not improve on the fixed embeddings, so they are kept \
                     and the value is fserw's"
                ));
            }
            notices.extend(collision("X", &x).into_iter().chain(collision("Y", &y)));
            embeddings = Some(Embeddings {
                dim,
                trained,
                distortion_x: x.worst,
                distortion_y: y.worst,
                robust_distortion_x: x.robust,
                robust_distortion_y: y.robust,
            });
        }
        Ok(Self { embeddings, ..solved })
    }

    /// A header, then a row for each report.
    pub fn table(reports: &[Self]) -> Vec<Vec<String>> {
        let mut header = vec!["method", "distance", "objective", "lower bound", "stop", "seconds"];
        if reports.iter().any(|report| report.embeddings.is_some()) {
            header.extend(["distortion X", "distortion Y"]);
        }
        let header = header.into_iter().map(String::from).collect();
        std::iter::once(header).chain(reports.iter().map(Self::row)).collect()
    }

    fn row(&self) -> Vec<String> {
        let mut row = vec![
            self.method.to_string(),
            number(self.distance),
            number(self.objective),
            self.lower_bound.map_or("-".into(), number),
            self.stop.to_string(),
            format!("{:.3}", self.seconds),
        ];
        if let Some(embeddings) = &self.embeddings {
            row.extend([embeddings.distortion_x, embeddings.distortion_y].map(number));
        }
        row
    }
}

/// Explains an infinite distortion.
pub fn collision(name: &str, distortion: &Distortion) -> Option<String> {
    distortion.worst.is_infinite().then(|| {
        format!(
            "the embedding of {name} puts two distinct points in one place, so its distortion is \
             infinite (null in JSON); a higher --dim may part them"
        )
    })
}
