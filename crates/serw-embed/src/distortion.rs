//! How far an embedding is from keeping all distances up to one factor.

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize};
use serw_linalg::simd::{LANES, max, min, vectorized};
use serw_ot::{Metric, PointCloud, Result, Space};

use crate::embedding::check_coordinates;
use crate::frame::mean_squared_distance;
use crate::sites::symmetrised;

/// The spread of the ratios `‖φ(x) − φ(x′)‖ / d(x, x′)` over the pairs of distinct points of
/// positive weight. With no such pair, every field is 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Distortion {
    /// τ, the largest ratio over the smallest. Infinite if two distinct points collide.
    #[serde(deserialize_with = "null_is_infinite")]
    pub worst: f64,
    /// The 99th percentile of the ratios over the 1st, each within 0.2%. All pairs count alike.
    #[serde(deserialize_with = "null_is_infinite")]
    pub robust: f64,
    /// The strongest contraction.
    pub smallest_ratio: f64,
    /// The strongest expansion.
    pub largest_ratio: f64,
}

/// JSON has no infinity, and holds `null` in its place.
fn null_is_infinite<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<f64, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or(f64::INFINITY))
}

/// Measures `coordinates`, one row for each point of `space`, on every pair and in linear memory.
pub fn distortion(space: &Space, coordinates: ArrayView2<f64>) -> Result<Distortion> {
    check_coordinates(space, coordinates)?;
    let support = space.weights().support();
    if support.len() < space.len() {
        return distortion(&space.select(&support)?, coordinates.select(Axis(0), &support).view());
    }
    let space = symmetrised(space)?;
    // A power of two rescales without rounding, so that close points keep their digits.
    let largest = coordinates.fold(f64::MIN_POSITIVE, |largest, y| largest.max(y.abs()));
    let unit = 2f64.powi(largest.log2() as i32);
    let image = PointCloud::new(&coordinates / unit, Metric::SqEuclidean)?;
    let centred = &image.points() - &space.weights().mean(image.points());
    let typical =
        mean_squared_distance(centred.view(), space.weights()) / space.mean_squared_distance();
    let typical = if typical.is_normal() { typical } else { 1.0 };

    let ratios = squared_ratios(&space, &image, typical)?;
    if ratios.smallest > ratios.largest {
        return Ok(Distortion { worst: 1.0, robust: 1.0, smallest_ratio: 1.0, largest_ratio: 1.0 });
    }
    let spread = |low: f64, high: f64| if low > 0.0 { high / low } else { f64::INFINITY };
    let (smallest, largest) = (ratios.smallest.sqrt(), ratios.largest.sqrt());
    Ok(Distortion {
        worst: spread(smallest, largest),
        robust: spread(ratios.root_quantile(0.01), ratios.root_quantile(0.99)),
        smallest_ratio: smallest * typical.sqrt() * unit,
        largest_ratio: largest * typical.sqrt() * unit,
    })
}

/// Tallies the squared ratios, in units of `typical`, over the lower triangle.
fn squared_ratios(space: &Space, image: &PointCloud, typical: f64) -> Result<Tally> {
    // In a few dimensions a matrix is there only if GW came first, which must not change a digit.
    let is_cheap = space.cloud().is_some_and(PointCloud::is_low_dimensional);
    let (len, stored) = (space.len(), space.stored_distances().filter(|_| !is_cheap));
    // Euclidean distances are squared again, so their roots need not be taken.
    let squares = space.euclidean_points().filter(|_| stored.is_none());
    let squares =
        squares.map(|x| PointCloud::new(x.to_owned(), Metric::SqEuclidean)).transpose()?;
    let source = squares.as_ref().or(space.cloud()).filter(|_| stored.is_none());
    // Matrix products want tall blocks, and everything else wants them in the cache.
    let is_direct = image.is_low_dimensional() && source.is_none_or(PointCloud::is_low_dimensional);
    let height = if is_direct { 2 } else { 64 };
    // Counts and extremes do not depend on how the pairs are shared out.
    let tasks = rayon::current_num_threads().min(len.div_ceil(256));
    let tallies = (0..tasks).into_par_iter().map(|task| {
        let mut tally = Tally::new();
        let (mut after, mut before) = (Array2::zeros((height, len)), Array2::zeros((height, len)));
        for first in (task * height..len).step_by(tasks * height) {
            let end = len.min(first + height);
            let (rows, block) = (s![first..end, ..], s![..end - first, ..end]);
            image.distances_from(image.points().slice(rows), after.slice_mut(block));
            if let Some(cloud) = source {
                cloud.distances_from(cloud.points().slice(rows), before.slice_mut(block));
            }
            for i in first..end {
                let before = stored.map_or(before.row(i - first), |distances| distances.row(i));
                let before = &before.to_slice().expect("row-major")[..i];
                let after = &mut after.row_mut(i - first).into_slice().expect("row-major")[..i];
                match squares {
                    Some(_) => tally.add(after, before, |square| square * typical),
                    None => tally.add(after, before, |d| d * typical * d),
                }
            }
        }
        tally
    });
    Ok(tallies.reduce_with(Tally::merged).expect("there is a task"))
}

/// The extremes of some numbers, and a histogram on their leading bits: 256 bins to the octave.
struct Tally {
    smallest: f64,
    largest: f64,
    /// The last bin takes the pairs of equal points, which have no ratio.
    counts: Vec<u64>,
}

const DROPPED_BITS: u32 = 52 - 8;
const FIRST_BIN: u64 = (1023 - 128) << 8;
const BINS: usize = 192 << 8;

/// The lower end of a bin.
const fn edge(bin: usize) -> f64 {
    f64::from_bits((FIRST_BIN + bin as u64) << DROPPED_BITS)
}

impl Tally {
    fn new() -> Self {
        Self { smallest: f64::INFINITY, largest: 0.0, counts: vec![0; BINS + 1] }
    }

    /// Adds `after / divisor(before)` wherever the divisor is not 0, using `after` as scratch.
    fn add(&mut self, after: &mut [f64], before: &[f64], divisor: impl Fn(f64) -> f64) {
        let (mut low, mut high) = ([self.smallest; LANES], [self.largest; LANES]);
        vectorized(
            #[inline(always)]
            || {
                for (ratio, &before) in after.iter_mut().zip(before) {
                    let quotient = *ratio / divisor(before);
                    *ratio = if before > 0.0 { quotient } else { f64::NAN };
                }
                let (chunks, rest) = after.as_chunks::<LANES>();
                // `min` and `max` keep their second argument when the first is NaN.
                let (mut lows, mut highs) = (low, high);
                for chunk in chunks {
                    for lane in 0..LANES {
                        lows[lane] = min(chunk[lane], lows[lane]);
                        highs[lane] = max(chunk[lane], highs[lane]);
                    }
                }
                (low, high) = (lows, highs);
                for &ratio in rest {
                    (low[0], high[0]) = (min(ratio, low[0]), max(ratio, high[0]));
                }
                for ratio in after.iter_mut() {
                    let clamped = min(edge(BINS - 1), max(edge(0), *ratio));
                    *ratio = min(clamped, edge(BINS));
                }
            },
        );
        self.smallest = low.into_iter().fold(self.smallest, min);
        self.largest = high.into_iter().fold(self.largest, max);
        for ratio in after {
            self.counts[((ratio.to_bits() >> DROPPED_BITS) - FIRST_BIN) as usize] += 1;
        }
    }

    fn merged(mut self, other: Self) -> Self {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        let (smallest, largest) =
            (self.smallest.min(other.smallest), self.largest.max(other.largest));
        Self { smallest, largest, ..self }
    }

    /// A quantile of the square roots, linear between ranks.
    fn root_quantile(&self, share: f64) -> f64 {
        let position = share * (self.counts[..BINS].iter().sum::<u64>() - 1) as f64;
        let [below, above] = [position.floor(), position.ceil()].map(|rank| self.at(rank as u64));
        below.sqrt() + position.fract() * (above.sqrt() - below.sqrt())
    }

    /// The number of a given rank, as if each bin were filled evenly.
    fn at(&self, mut rank: u64) -> f64 {
        let mut bin = 0;
        while rank >= self.counts[bin] {
            rank -= self.counts[bin];
            bin += 1;
        }
        if bin == 0 {
            return self.smallest;
        }
        let (low, high) = (edge(bin).max(self.smallest), edge(bin + 1).min(self.largest));
        low + (high - low) * (rank as f64 + 0.5) / self.counts[bin] as f64
    }
}
