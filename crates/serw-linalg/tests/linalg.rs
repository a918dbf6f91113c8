//! Factorisations by their residuals, and every instruction set against plain arithmetic.

use ndarray::{Array2, s};
use serw_linalg::random::{gaussian, stream};
use serw_linalg::simd::{Isa, WIDE, available, lanes, squared_distance};
use serw_linalg::{Cholesky, nearest_orthogonal, par_product, svd, symmetric_eigen, with_isa};

fn largest(errors: Array2<f64>) -> f64 {
    errors.fold(0.0, |largest: f64, error| largest.max(error.abs()))
}

#[test]
fn factorisations_rebuild_their_matrix_at_any_scale() {
    for (size, unit) in [(1, 1.0), (7, 1e-150), (150, 1e150)] {
        let a = gaussian(size, size, &mut stream(0, size as u64));
        let gram = a.dot(&a.t()) + Array2::<f64>::eye(size);
        let eigen = symmetric_eigen((&gram * unit).view()).unwrap();
        assert!(eigen.values.windows(2).into_iter().all(|pair| pair[0] >= pair[1]));
        assert!(
            largest((&eigen.vectors * &eigen.values / unit).dot(&eigen.vectors.t()) - &gram)
                < 1e-10
        );
        let parts = svd((&a * unit).view()).unwrap();
        assert!(largest((&parts.u * &parts.values / unit).dot(&parts.v.t()) - &a) < 1e-11);
        let (rotation, norm) = nearest_orthogonal(a.view()).unwrap();
        assert!(((&rotation * &a).sum() - norm).abs() < 1e-9);
        let mut solved = a.clone();
        Cholesky::new(gram.view()).unwrap().solve_in_place(solved.view_mut());
        assert!(largest(gram.dot(&solved) - &a) < 1e-10);
    }
    assert!(svd(Array2::from_elem((2, 2), f64::NAN).view()).is_err());
}

#[test]
fn products_take_any_layout() {
    let (a, b) = (gaussian(301, 400, &mut stream(1, 0)), gaussian(150, 200, &mut stream(1, 1)));
    let (a, b) = (a.slice(s![..;-1, ..;2]), b.t());
    assert!(largest(par_product(a, b) - a.dot(&b)) < 1e-11);
}

#[test]
fn every_instruction_set_gives_the_bits_of_plain_arithmetic() {
    let values = gaussian(2, 100, &mut stream(2, 0));
    let (xs, ys) = (values.row(0).to_vec(), values.row(1).to_vec());
    let (x, y): ([f64; WIDE], [f64; WIDE]) = (lanes(|k| xs[k]), lanes(|k| ys[k]));
    let whole: [u32; WIDE] = lanes(|k| xs[k].to_bits() as u32);
    let single: [f32; WIDE] = lanes(|k| 10.0 * x[k] as f32);
    let mut halves = single.to_vec();
    while halves.len() > 1 {
        let upper = halves.split_off(halves.len() / 2);
        halves.iter_mut().zip(upper).for_each(|(lower, upper)| *lower += upper);
    }
    let distance = squared_distance(&xs, &ys);
    for level in available() {
        with_isa!(level, |isa| {
            let (a, b) = (isa.wide(x), isa.wide(y));
            assert_eq!(
                (a * b + a.min(b) - a.max(b)).lanes,
                lanes(|k| x[k] * y[k] + x[k].min(y[k]) - x[k].max(y[k]))
            );
            assert_eq!(a.lowest(), x.into_iter().fold(f64::INFINITY, f64::min));
            assert_eq!(
                a.at_most(x[3]),
                (0..WIDE).map(|k| u32::from(x[k] <= x[3]) << k).sum::<u32>()
            );
            let wrapped = isa.wide(whole) - isa.splat(whole[5] + 1);
            assert_eq!(
                Some(wrapped.lowest()),
                whole.iter().map(|v| v.wrapping_sub(whole[5] + 1)).min()
            );
            assert_eq!((isa.wide(whole) & isa.splat(0xF0F)).lanes, whole.map(|v| v & 0xF0F));
            assert_eq!(squared_distance(&xs, &ys), distance);
            assert_eq!(isa.wide(single).sum(), halves[0]);
            assert_eq!(isa.wide(single).lowest(), single.into_iter().fold(f32::MAX, f32::min));
            for (rough, power) in isa.wide(single).rough_exp2().lanes.into_iter().zip(single) {
                assert!((0.9999..1.062).contains(&(rough / power.exp2())), "2^{power}");
            }
        });
    }
}
