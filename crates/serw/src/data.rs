//! A data set, and what is derived from it once for many comparisons.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use ndarray::Array2;
use serw_embed::{Embedding, embed, geodesic};
use serw_ot::{Error, GwSpace, Result, Space, Weights, check_finite, require};

use crate::scaling::{Scaling, scale};
use crate::{Metric, Options};

/// One input: rows of features, or with the metric `precomputed` a matrix of distances.
#[derive(Debug, Clone)]
pub struct Data {
    /// What messages call it, such as its file's name.
    pub name: String,
    /// One row a point.
    pub values: Array2<f64>,
    /// The mass of each point; uniform if absent.
    pub weights: Option<Weights>,
    /// A mesh's polygons, as lists of rows.
    pub faces: Option<Vec<Vec<usize>>>,
}

impl Data {
    /// Uniformly weighted rows.
    pub fn new(name: impl Into<String>, values: Array2<f64>) -> Self {
        Self { name: name.into(), values, weights: None, faces: None }
    }

    /// The same rows with these weights.
    pub fn with_weights(self, weights: Weights) -> Self {
        Self { weights: Some(weights), ..self }
    }
}

/// A data set under given options. Its space and embeddings are built when first needed, and kept.
#[derive(Debug)]
pub struct Prepared<'a> {
    data: Cow<'a, Data>,
    options: &'a Options,
    spaces: Memo<Metric, Space>,
    gw_space: Memo<(), Arc<GwSpace>>,
    embeddings: Memo<usize, Embedding>,
    notices: Mutex<Vec<String>>,
}

impl<'a> Prepared<'a> {
    /// Does no work yet.
    pub fn new(data: &'a Data, options: &'a Options) -> Self {
        Self::holding(Cow::Borrowed(data), options)
    }

    pub(crate) fn holding(data: Cow<'a, Data>, options: &'a Options) -> Self {
        Self {
            data,
            options,
            spaces: Memo::default(),
            gw_space: Memo::default(),
            embeddings: Memo::default(),
            notices: Mutex::default(),
        }
    }

    /// The data as given.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The options that it is prepared under.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// The distances within the set.
    pub fn space(&self) -> Result<Space> {
        self.space_under(Metric::Euclidean)
    }

    /// [`Prepared::space`] with what GW derives from it.
    pub(crate) fn gw_space(&self) -> Result<Arc<GwSpace>> {
        self.gw_space.get((), || GwSpace::new(&self.space()?).map(Arc::new))
    }

    /// The set under the ground cost of transport in one space.
    pub fn ground(&self) -> Result<Space> {
        self.space_under(Metric::SqEuclidean)
    }

    /// The embedding of [`Prepared::space`] in `dim` dimensions.
    pub fn embedding(&self, dim: usize) -> Result<Embedding> {
        let space = self.space()?;
        self.embeddings.get(dim, || {
            let embedding =
                embed(&space, dim, &self.options.embedding()).map_err(|e| self.blame(e))?;
            self.notify(embedding.notices());
            Ok(embedding)
        })
    }

    /// The root mean squared distance between the normalised rows, or of precomputed distances.
    /// Under the cosine metric it is 1.
    pub fn scale(&self) -> Result<f64> {
        Ok(scale(self.features()?.1.view(), &self.weights()?, self.options))
    }

    /// New `rows`, normalised and rescaled by the rule that this set's own rows gave.
    pub fn normalised(&self, rows: ndarray::ArrayView2<f64>) -> Result<Array2<f64>> {
        check_finite(rows)?;
        self.features()?.0.apply(rows)
    }

    /// What the user should be told about the preparation so far.
    pub fn notices(&self) -> Vec<String> {
        self.notices.lock().expect("no panic holds the lock").clone()
    }

    fn space_under(&self, default: Metric) -> Result<Space> {
        let metric = self.options.metric.unwrap_or(default);
        self.spaces.get(metric, || self.build(metric).map_err(|error| self.blame(error)))
    }

    /// The features as the metric gets them, and the rule that made them.
    pub(crate) fn features(&self) -> Result<(Scaling, Array2<f64>)> {
        let fit = || Scaling::fit(self.data.values.view(), &self.weights()?, self.options);
        fit().map_err(|error| self.blame(error))
    }

    /// The mass of each point, once the data is known to be usable.
    pub(crate) fn weights(&self) -> Result<Weights> {
        let Data { values, weights, .. } = &*self.data;
        check_finite(values.view())?;
        let weights = weights.clone().unwrap_or_else(|| Weights::uniform(values.nrows()));
        let (given, points) = (weights.len(), values.nrows());
        require!(given == points, "there are {given} weights for {points} points");
        Ok(weights)
    }

    fn build(&self, metric: Metric) -> Result<Space> {
        let (weights, faces) = (self.weights()?, &self.data.faces);
        let (_, features) = Scaling::fit(self.data.values.view(), &weights, self.options)?;
        match metric {
            Metric::Euclidean => Space::from_points(features, serw_ot::Metric::Euclidean),
            Metric::SqEuclidean => Space::from_points(features, serw_ot::Metric::SqEuclidean),
            Metric::Cosine => Space::from_points(features, serw_ot::Metric::Cosine),
            Metric::Precomputed => Space::from_distances(features),
            Metric::Geodesic => {
                let (space, notices) =
                    geodesic(features.view(), faces.as_deref(), self.options.neighbors)?;
                self.notify(&notices);
                Ok(space)
            }
        }?
        .with_weights(weights)
    }

    fn notify(&self, notices: &[String]) {
        let mut known = self.notices.lock().expect("no panic holds the lock");
        for notice in notices.iter().map(|notice| format!("{}: {notice}", self.data.name)) {
            if !known.contains(&notice) {
                known.push(notice);
            }
        }
    }

    /// Puts the data set's name before a complaint about it.
    fn blame(&self, error: Error) -> Error {
        match error {
            Error::Invalid(message) => Error::Invalid(format!("{}: {message}", self.data.name)),
            other => other,
        }
    }
}

/// Values by key, each computed when first asked for.
#[derive(Debug)]
struct Memo<K, V>(Mutex<Vec<(K, V)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone> Memo<K, V> {
    /// Computes outside the lock: a waiting rayon thread may take a task that asks again.
    fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        let entries = || self.0.lock().expect("no panic holds the lock");
        if let Some((_, value)) = entries().iter().find(|entry| entry.0 == key) {
            return Ok(value.clone());
        }
        let value = compute()?;
        entries().push((key, value.clone()));
        Ok(value)
    }
}
