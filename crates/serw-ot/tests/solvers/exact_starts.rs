//! Exact transport where its first prices come from a sample, or must not, and on large trees.

use serw_linalg::random::stream;
use serw_ot::{LinearProblem, Stop, exact_transport};

use crate::exact::{assert_optimal, solve};
use crate::*;

fn squared_distances(x: &Array2<f64>, y: &Array2<f64>) -> Array2<f64> {
    Array2::from_shape_fn((x.nrows(), y.nrows()), |(i, j)| (&x.row(i) - &y.row(j)).pow2().sum())
}

#[test]
fn a_plane_gives_one_value_as_points_in_many_dimensions_and_as_a_matrix() {
    for seed in 0..4 {
        let mut rng = stream(seed, 20);
        let (n, m) = (700, [700, 520][seed as usize / 2]);
        let (x, y) = (gaussian(n, 2, &mut rng), gaussian(m, 2, &mut rng).abs() * 3.0);
        let (a, b) = (weights(n, seed % 2, &mut rng), weights(m, seed % 2, &mut rng));
        let in_plane = solve(&x, &a, &y, &b, Metric::SqEuclidean).objective;
        let axes = orthonormal_columns(gaussian(40, 2, &mut rng).view());
        let (x, y) = (x.dot(&axes.t()), y.dot(&axes.t()));
        assert_close(solve(&x, &a, &y, &b, Metric::SqEuclidean).objective, in_plane, 1e-11);
        let matrix = LinearProblem::from_cost(squared_distances(&x, &y), Some(a), Some(b)).unwrap();
        assert_close(exact_transport(&matrix).unwrap().objective, in_plane, 1e-11);
    }
}

/// No sample of a power of two splits its mass as the blocks do.
#[test]
fn penalties_that_a_sample_cannot_avoid_change_nothing() {
    let (mut rng, uniform) = (stream(21, 0), Weights::uniform(600));
    let finite =
        squared_distances(&gaussian(600, 2, &mut rng), &(gaussian(600, 2, &mut rng) + 4.0));
    let objectives = [1e4, 1e7, 1e12, 1e190, f64::INFINITY].map(|penalty| {
        let entry = |(i, j)| if (i < 200) == (j < 200) { finite[[i, j]] } else { penalty };
        let cost = Array2::from_shape_fn((600, 600), entry);
        let problem = LinearProblem::from_cost(cost, None, None).unwrap();
        let solution = exact_transport(&problem).unwrap();
        assert_optimal(&problem, &solution, &uniform, &uniform);
        solution.objective
    });
    objectives.iter().for_each(|&objective| assert_close(objective, objectives[0], 1e-10));
}

/// The simplex leaves such copies prices that dwarf their costs.
#[test]
fn near_copies_with_heavy_tails_are_proven_in_a_few_phases() {
    for seed in 0..8 {
        let (mut rng, uniform) = (stream(seed, 22), Weights::uniform(700));
        let x = gaussian(700, 2, &mut rng) / (gaussian(700, 2, &mut rng).powi(2) + 1e-4);
        let y = &x + gaussian(700, 2, &mut rng) * [0.01, 3.0][seed as usize % 2];
        let y = y.select(Axis(0), &shuffled(700, &mut rng));
        let phases = solve(&x, &uniform, &y, &uniform, Metric::SqEuclidean).iterations;
        assert!(phases <= 14, "seed {seed}: {phases} phases");
    }
}

#[test]
fn the_simplex_finishes_a_large_weighted_problem() {
    let mut rng = stream(23, 0);
    let (x, a) = (gaussian(24_000, 2, &mut rng), weights(24_000, 1, &mut rng));
    // The shift is the optimal map.
    let [x, y] = [x.clone(), x + 0.02].map(|points| space(&points, Metric::SqEuclidean, &a));
    let solution = exact_transport(&LinearProblem::between(&x, &y).unwrap()).unwrap();
    assert_couples(&solution, &a, &a);
    assert_eq!(solution.stop, Stop::Optimal);
    assert_close(solution.objective, 2.0 * 0.02 * 0.02, 1e-9);
    assert!(solution.iterations <= 3, "{} phases", solution.iterations);
}
