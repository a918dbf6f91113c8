//! The data of a problem: weights, points and the distances between them.

mod copies;
mod expansion;
mod hierarchy;
mod points;
mod space;
mod weights;

pub use copies::{first_copies, lexicographic};
pub(crate) use hierarchy::Hierarchy;
pub use points::{Metric, PointCloud, unit_rows};
pub(crate) use points::{row, row_major};
pub use space::Space;
pub use weights::Weights;
