use ndarray::array;
use serw_linalg::random::stream;
use serw_ot::{GwSpace, LinearProblem, Search, Stop, exact_transport, gromov_wasserstein};

use crate::*;

/// Solves, and checks the answer against the definition's sum over pairs of flows.
fn solve(x: &Space, y: &Space) -> Solution {
    let solution = gromov_wasserstein(x, y, &Search::default()).unwrap();
    assert_couples(&solution, x.weights(), y.weights());
    let plan = solution.plan().unwrap();
    let (dx, dy) = (x.distances().unwrap(), y.distances().unwrap());
    let defined = plan.total(|i, j| plan.total(|k, l| (dx[[i, k]] - dy[[j, l]]).powi(2)));
    assert!(
        (solution.objective - defined).abs() <= 1e-10 * defined + 1e-22 * x.mean_squared_distance()
    );
    assert!(solution.lower_bound.unwrap() <= solution.objective);
    solution
}

fn objective_of(x: &Space, y: &Space, targets: &[usize]) -> f64 {
    let n = targets.len();
    let term =
        |(i, k): (usize, usize)| (x.distance(i, k) - y.distance(targets[i], targets[k])).powi(2);
    ndarray::indices((n, n)).into_iter().map(term).sum::<f64>() / (n * n) as f64
}

#[test]
fn reports_the_plain_sum_and_the_papers_distance() {
    let solution = solve(&euclidean(&line(&[0.0, 1.0])), &euclidean(&line(&[0.0, 4.0])));
    assert_eq!((solution.objective, solution.distance, solution.stop), (4.5, 1.5, Stop::Optimal));
    let weighted = |points: &[f64], counts: &[f64]| {
        space(&line(points), Metric::Euclidean, &Weights::new(counts).unwrap())
    };
    let solution = solve(
        &weighted(&[0.0, 1.0, 3.0], &[1.0, 1.0, 2.0]),
        &weighted(&[0.0, 2.0, 7.0], &[2.0, 3.0, 5.0]),
    );
    assert_close(solution.objective, 5.855, 1e-12);
}

#[test]
fn finds_the_global_optimum_of_most_small_problems() {
    let mut found = 0;
    for seed in 0..200 {
        let (mut rng, n) = (stream(seed, 0), 5 + seed as usize % 3);
        let [x, y] =
            [2, 3].map(|dim| euclidean(&gaussian(n, dim + seed as usize % 2 * 5, &mut rng)));
        // The objective is concave for Euclidean distances, so a permutation attains the minimum.
        let least = permutations(n)
            .iter()
            .map(|order| objective_of(&x, &y, order))
            .fold(f64::INFINITY, f64::min);
        let solution = solve(&x, &y);
        assert!(
            solution.objective >= least * (1.0 - 1e-9)
                && solution.lower_bound.unwrap() <= least * (1.0 + 1e-9)
        );
        found += usize::from(solution.objective <= least * (1.0 + 1e-9));
    }
    assert!(found >= 194, "{found} of 200");
}

#[test]
fn reaches_the_planted_match_of_noisy_copies() {
    let mut reached = 0;
    for seed in 0..60 {
        let (mut rng, n, dim) =
            (stream(seed, 1), [20, 60, 200, 600][seed as usize % 4], [2, 3, 5][seed as usize % 3]);
        let x = match seed % 5 {
            0 => Array2::from_shape_simple_fn((n, dim), || rng.random::<f64>() * 3.0),
            _ => gaussian(n, dim, &mut rng),
        };
        let order = shuffled(n, &mut rng);
        let y = turned(&x, &order, &mut rng) + gaussian(n, dim, &mut rng) * 0.05;
        let (x, y) = (euclidean(&x), euclidean(&y));
        let ratio = solve(&x, &y).objective / objective_of(&y, &x, &order);
        reached += usize::from(ratio <= 1.0 + 1e-9);
    }
    assert!(reached >= 57, "{reached} of 60");
}

#[test]
fn a_space_is_at_zero_from_its_copy_however_symmetric() {
    let mut rng = stream(2, 0);
    let circle = Array2::from_shape_fn((300, 2), |(i, axis)| {
        (i as f64 / 300.0 * std::f64::consts::TAU + axis as f64 * std::f64::consts::FRAC_PI_2).sin()
    });
    let cube = Array2::from_shape_fn((128, 7), |(i, axis)| (i >> axis & 1) as f64);
    for points in [
        grid(2),
        grid(3),
        grid(30),
        circle,
        cube,
        Array2::eye(50),
        gaussian(400, 40, &mut rng),
        gaussian(90, 2, &mut rng).round(),
    ] {
        let copy = turned(&points, &shuffled(points.nrows(), &mut rng), &mut rng) + 5.0;
        let solution = solve(&euclidean(&points), &euclidean(&copy));
        assert!(solution.objective < 1e-24, "{} on {:?}", solution.objective, points.dim());
        assert_eq!(solution.stop, Stop::Optimal);
    }
    for n in [6, 101] {
        let order = shuffled(n, &mut rng);
        let cycle = |i: usize, k: usize| i.abs_diff(k).min(n - i.abs_diff(k)) as f64;
        let one_way = |i: usize, k: usize| ((k + n - i) % n) as f64;
        for distance in [&cycle as &dyn Fn(usize, usize) -> f64, &one_way] {
            let x = Space::from_distances(Array2::from_shape_fn((n, n), |(i, k)| distance(i, k)))
                .unwrap();
            assert_eq!(solve(&x, &x.select(&order).unwrap()).objective, 0.0);
        }
    }
}

#[test]
fn handles_any_weights_sizes_and_matrices() {
    for seed in 0..120 {
        let mut rng = stream(seed, 3);
        let most = if seed % 10 == 0 { 300 } else { 25 };
        let [x, y] = [seed, seed / 4].map(|kind| {
            let n = rng.random_range(1..most);
            let space = match seed % 3 {
                0 => euclidean(&gaussian(n, 3, &mut rng)),
                1 => euclidean(&gaussian(n, 1, &mut rng).round()),
                _ => Space::from_distances(gaussian(n, n, &mut rng).abs()).unwrap(),
            };
            space.with_weights(weights(n, kind, &mut rng)).unwrap()
        });
        // No search may end above the product coupling, where the usual one begins.
        let mean = |space: &Space| {
            space.distances().unwrap().dot(&space.weights().view()).dot(&space.weights().view())
        };
        let product =
            x.mean_squared_distance() + y.mean_squared_distance() - 2.0 * mean(&x) * mean(&y);
        let objective = solve(&x, &y).objective;
        assert!(objective <= product * (1.0 + 1e-6), "seed {seed}: {objective} above {product}");
    }
}

#[test]
fn follows_units_and_origin() {
    let mut rng = stream(4, 0);
    let [x, y] =
        [(120, 2), (90, 12)].map(|(n, dim)| (gaussian(n, dim, &mut rng) * 256.0).round() / 256.0);
    let plain = solve(&euclidean(&x), &euclidean(&y)).objective;
    for unit in [1e-12, 1e12] {
        assert_close(
            solve(&euclidean(&(&x * unit)), &euclidean(&(&y * unit))).objective,
            plain * unit * unit,
            2e-3,
        );
    }
    assert_close(solve(&euclidean(&(&x + 1.7e9)), &euclidean(&y)).objective, plain, 2e-3);
    let copy = turned(&x, &shuffled(120, &mut rng), &mut rng);
    assert_close(solve(&euclidean(&copy), &euclidean(&y)).objective, plain, 2e-3);
}

#[test]
fn one_point_gives_the_other_spaces_mean_square() {
    assert_close(
        solve(&euclidean(&array![[7.0]]), &euclidean(&line(&[0.0, 2.0]))).objective,
        2.0,
        1e-15,
    );
}

#[test]
fn threads_change_nothing_and_a_cap_is_named() {
    let mut rng = stream(5, 0);
    let [x, y] = [10, 30].map(|dim| euclidean(&gaussian(600, dim, &mut rng)));
    let [one, three] = on_one_and_three_threads(|| solve(&x, &y));
    assert_eq!((one.objective, one.plan()), (three.objective, three.plan()));
    let capped =
        gromov_wasserstein(&x, &y, &Search { max_iterations: Some(1), ..Search::default() })
            .unwrap();
    assert_eq!((capped.stop, capped.iterations), (Stop::IterationLimit, 1));
    assert!(capped.objective > one.objective);
    assert!(gromov_wasserstein(&x, &y, &Search { starts: Some(0), ..Search::default() }).is_err());
}

#[test]
fn a_graph_is_at_zero_from_its_shuffled_copy() {
    for seed in 0..12 {
        let (mut rng, n) = (stream(seed, 6), 20 + 15 * seed as usize);
        let mut edges = Array2::from_shape_simple_fn((n, n), || f64::from(rng.random_bool(0.05)));
        if seed % 3 == 0 {
            // A tree, whose many twin leaves all tie.
            edges.fill(0.0);
            (1..n).for_each(|i| edges[[i, rng.random_range(0..i)]] = 1.0);
        }
        let graph =
            Space::from_distances(if seed % 3 == 1 { edges } else { &edges + &edges.t() }).unwrap();
        assert_eq!(
            solve(&graph, &graph.select(&shuffled(n, &mut rng)).unwrap()).objective,
            0.0,
            "seed {seed}"
        );
    }
}

#[test]
fn a_huge_distance_to_one_point_hides_nothing_of_the_rest() {
    let with_stray = |seed: u64, far: f64| {
        let near = euclidean(&gaussian(40, 2, &mut stream(seed, 7))).distances().unwrap();
        let entry = |(i, k)| if i == k { 0.0 } else { near.get((i, k)).copied().unwrap_or(far) };
        Space::from_distances(Array2::from_shape_fn((41, 41), entry)).unwrap()
    };
    let objective = |far| solve(&with_stray(0, far), &with_stray(1, far)).objective;
    assert_close(objective(1e9), objective(20.0), 0.02);
}

#[test]
fn a_prepared_space_gives_each_pair_what_it_would_get_alone() {
    let mut rng = stream(8, 0);
    let spaces = [(9, 0), (9, 0), (40, 3), (70, 1), (600, 0)].map(|(n, kind)| {
        space(&gaussian(n, 3, &mut rng), Metric::Euclidean, &weights(n, kind, &mut rng))
    });
    let prepared = spaces.each_ref().map(|space| GwSpace::new(space).unwrap());
    for (i, k) in ndarray::indices((5, 5)) {
        let (kept, alone) = (
            prepared[i].compare(&prepared[k], &Search::default()).unwrap(),
            solve(&spaces[i], &spaces[k]),
        );
        assert_eq!((kept.objective, kept.plan()), (alone.objective, alone.plan()));
    }
}

/// The objective at the end of plain conditional gradient from the product coupling, with exact
/// steps and an exact line search.
fn plain_descent(x: &Space, y: &Space) -> f64 {
    let (dx, dy) = (x.distances().unwrap(), y.distances().unwrap());
    let (a, b) = (x.weights(), y.weights());
    let gain = |plan: &Array2<f64>| dx.dot(plan).dot(&dy.t()) + dx.t().dot(plan).dot(&dy);
    let mut plan = Array2::from_shape_fn((x.len(), y.len()), |(i, j)| a[i] * b[j]);
    for _ in 0..200 {
        let problem = LinearProblem::from_cost(-gain(&plan), Some(a.clone()), Some(b.clone()));
        let mut step = -&plan;
        for flow in exact_transport(&problem.unwrap()).unwrap().plan().unwrap().flows() {
            step[[flow.source, flow.target]] += flow.mass;
        }
        let (slope, bend) = ((gain(&plan) * &step).sum(), (gain(&step) * &step).sum());
        if slope < 1e-9 {
            break;
        }
        plan.scaled_add(if bend < 0.0 { (-slope / bend).min(1.0) } else { 1.0 }, &step);
    }
    x.mean_squared_distance() + y.mean_squared_distance() - (gain(&plan) * &plan).sum()
}

#[test]
fn ends_below_the_plain_descent_on_points_graphs_and_directed_matrices() {
    let mut ratios = Vec::new();
    for seed in 0..96 {
        let mut rng = stream(seed, 9);
        let first = rng.random_range(13..60);
        let [x, y] =
            [first, if seed % 8 < 4 { first } else { rng.random_range(13..60) }].map(|n| {
                let noise = gaussian(n, n, &mut rng);
                let space = match seed % 4 {
                    0 => euclidean(&gaussian(n, 3, &mut rng)),
                    1 => euclidean(&noise),
                    2 => Space::from_distances((&noise + &noise.t()).mapv(|v| f64::from(v > 1.2)))
                        .unwrap(),
                    _ => Space::from_distances(noise.abs()).unwrap(),
                };
                space.with_weights(weights(n, seed / 8 % 2, &mut rng)).unwrap()
            });
        ratios.push(solve(&x, &y).objective / plain_descent(&x, &y));
    }
    assert!(ratios.iter().all(|&ratio| ratio <= 1.002), "{ratios:?}");
    assert!(ratios.iter().sum::<f64>() < 0.97 * ratios.len() as f64, "{ratios:?}");
}

#[test]
fn rounding_gives_a_matrix_no_direction() {
    let mut rng = stream(10, 0);
    let [x, y] = [80, 60].map(|n| euclidean(&gaussian(n, 5, &mut rng)));
    let rounded = x.distances().unwrap() * (gaussian(80, 80, &mut rng) * 1e-15 + 1.0);
    let (exact, rounded) = (solve(&x, &y), solve(&Space::from_distances(rounded).unwrap(), &y));
    assert_eq!(exact.plan(), rounded.plan());
}

#[test]
fn nearly_all_the_mass_may_lie_on_one_point() {
    for light in [1e-10, 1e-14, 1e-25, 1e-45, 1e-200] {
        let weights = Weights::new(&[1.0, light, light]).unwrap();
        let [x, y] = [[0.0, 1.0, 3.0], [0.0, 2.0, 7.0]]
            .map(|points| space(&line(&points), Metric::Euclidean, &weights));
        // Each light point is matched with its like, at 1 and 4 from its own distance.
        assert_close(solve(&x, &y).objective, 34.0 * light, 1e-6);
    }
}

/// Clusters of equal mass straddle the natural ones, and on these inputs rank the basins wrongly.
#[test]
fn ends_below_the_plain_descent_on_many_clustered_points() {
    for seed in [48, 58] {
        let mut rng = stream(seed, 40);
        let [x, y] = [520, 130].map(|len| {
            let centres = gaussian(10, 5, &mut rng) * 4.0;
            let owners: Vec<usize> = (0..len).map(|_| rng.random_range(0..10)).collect();
            euclidean(&(centres.select(Axis(0), &owners) + gaussian(len, 5, &mut rng)))
        });
        let (ours, plain) = (solve(&x, &y).objective, plain_descent(&x, &y));
        assert!(ours <= 1.002 * plain, "seed {seed}: {ours} against {plain}");
    }
}
