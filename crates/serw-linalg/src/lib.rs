//! Dense linear algebra and SIMD dispatch for serw.
//!
//! faer stays behind the non-generic functions of this crate, so that it is compiled once.
//! Work is split among threads in blocks whose size does not depend on the number of threads,
//! which makes every result the same at any thread count.

mod aligned;
mod bridge;
mod decompose;
pub mod elementary;
mod mirror;
mod product;
pub mod random;
pub mod simd;
mod sparse;
mod sum;
mod wide;

pub use decompose::{
    Cholesky, Eigen, LinalgError, Svd, nearest_orthogonal, orthonormal_columns, svd,
    symmetric_eigen,
};
pub use mirror::symmetrise;
pub use product::{Real, block_height, par_product, par_product_into, product};
pub use sparse::SparseRows;
pub use sum::Compensated;
