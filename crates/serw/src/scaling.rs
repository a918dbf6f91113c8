//! What is done to a set's features before any distance is measured.

use ndarray::{Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};
use serw_ot::{Result, Weights, require, unit_rows};

use crate::{Metric, Normalize, Options};

/// Sets whose scales differ by this factor are compared by little but their scales.
const GREAT_GAP: f64 = 10.0;

/// A normalisation and a rescaling, as fitted on one set. It applies to new rows as well.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaling(Vec<Step>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    UnitRows,
    /// `(x − centre) / divisors`, column by column.
    Standardise {
        centre: Vec<f64>,
        divisors: Vec<f64>,
    },
}

impl Scaling {
    /// The rule that `options` give for `values`, and the values after it.
    pub fn fit(
        values: ArrayView2<f64>,
        weights: &Weights,
        options: &Options,
    ) -> Result<(Self, Array2<f64>)> {
        let (normalize, columns) = (options.normalize, values.ncols());
        let precomputed = options.metric == Some(Metric::Precomputed);
        require!(
            !precomputed || normalize == Normalize::None,
            "the normalisation {normalize} applies to features, not to precomputed distances"
        );
        require!(
            !precomputed || values.is_square(),
            "a matrix of distances must be square, but this has {} rows and {columns} columns",
            values.nrows()
        );
        let (mut scaling, mut features) = (Self::default(), values.to_owned());
        let nonzero = |divisor: f64| if divisor > 0.0 { divisor } else { 1.0 };
        match normalize {
            Normalize::None => {}
            Normalize::L2 => scaling.take(Step::UnitRows, &mut features)?,
            Normalize::Zscore => {
                let centre = weights.mean(values);
                let deviations = weights.view().dot(&(&values - &centre).pow2()).sqrt();
                let (centre, divisors) = (centre.to_vec(), deviations.mapv(nonzero).to_vec());
                scaling.take(Step::Standardise { centre, divisors }, &mut features)?;
            }
        }
        if options.rescale && options.metric != Some(Metric::Cosine) {
            let divisor = nonzero(scale(features.view(), weights, options));
            require!(divisor.is_finite(), "the values are too large to be rescaled");
            let centre = match precomputed {
                true => vec![0.0; columns],
                false => weights.mean(features.view()).to_vec(),
            };
            let divisors = vec![divisor; columns];
            scaling.take(Step::Standardise { centre, divisors }, &mut features)?;
        }
        Ok((scaling, features))
    }

    /// Also scales each row to length 1, after which Euclidean distances rank as cosine ones do.
    pub fn then_unit_rows(&mut self, features: &mut Array2<f64>) -> Result<()> {
        self.take(Step::UnitRows, features)
    }

    /// New `rows` after this rule.
    pub fn apply(&self, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut features = rows.to_owned();
        self.0.iter().try_for_each(|step| step.apply(&mut features))?;
        Ok(features)
    }

    fn take(&mut self, step: Step, features: &mut Array2<f64>) -> Result<()> {
        step.apply(features)?;
        self.0.push(step);
        Ok(())
    }
}

impl Step {
    fn apply(&self, features: &mut Array2<f64>) -> Result<()> {
        match self {
            Self::UnitRows => {
                for (row, features) in features.outer_iter().enumerate() {
                    let has_length = features.iter().any(|&value| value != 0.0);
                    require!(has_length, "row {}: all zeros cannot be scaled to length 1", row + 1);
                }
                *features = unit_rows(features.view());
            }
            Self::Standardise { centre, divisors } => {
                let fits = centre.len() == features.ncols() && divisors.len() == features.ncols();
                require!(fits, "the normalisation is for another number of columns");
                *features -= &ArrayView1::from(centre);
                *features /= &ArrayView1::from(divisors);
            }
        }
        Ok(())
    }
}

/// See [`Prepared::scale`](crate::Prepared::scale). It takes one pass over the features.
pub(crate) fn scale(features: ArrayView2<f64>, weights: &Weights, options: &Options) -> f64 {
    match options.metric {
        Some(Metric::Cosine) => 1.0,
        Some(Metric::Precomputed) => {
            let squares = |row: ArrayView1<f64>| row.pow2().dot(&weights.view());
            features
                .outer_iter()
                .zip(weights.iter())
                .map(|(d, a)| a * squares(d))
                .sum::<f64>()
                .sqrt()
        }
        _ => (2.0 * weights.squared_radii(features).dot(&weights.view())).sqrt(),
    }
}

/// A warning if the largest of these named [scales](crate::Prepared::scale) dwarfs the smallest.
/// The front end adds how to turn on [`Options::rescale`].
pub fn scale_notice<'a>(scales: impl IntoIterator<Item = (&'a str, f64)>) -> Option<String> {
    let mut scales: Vec<_> = scales.into_iter().filter(|(_, scale)| *scale > 0.0).collect();
    scales.sort_by(|a, b| a.1.total_cmp(&b.1));
    let ((small, least), (large, most)) = (scales.first()?, scales.last()?);
    let ratio = most / least;
    let times = if ratio < 1e6 { format!("{ratio:.0}") } else { format!("{ratio:.1e}") };
    (ratio >= GREAT_GAP).then(|| {
        format!("the scale of {large} is {times} times that of {small}, which dominates the result")
    })
}
