//! Transport on a line, where the optimal plan is a sort.

use serw_linalg::Compensated;

/// Walks two weighted sequences of equal mass in step and reports each overlap.
#[inline(always)]
pub fn pair_quantiles<X: Copy, Y: Copy>(
    mut xs: impl Iterator<Item = (X, f64)>,
    mut ys: impl Iterator<Item = (Y, f64)>,
    mut pair: impl FnMut(X, Y, f64),
) {
    /// A remainder below this share of a point's weight is rounding, not mass.
    const ROUNDING: f64 = 1e-12;
    let (Some((mut x, mut x_weight)), Some((mut y, mut y_weight))) = (xs.next(), ys.next()) else {
        return;
    };
    let (mut x_left, mut y_left) = (Compensated::from(x_weight), Compensated::from(y_weight));
    loop {
        let mass = x_left.value.min(y_left.value);
        pair(x, y, mass);
        x_left -= mass;
        y_left -= mass;
        if x_left.value <= ROUNDING * x_weight {
            let Some(next) = xs.next() else {
                // Weights below the rounding of the sum may still be waiting.
                let unfinished = (y_left.value > ROUNDING * y_weight).then_some((y, y_left.value));
                return unfinished.into_iter().chain(ys).for_each(|(y, mass)| pair(x, y, mass));
            };
            ((x, x_weight), x_left) = (next, next.1.into());
        }
        if y_left.value <= ROUNDING * y_weight {
            let Some(next) = ys.next() else {
                return std::iter::once((x, x_left.value))
                    .chain(xs)
                    .for_each(|(x, mass)| pair(x, y, mass));
            };
            ((y, y_weight), y_left) = (next, next.1.into());
        }
    }
}

/// The indices of `values` from the smallest to the largest.
pub(crate) fn ascending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&i, &k| values[i].total_cmp(&values[k]));
    order
}

/// The index of the first largest value.
pub(crate) fn arg_max(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}
