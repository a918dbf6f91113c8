//! The exact, GW, sliced and Procrustes solvers against brute force, certificates and closed forms.

mod distances;
mod exact;
mod exact_starts;
mod gw;
mod procrustes;
mod sliced;

use ndarray::{Array2, Axis};
use rand::Rng as _;
use rand::seq::SliceRandom;
use serw_linalg::orthonormal_columns;
use serw_linalg::random::{Rng, gaussian};
use serw_ot::{Metric, Solution, Space, Weights};

fn space(points: &Array2<f64>, metric: Metric, weights: &Weights) -> Space {
    Space::from_points(points.clone(), metric).unwrap().with_weights(weights.clone()).unwrap()
}

fn euclidean(points: &Array2<f64>) -> Space {
    Space::from_points(points.clone(), Metric::Euclidean).unwrap()
}

fn line(values: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((values.len(), 1), |(i, _)| values[i])
}

/// Uniform, mild, very skewed, or with zeros, by `kind`.
fn weights(len: usize, kind: u64, rng: &mut Rng) -> Weights {
    let mut draw = |i: usize| match kind % 4 {
        0 => 1.0,
        1 => rng.random::<f64>() + 0.1,
        2 => rng.random::<f64>().powi(12),
        _ => f64::from(rng.random_range(0..3) + u32::from(i == 0)),
    };
    Weights::new(&(0..len).map(&mut draw).collect::<Vec<_>>()).unwrap()
}

fn shuffled(len: usize, rng: &mut Rng) -> Vec<usize> {
    let mut order: Vec<usize> = (0..len).collect();
    order.shuffle(rng);
    order
}

/// The rows in `order`, turned by a random orthogonal map.
fn turned(points: &Array2<f64>, order: &[usize], rng: &mut Rng) -> Array2<f64> {
    let rotation = orthonormal_columns(gaussian(points.ncols(), points.ncols(), rng).view());
    points.select(Axis(0), order).dot(&rotation)
}

fn grid(side: usize) -> Array2<f64> {
    Array2::from_shape_fn((side * side, 2), |(i, axis)| [i / side, i % side][axis] as f64)
}

fn permutations(len: usize) -> Vec<Vec<usize>> {
    (0..len).fold(vec![Vec::new()], |shorter, next| {
        let insert =
            |order: &Vec<usize>, place| [&order[..place], &[next], &order[place..]].concat();
        shorter.iter().flat_map(|order| (0..=next).map(move |place| insert(order, place))).collect()
    })
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, relative: f64) {
    assert!((actual - expected).abs() <= relative * expected.abs(), "{actual} against {expected}");
}

#[track_caller]
fn assert_couples(solution: &Solution, a: &Weights, b: &Weights) {
    let (sources, targets) = solution.coupling.as_ref().unwrap().marginals();
    for (found, wanted) in sources.iter().zip(a.iter()).chain(targets.iter().zip(b.iter())) {
        assert!((found - wanted).abs() <= 1e-12, "a marginal is {found}, not {wanted}");
        assert!(*wanted > 0.0 || *found == 0.0, "a point without weight has mass");
    }
}

/// Runs `job` on one thread and on three.
fn on_one_and_three_threads<T: Send>(job: impl Fn() -> T + Sync) -> [T; 2] {
    [1, 3].map(|threads| serw_ot::Control::default().run(Some(threads), &job).unwrap())
}
