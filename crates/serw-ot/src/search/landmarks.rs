//! Matching a few far-apart points of one space into another, by beam search.

use serw_linalg::simd::vectorized;

use crate::Space;
use crate::order::arg_max;

/// A space, and lists of values that a point shares with its twin. The first is largest at the
/// point to start from.
type Signed<'a> = (&'a Space, &'a [Vec<f64>]);

/// Landmarks of X with their twins in Y.
#[derive(Clone, Default)]
pub(super) struct Trail {
    pub pairs: Vec<(usize, usize)>,
    /// The sum of the squared differences of all values and distances that should agree.
    error: f64,
}

impl Trail {
    /// The best of `width` trails of `length` landmarks, with Y's distances times `stretch`.
    /// A trail is given up when its mean squared difference passes `limit`.
    pub fn best(
        (x, x_signs): Signed,
        (y, y_signs): Signed,
        stretch: f64,
        (length, width): (usize, usize),
        limit: f64,
    ) -> Option<Self> {
        let mut trails = vec![Self::default()];
        let mut x_rows: Vec<Vec<f64>> = Vec::new();
        let mut y_rows: Vec<Vec<f64>> = vec![Vec::new(); y.len()];
        let (mut terms, mut errors) = (0, vec![0.0; y.len()]);
        for (landmark, distances) in x.landmarks(arg_max(&x_signs[0])).take(length) {
            terms += x_signs.len() + x_rows.len();
            // As (error, trail, twin), from the best. The first few terms may stray further.
            let mut steps: Vec<(f64, usize, usize)> = Vec::new();
            let mut worst = limit * (terms + 4) as f64;
            for (index, trail) in trails.iter().enumerate() {
                let twins = trail.pairs.iter().map(|pair| &y_rows[pair.1]);
                errors.fill(trail.error);
                vectorized(
                    #[inline(always)]
                    || {
                        for (own, theirs) in
                            x_signs.iter().chain(&x_rows).zip(y_signs.iter().chain(twins))
                        {
                            let (own, pairs) = (own[landmark], errors.iter_mut().zip(theirs));
                            pairs.for_each(|(error, value)| *error += (value - own).powi(2));
                        }
                    },
                );
                for (twin, &error) in errors.iter().enumerate() {
                    if error < worst {
                        steps.insert(
                            steps.partition_point(|step| step.0 <= error),
                            (error, index, twin),
                        );
                        steps.truncate(width);
                        worst = steps.get(width - 1).map_or(worst, |step| step.0);
                    }
                }
            }
            let extend = |&(error, index, twin): &(f64, usize, usize)| {
                if y_rows[twin].is_empty() {
                    y_rows[twin] = y.distance_row(twin).into_iter().map(|d| d * stretch).collect();
                }
                Self { pairs: [&trails[index].pairs[..], &[(landmark, twin)]].concat(), error }
            };
            trails = steps.iter().map(extend).collect();
            trails.first()?;
            x_rows.push(distances);
        }
        trails.into_iter().next()
    }
}
