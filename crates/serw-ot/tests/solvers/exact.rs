use ndarray::array;
use serw_linalg::random::stream;
use serw_ot::{Control, Error, ExactSolver, LinearProblem, Stop, exact_transport};

use crate::*;

/// Optimality from its definition: no cycle of the residual graph has a negative cost, so
/// Bellman-Ford settles. It shares nothing with the solver's own certificate.
#[track_caller]
pub fn assert_optimal(problem: &LinearProblem, solution: &Solution, a: &Weights, b: &Weights) {
    assert_couples(solution, a, b);
    assert_eq!(solution.stop, Stop::Optimal);
    let plan = solution.plan().unwrap();
    let cost = Array2::from_shape_fn(plan.shape(), |(i, j)| problem.cost(i, j));
    let slack = 1e-10 * plan.total(|i, j| cost[[i, j]].abs());
    let (mut rows, mut columns) = (vec![0.0; a.len()], vec![0.0; b.len()]);
    for _ in 0..a.len() + b.len() + 2 {
        let mut changed = false;
        for ((i, j), cost) in cost.indexed_iter() {
            if rows[i] + cost + slack < columns[j] {
                (columns[j], changed) = (rows[i] + cost, true);
            }
        }
        for flow in plan.flows().iter().filter(|flow| flow.mass > 1e-14) {
            let back = columns[flow.target] - cost[[flow.source, flow.target]];
            if back + slack < rows[flow.source] {
                (rows[flow.source], changed) = (back, true);
            }
        }
        if !changed {
            return;
        }
    }
    panic!("the plan has a cheaper neighbour");
}

pub fn solve(
    x: &Array2<f64>,
    a: &Weights,
    y: &Array2<f64>,
    b: &Weights,
    metric: Metric,
) -> Solution {
    let problem = LinearProblem::between(&space(x, metric, a), &space(y, metric, b)).unwrap();
    let solution = exact_transport(&problem).unwrap();
    assert_optimal(&problem, &solution, a, b);
    solution
}

#[test]
fn equals_brute_force_on_small_assignments() {
    for seed in 0..200 {
        let (mut rng, n) = (stream(seed, 0), 1 + seed as usize % 6);
        let cost = gaussian(n, n, &mut rng).mapv(|c| if seed % 2 == 0 { c } else { c.round() });
        let total =
            |order: &Vec<usize>| (0..n).map(|i| cost[[i, order[i]]]).sum::<f64>() / n as f64;
        let least = permutations(n).iter().map(total).fold(f64::INFINITY, f64::min);
        let solution =
            exact_transport(&LinearProblem::from_cost(cost, None, None).unwrap()).unwrap();
        assert!((solution.objective - least).abs() < 1e-12, "seed {seed}");
        assert!(solution.lower_bound.unwrap() <= least + 1e-12);
    }
}

#[test]
fn is_optimal_for_any_weights_sizes_and_metric() {
    for seed in 0..240 {
        let mut rng = stream(seed, 1);
        let most = if seed % 10 == 0 { 700 } else { 70 };
        let (n, m, dim) = (
            rng.random_range(1..most),
            rng.random_range(1..most),
            [1, 2, 3, 5, 20][seed as usize / 3 % 5],
        );
        let round = |points: Array2<f64>| if seed % 7 == 0 { points.round() + 0.5 } else { points };
        let (x, y) =
            (round(gaussian(n, dim, &mut rng)), round(gaussian(m, dim, &mut rng) * 2.0 + 1.0));
        let metric = [Metric::SqEuclidean, Metric::Euclidean, Metric::Cosine][seed as usize % 3];
        solve(&x, &weights(n, seed, &mut rng), &y, &weights(m, seed / 4, &mut rng), metric);
    }
}

#[test]
fn is_optimal_where_cells_and_clusters_are_used() {
    for seed in 0..8 {
        let mut rng = stream(seed, 2);
        let (n, dim) = (600 + 100 * (seed as usize / 4), 2 + seed as usize % 2);
        let (x, y) = (gaussian(n, dim, &mut rng).powi(3), gaussian(600, dim, &mut rng) + 2.0);
        solve(
            &x,
            &weights(n, seed, &mut rng),
            &y,
            &weights(600, seed, &mut rng),
            Metric::SqEuclidean,
        );
    }
    let uniform = Weights::uniform(625);
    assert_close(
        solve(&grid(25), &uniform, &(grid(25) + 3.0), &uniform, Metric::SqEuclidean).objective,
        18.0,
        1e-12,
    );
    assert_eq!(solve(&grid(25), &uniform, &grid(25), &uniform, Metric::SqEuclidean).objective, 0.0);
}

#[test]
fn is_optimal_with_heavy_tails_ties_and_copies() {
    for seed in 0..24 {
        let mut rng = stream(seed, 11);
        let (n, m, dim) = (600, [600, 600, 530][seed as usize / 8], 2 + seed as usize % 3);
        let [x, y] = [n, m].map(|len| {
            let points = gaussian(len, dim, &mut rng);
            match seed % 4 {
                0 => points / gaussian(len, dim, &mut rng),
                1 => (points * 1.5).round(),
                2 => (points * 9.0).round(),
                _ => points.signum() * 30.0 + points,
            }
        });
        let kind = [0, 1, 3][seed as usize / 4 % 3];
        let (a, b) = (weights(n, kind, &mut rng), weights(m, kind, &mut rng));
        let solution = solve(&x, &a, &y, &b, Metric::SqEuclidean);
        if kind == 0 && n == m {
            assert_eq!(solution.plan().unwrap().flows().len(), n, "seed {seed}: no permutation");
        }
    }
}

#[test]
fn follows_units_origin_and_order() {
    for (n, dim) in [(30, 2), (600, 2), (80, 30)] {
        let mut rng = stream(3, n as u64);
        // Multiples of 2⁻¹⁰, so that the shift loses nothing.
        let mut draw = || (gaussian(n, dim, &mut rng) * 1024.0).round() / 1024.0;
        let (x, y, a) = (draw(), draw(), Weights::uniform(n));
        let objective =
            |x: Array2<f64>, y: Array2<f64>| solve(&x, &a, &y, &a, Metric::SqEuclidean).objective;
        let plain = objective(x.clone(), y.clone());
        for unit in [1e-12, 1e12] {
            assert_close(objective(&x * unit, &y * unit), plain * unit * unit, 1e-9);
        }
        assert_close(objective(&x + 1.7e9, &y + 1.7e9), plain, 1e-9);
        assert_close(objective(x.select(Axis(0), &shuffled(n, &mut rng)), y), plain, 1e-9);
    }
}

#[test]
fn keeps_the_digits_of_clusters_far_apart() {
    for dim in [2, 20] {
        let mut rng = stream(4, 0);
        let mut draw = || (gaussian(300, dim, &mut rng) * 64.0).round() / 64.0;
        let (x, y, half) = (draw(), draw(), Weights::uniform(300));
        let near = solve(&x, &half, &y, &half, Metric::SqEuclidean).objective;
        let doubled = |points: &Array2<f64>| ndarray::concatenate![Axis(0), *points, points + 1e9];
        let whole = Weights::uniform(600);
        assert_close(
            solve(&doubled(&x), &whole, &doubled(&y), &whole, Metric::SqEuclidean).objective,
            near,
            1e-9,
        );
    }
}

#[test]
fn huge_and_infinite_costs_forbid_pairs() {
    for seed in 0..60 {
        let (mut rng, n) = (stream(seed, 5), 4 + 2 * seed as usize);
        // Two blocks whose masses balance only up to rounding.
        let a = weights(n, seed % 2, &mut rng);
        let half = n / 2;
        let b = Weights::new(
            &(0..n).map(|j| a[if j < half { half - 1 - j } else { j }]).collect::<Vec<_>>(),
        )
        .unwrap();
        let finite = gaussian(n, n, &mut rng).abs();
        let solve = |huge: f64| {
            let cost = Array2::from_shape_fn((n, n), |(i, j)| {
                if (i < half) == (j < half) { finite[[i, j]] } else { huge }
            });
            let problem = LinearProblem::from_cost(cost, Some(a.clone()), Some(b.clone())).unwrap();
            let solution = exact_transport(&problem).unwrap();
            assert_optimal(&problem, &solution, &a, &b);
            solution.objective
        };
        assert_close(solve(1e20), solve(1e3), 1e-9);
        assert_close(solve(f64::INFINITY), solve(1e3), 1e-9);
    }
}

#[test]
fn reports_that_no_finite_plan_exists() {
    for n in [2, 5, 200] {
        let mut cost = gaussian(n, n, &mut stream(6, 0));
        cost.slice_mut(ndarray::s![..2, 1..]).fill(f64::INFINITY);
        let problem = LinearProblem::from_cost(cost, None, None).unwrap();
        assert_eq!(exact_transport(&problem).unwrap_err(), Error::Infeasible);
    }
    let message =
        LinearProblem::from_cost(array![[1.0, f64::NAN]], None, None).unwrap_err().to_string();
    assert!(message.starts_with("row 1, column 2: NaN"), "{message}");
}

#[test]
fn a_warm_start_gives_the_same_answer_in_fewer_phases() {
    for kind in [0, 1] {
        let mut rng = stream(7, kind);
        let (cost, a) = (
            gaussian(300, 4, &mut rng).dot(&gaussian(4, 300, &mut rng)),
            weights(300, kind, &mut rng),
        );
        let problem = |cost| LinearProblem::from_cost(cost, Some(a.clone()), None).unwrap();
        let mut solver = ExactSolver::default();
        solver.solve(&problem(cost.clone())).unwrap();
        let nearby = problem(&cost + gaussian(300, 300, &mut rng) * 1e-3);
        let (warm, cold) = (solver.solve(&nearby).unwrap(), exact_transport(&nearby).unwrap());
        assert_close(warm.objective, cold.objective, 1e-12);
        // With uneven weights, the simplex follows a single phase either way.
        let phases_saved = usize::from(kind != 1);
        assert!(warm.iterations + phases_saved <= cold.iterations);
        let unrelated = problem(gaussian(300, 300, &mut rng) * 1e-9);
        assert_optimal(&unrelated, &solver.solve(&unrelated).unwrap(), &a, &Weights::uniform(300));
    }
}

#[test]
fn a_cap_is_named_and_the_bound_still_holds() {
    let mut rng = stream(8, 0);
    let problem = LinearProblem::from_cost(
        gaussian(200, 3, &mut rng).dot(&gaussian(3, 200, &mut rng)),
        None,
        None,
    )
    .unwrap();
    let least = exact_transport(&problem).unwrap().objective;
    let capped = ExactSolver::with_max_iterations(Some(1)).solve(&problem).unwrap();
    assert_eq!((capped.stop, capped.iterations), (Stop::IterationLimit, 1));
    assert_couples(&capped, &Weights::uniform(200), &Weights::uniform(200));
    assert!(capped.lower_bound.unwrap() <= least && least < capped.objective);
}

#[test]
fn every_cap_gives_a_coupling_even_where_the_simplex_gives_up() {
    let mut rng = stream(12, 0);
    let (x, y) = (gaussian(600, 2, &mut rng), gaussian(600, 2, &mut rng) + 6.0);
    let cost = Array2::from_shape_fn((600, 600), |(i, j)| match i / 300 == j / 300 {
        true => (&x.row(i) - &y.row(j)).pow2().sum(),
        false => 1e18,
    });
    let (problem, uniform) =
        (LinearProblem::from_cost(cost, None, None).unwrap(), Weights::uniform(600));
    for cap in 1..=6 {
        let capped = ExactSolver::with_max_iterations(Some(cap)).solve(&problem).unwrap();
        assert_couples(&capped, &uniform, &uniform);
    }
}

#[test]
fn many_copies_in_the_same_shares_are_at_zero() {
    let copies = |len: usize| {
        Array2::from_shape_fn((len, 2), |(i, _)| if 10 * i < 3 * len { 0.0 } else { 1e6 })
    };
    let last_absent = Weights::new(&[vec![1.0; 100_000], vec![0.0]].concat()).unwrap();
    let y = ndarray::concatenate![Axis(0), copies(100_000), array![[5.0, 5.0]]];
    let (x, y) = (
        space(&copies(1000), Metric::SqEuclidean, &Weights::uniform(1000)),
        space(&y, Metric::SqEuclidean, &last_absent),
    );
    assert_eq!(exact_transport(&LinearProblem::between(&x, &y).unwrap()).unwrap().objective, 0.0);
}

#[test]
fn needs_no_matrix() {
    // Shifted copies: the shift is the optimal map. The matrices would take 29 GB and 1.2 GB.
    for (n, dim, shift) in [(60_000, 1, 0.5), (12_000, 2, 0.01), (12_000, 20, 0.01)] {
        let x = gaussian(n, dim, &mut stream(9, 0));
        let uniform = Weights::uniform(n);
        let [x, y] =
            [x.clone(), x + shift].map(|points| space(&points, Metric::SqEuclidean, &uniform));
        let solution = exact_transport(&LinearProblem::between(&x, &y).unwrap()).unwrap();
        assert_eq!(solution.stop, Stop::Optimal);
        assert_close(solution.objective, dim as f64 * shift * shift, 1e-9);
    }
}

#[test]
fn threads_change_nothing_and_can_be_cancelled() {
    let mut rng = stream(10, 0);
    let [x, y] = [900, 800]
        .map(|n| space(&gaussian(n, 3, &mut rng), Metric::SqEuclidean, &Weights::uniform(n)));
    let problem = LinearProblem::between(&x, &y).unwrap();
    let [one, three] = on_one_and_three_threads(|| exact_transport(&problem).unwrap());
    assert_eq!((one.objective, one.plan()), (three.objective, three.plan()));
    let control = Control::default();
    control.cancel();
    assert_eq!(
        control.run(None, || exact_transport(&problem)).unwrap().unwrap_err(),
        Error::Cancelled
    );
}

#[test]
fn histograms_with_vanishing_tails_all_send_their_mass() {
    for (side, width) in [(12, 0.6), (24, 1.2), (24, 5.0)] {
        let points = grid(side);
        let [a, b] = [(0.2, width), (0.7, 2.0 * width)].map(|(centre, width)| {
            let squares = ((&points - centre * side as f64) / width).pow2().sum_axis(Axis(1));
            Weights::new(&(squares / -2.0).exp().to_vec()).unwrap()
        });
        let cost = space(&points, Metric::SqEuclidean, &a).distances().unwrap();
        let problem = LinearProblem::from_cost(cost, Some(a.clone()), Some(b.clone())).unwrap();
        let solution = exact_transport(&problem).unwrap();
        assert_optimal(&problem, &solution, &a, &b);
        assert!(solution.coupling.unwrap().marginals().0.iter().all(|&sent| sent > 0.0));
    }
}

/// X's light points go to the origin, from where a little mass goes far out.
#[test]
fn one_heavy_point_takes_no_digits_from_the_rest() {
    let lights = |count: usize, at: f64| [vec![0.0], vec![at; count]].concat();
    let counts = |count: usize| Weights::new(&[vec![1e6], vec![1.0; count]].concat()).unwrap();
    let (x, y, a, b) = (line(&lights(200, -1.0)), line(&lights(1, 1e5)), counts(200), counts(1));
    let moved = a[1] * 200.0 + b[1] * 1e10;
    assert_close(solve(&x, &a, &y, &b, Metric::SqEuclidean).objective, moved, 3e-10);
}

#[test]
fn a_tiny_weight_far_out_on_a_line_counts() {
    let (a, b) = (Weights::new(&[1.0, 9e-13]).unwrap(), Weights::uniform(1));
    assert_close(
        solve(&line(&[0.0, 1e6]), &a, &line(&[0.0]), &b, Metric::SqEuclidean).objective,
        0.9,
        1e-9,
    );
}
