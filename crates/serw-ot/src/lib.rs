//! Exact optimal transport, Gromov-Wasserstein and Procrustes transport.

mod control;
mod cost;
mod coupling;
mod entropic;
mod error;
mod exact;
mod geometry;
mod gw;
mod lower_bound;
mod names;
mod order;
mod procrustes;
mod search;
mod sliced;
mod solution;
mod subspace;
mod support;

pub use control::{Control, checkpoint};
pub use cost::LinearProblem;
pub use coupling::{Coupling, CouplingRows, Flow, Plan};
pub use entropic::{EntropicGw, Loss, Potentials, SinkhornSolver, entropic_gw, gw_loss, sinkhorn};
pub use error::{Error, Result, check_finite, check_memory};
pub use exact::{ExactSolver, exact_transport};
pub use geometry::{Metric, PointCloud, Space, Weights, first_copies, lexicographic, unit_rows};
pub use gw::{GwSpace, gromov_wasserstein, gw_objective};
pub use lower_bound::{Strength, gw_lower_bound};
pub use order::pair_quantiles;
pub use procrustes::{Alignment, Procrustes};
pub use search::Search;
pub use sliced::{rotation_invariant_sgw, sliced_gw, sliced_gw_along};
pub use solution::{Solution, Stop};
pub use subspace::subspace_robust;
