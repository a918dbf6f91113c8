//! Blocks of distances in many dimensions, against differences taken one pair at a time.

use ndarray::s;
use serw_linalg::random::stream;
use serw_ot::PointCloud;

use crate::*;

/// Rows with this `share` of their entries filled, then a copy and a near copy of the first.
fn mostly_zeros(shape: (usize, usize), share: f64, rng: &mut Rng) -> Array2<f64> {
    let mut rows = gaussian(shape.0, shape.1, rng);
    rows.slice_mut(s![.., 1..]).mapv_inplace(|x| if rng.random_bool(share) { x } else { 0.0 });
    let first = rows.row(0).to_owned();
    rows.row_mut(1).assign(&first);
    rows.row_mut(2).assign(&first);
    rows[[2, 1]] += 1e-5;
    rows
}

#[test]
fn every_density_on_either_side_keeps_all_digits() {
    let shares = [0.0, 0.01, 0.2, 1.0];
    for seed in 0..96 {
        let (mut rng, pick) = (stream(seed, 30), seed as usize);
        let (n, m, dim) = (rng.random_range(3..150), rng.random_range(3..150), 60 + 5 * pick);
        let mut x = mostly_zeros((n, dim), shares[pick % 4], &mut rng);
        let mut y = mostly_zeros((m, dim), shares[pick / 4 % 4], &mut rng);
        let metric = [Metric::SqEuclidean, Metric::Euclidean, Metric::Cosine][pick / 16 % 3];
        if pick >= 48 && metric != Metric::Cosine {
            // A column of time stamps.
            [&mut x, &mut y].into_iter().for_each(|rows| rows.column_mut(0).fill(1.7e9));
        }
        let [queries, cloud] = [&x, &y].map(|rows| PointCloud::new(rows.clone(), metric).unwrap());
        let mut across = Array2::zeros((n, m - pick % 2));
        cloud.distances_from(x.view(), across.view_mut());
        for ((i, j), &distance) in across.indexed_iter() {
            assert_close(distance, queries.distance(i, &cloud, j), 1e-11);
        }
        let within = Space::from_points(y, metric).unwrap().distances().unwrap();
        for ((i, k), &distance) in within.indexed_iter() {
            assert_close(distance, cloud.distance(i, &cloud, k), 1e-11);
        }
    }
}
