//! A space's distances in the form that the descents read.

use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView1, Axis, stack};
use serw_linalg::simd::{sum_pairs, vectorized};

use crate::order::ascending;
use crate::{GwSpace, Weights};

/// `d(i, k) / scale = mean + outward_i + inward_k + matrix_ik`, with each term centred, in single
/// precision.
#[derive(Debug)]
pub(super) struct Standardised {
    pub matrix: Array2<f32>,
    /// The columns `outward` and `inward`.
    pub margins: Array2<f32>,
    /// The points by rising `outward`.
    pub by_mean: Vec<usize>,
    pub mean: f64,
    pub weights: Weights,
    pub symmetric: bool,
    transposed: Option<Array2<f32>>,
    bends: OnceLock<Array2<f32>>,
}

impl Standardised {
    pub fn new(side: &GwSpace) -> Self {
        let (space, scale) = (&side.space, side.radii.squared_scale.sqrt());
        let (weights, symmetric) = (space.weights().clone(), !side.is_directed);
        let mean_of = |row: ArrayView1<f64>| {
            let row = row.to_slice().expect("row-major");
            vectorized(
                #[inline(always)]
                || sum_pairs(row, &weights, |d, weight| d * weight),
            )
        };
        let blocks = space.map_row_blocks(|_, block| block.map_axis(Axis(1), mean_of).to_vec());
        let outward = Array1::from(blocks.concat());
        let inward = match space.stored_distances() {
            Some(distances) if !symmetric => weights.view().dot(distances),
            _ => outward.clone(),
        };
        let (mean, inverse) = (outward.dot(&weights.view()), scale.recip());
        let (outward, inward) = (outward - mean, inward - mean);
        let blocks = space.map_row_blocks(|rows, block| {
            let mut entries = Vec::with_capacity(block.len());
            for (&i, row) in rows.iter().zip(block.outer_iter()) {
                let (row, own) = (row.to_slice().expect("row-major"), mean + outward[i]);
                let pairs = row.iter().zip(inward.as_slice().expect("contiguous"));
                entries.extend(pairs.map(|(d, other)| ((d - (own + other)) * inverse) as f32));
            }
            entries
        });
        let shape = (space.len(), space.len());
        let matrix = Array2::from_shape_vec(shape, blocks.concat()).expect("square");
        let margins = stack![Axis(1), outward, inward].mapv(|value| (value * inverse) as f32);
        let margins = margins.as_standard_layout().into_owned();
        let transposed = (!symmetric).then(|| matrix.t().as_standard_layout().into_owned());
        let by_mean = ascending(outward.as_slice().expect("contiguous"));
        Self {
            matrix,
            margins,
            by_mean,
            mean: mean * inverse,
            weights,
            symmetric,
            transposed,
            bends: OnceLock::new(),
        }
    }

    /// The transpose of `matrix`, row-major.
    pub fn transposed(&self) -> &Array2<f32> {
        self.transposed.as_ref().unwrap_or(&self.matrix)
    }

    /// For each pair of points, the factor that this space gives to the curvature of an exchange.
    pub fn bends(&self) -> &Array2<f32> {
        self.bends.get_or_init(|| {
            let own = self.matrix.diag().to_owned();
            -(&self.matrix + self.transposed()) + &own + own.insert_axis(Axis(1))
        })
    }

    /// Whether two points have the same mean distance, as in most graphs.
    pub fn has_ties(&self) -> bool {
        let mean = |point: usize| self.margins[[point, 0]];
        self.by_mean.windows(2).any(|pair| mean(pair[1]) - mean(pair[0]) < 1e-9)
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }
}
