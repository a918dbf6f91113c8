//! Clusters of equal mass at every scale, so that each coarse problem is an assignment.

use ndarray::{Array2, ArrayView2, s};
use serw_linalg::simd::{lanes, vectorized};

use super::Weights;
use crate::order::pair_quantiles;

/// Features that decide the clusters.
const LEADING: usize = 16;

type Point = [f64; LEADING];

#[derive(Clone, Copy)]
struct Member {
    point: Point,
    weight: f64,
    index: usize,
    key: f64,
}

/// The points in an order in which any run of equal mass is a compact cluster.
pub(crate) struct Hierarchy<'a> {
    features: ArrayView2<'a, f64>,
    order: Vec<(usize, f64)>,
}

impl<'a> Hierarchy<'a> {
    /// Halves the mass across its principal direction, again and again, into `leaves` parts.
    pub fn new(features: ArrayView2<'a, f64>, weights: &Weights, leaves: usize) -> Self {
        let member = |(index, row): (usize, ndarray::ArrayView1<f64>)| {
            let point = lanes(|axis| row.get(axis).copied().unwrap_or(0.0));
            Member { point, weight: weights[index], index, key: 0.0 }
        };
        let mut members: Vec<Member> = features.outer_iter().enumerate().map(member).collect();
        bisect(&mut members, 0.0, (0.0, 1.0), leaves);
        let order = members.iter().map(|member| (member.index, member.weight)).collect();
        Self { features, order }
    }

    /// The first `rank` features of each cluster's centre. A point on a border counts on both sides.
    pub fn centroids(&self, clusters: usize, rank: usize) -> Array2<f64> {
        let mut centroids = Array2::zeros((clusters, rank));
        let shares = (0..clusters).map(|cluster| (cluster, 1.0 / clusters as f64));
        pair_quantiles(self.order.iter().copied(), shares, |point, cluster, mass| {
            let features = self.features.slice(s![point, ..rank]);
            centroids.row_mut(cluster).scaled_add(mass * clusters as f64, &features);
        });
        centroids
    }

    /// The point in the middle of each cluster's run: a stratified sample.
    pub fn representatives(&self, clusters: usize) -> Vec<usize> {
        let (mut points, mut mass) = (Vec::with_capacity(clusters), 0.0);
        for &(point, weight) in &self.order {
            mass += weight;
            points.resize(((mass * clusters as f64).round() as usize).min(clusters), point);
        }
        points
    }
}

/// `before` is the mass ahead of `members` in the order, and `span` the range of cumulative mass
/// that they stand for. Cutting at the middle of the span keeps the rounding of one cut from
/// shifting the next.
fn bisect(members: &mut [Member], before: f64, span: (f64, f64), leaves: usize) {
    if leaves < 2 || members.len() < 2 {
        return;
    }
    vectorized(
        #[inline(always)]
        || project_on_principal_direction(members),
    );
    let mut keys: Vec<(f64, usize)> = members.iter().map(|member| member.key).zip(0..).collect();
    keys.sort_unstable_by(|p, q| p.0.total_cmp(&q.0));
    let sorted: Vec<Member> = keys.iter().map(|key| members[key.1]).collect();
    members.copy_from_slice(&sorted);
    let middle = span.0.midpoint(span.1);
    let (mut cut, mut mass) = (0, before);
    while cut < members.len() && mass + members[cut].weight * 0.499 < middle {
        mass += members[cut].weight;
        cut += 1;
    }
    let (low, high) = members.split_at_mut(cut);
    bisect(low, before, (span.0, middle), leaves / 2);
    bisect(high, mass, (middle, span.1), leaves / 2);
}

/// Power iterations from the outermost point, so that a turned or shuffled copy is cut alike.
#[inline(always)]
fn project_on_principal_direction(members: &mut [Member]) {
    let total: f64 = members.iter().map(|member| member.weight).sum();
    let mut mean = [0.0; LEADING];
    for member in members.iter() {
        mean = lanes(|axis| mean[axis] + member.weight / total * member.point[axis]);
    }
    let (mut direction, mut farthest) = ([0.0; LEADING], 0.0);
    for member in members.iter_mut() {
        member.point = lanes(|axis| member.point[axis] - mean[axis]);
        let square = dot(&member.point, &member.point);
        if square > farthest {
            (direction, farthest) = (member.point, square);
        }
    }
    for _ in 0..5 {
        let length = dot(&direction, &direction).sqrt().max(f64::MIN_POSITIVE);
        let unit: Point = lanes(|axis| direction[axis] / length);
        direction = [0.0; LEADING];
        for member in members.iter_mut() {
            member.key = dot(&member.point, &unit);
            direction =
                lanes(|axis| direction[axis] + member.weight * member.key * member.point[axis]);
        }
    }
}

#[inline(always)]
fn dot(p: &Point, q: &Point) -> f64 {
    let halves: [f64; 8] = lanes(|axis| p[axis] * q[axis] + p[axis + 8] * q[axis + 8]);
    let quarters: [f64; 4] = lanes(|axis| halves[axis] + halves[axis + 4]);
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}
