//! The points that shape an embedding.

use ndarray::{Array2, CowArray, Ix2};
use serw_ot::{Metric, Result, Space, Weights, first_copies, unit_rows};

/// The distinct points of positive weight, each with the weight of all its copies.
///
/// Fitting on these makes a repeated row the same as a heavier one, keeps a point from being its
/// own neighbour, and gives equal rows equal coordinates.
#[derive(Debug)]
pub(crate) struct Sites {
    /// The sites, with symmetric distances.
    pub space: Space,
    /// The row of each site.
    pub rows: Vec<usize>,
    /// The site of each row, unless the row and all its copies have no weight.
    pub of_row: Vec<Option<usize>>,
}

impl Sites {
    /// The sites of a space that [`symmetrised`] returned.
    pub fn new(whole: &Space) -> Result<Self> {
        let identities: CowArray<f64, Ix2> = match whole.cloud() {
            Some(cloud) if cloud.metric() == Metric::Cosine => unit_rows(cloud.points()).into(),
            Some(cloud) => cloud.points().into(),
            None => whole.stored_distances().expect("a space has a matrix or points").view().into(),
        };
        let first_copy = first_copies(identities.view());
        let mut mass = vec![0.0; whole.len()];
        for (&first, weight) in first_copy.iter().zip(whole.weights().iter()) {
            mass[first] += weight;
        }
        let rows: Vec<usize> = (0..whole.len()).filter(|&row| mass[row] > 0.0).collect();
        let of_row = first_copy.iter().map(|first| rows.binary_search(first).ok()).collect();
        let space = if rows.len() == whole.len() {
            whole.clone()
        } else {
            whole.clone().with_weights(Weights::new(&mass)?)?.select(&rows)?
        };
        Ok(Self { space, rows, of_row })
    }
}

/// The same space with `d(i, k)` and `d(k, i)` replaced by their mean, and `d(i, i)` by 0.
pub(crate) fn symmetrised(space: &Space) -> Result<Space> {
    let len = space.len();
    if space.cloud().is_some()
        || space.is_symmetric() && (0..len).all(|i| space.distance(i, i) == 0.0)
    {
        return Ok(space.clone());
    }
    let mean = |(i, k)| {
        if i == k { 0.0 } else { 0.5 * (space.distance(i, k) + space.distance(k, i)) }
    };
    Space::from_distances(Array2::from_shape_fn((len, len), mean))?
        .with_weights(space.weights().clone())
}
