//! What can go wrong, for every solver.

use ndarray::ArrayView2;
use serw_linalg::LinalgError;
use serw_linalg::simd::vectorized;

/// A solver's result.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a problem was refused or not solved. Messages count rows and columns from 1.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data or a setting is invalid; the message names the place and the cause.
    #[error("{0}")]
    Invalid(String),
    /// Every coupling uses a pair whose cost is infinite.
    #[error("no coupling has a finite cost: too many pairs are forbidden")]
    Infeasible,
    /// The job would hold more in memory than the limit allows.
    #[error("{what} needs {:.1} GiB, above the limit of {MEMORY_LIMIT_GIB} GiB; {instead}", .bytes / GIB)]
    TooLarge {
        /// The thing that does not fit.
        what: String,
        /// Its size.
        bytes: f64,
        /// What to do instead.
        instead: String,
    },
    /// A [`Control`](crate::Control) stopped the solver.
    #[error("cancelled")]
    Cancelled,
    /// A factorisation failed on valid input.
    #[error(transparent)]
    Numerical(#[from] LinalgError),
}

impl Error {
    /// Whether the input or the settings are at fault, rather than the solver.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Numerical(_) | Self::Cancelled)
    }

    /// Puts the name of what is at fault before a complaint about it.
    pub fn about(self, name: impl std::fmt::Display) -> Self {
        match self {
            Self::Invalid(message) => Self::Invalid(format!("{name}: {message}")),
            other => other,
        }
    }
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
/// A comparison with NaN does not hold.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}

const GIB: f64 = (1u64 << 30) as f64;
const MEMORY_LIMIT_GIB: f64 = 8.0;

/// Refuses a `rows × columns` matrix of `f64` that is above the limit on any one allocation.
pub fn check_memory(rows: usize, columns: usize, what: &str, instead: &str) -> Result<()> {
    let bytes = rows as f64 * columns as f64 * size_of::<f64>() as f64;
    if bytes <= MEMORY_LIMIT_GIB * GIB {
        return Ok(());
    }
    let what = format!("{what} ({rows} × {columns})");
    Err(Error::TooLarge { what, bytes, instead: instead.to_owned() })
}

/// Refuses an empty matrix, and names the first entry that is NaN or infinite.
pub fn check_finite(values: ArrayView2<f64>) -> Result<()> {
    check_entries(values, "is not a finite number", f64::is_finite)
}

/// Refuses an empty matrix, and names the first entry that is not `valid`.
pub(crate) fn check_entries(
    values: ArrayView2<f64>,
    fault: &str,
    valid: impl Fn(f64) -> bool,
) -> Result<()> {
    require!(values.nrows() > 0, "the set is empty: it has no rows");
    require!(values.ncols() > 0, "the rows have no columns");
    let all_valid = vectorized(
        #[inline(always)]
        || match values.as_slice_memory_order() {
            Some(values) => values.iter().fold(true, |all, &value| all & valid(value)),
            None => values.iter().all(|&value| valid(value)),
        },
    );
    if all_valid {
        return Ok(());
    }
    for ((row, column), &value) in values.indexed_iter() {
        require!(valid(value), "row {}, column {}: {value:?} {fault}", row + 1, column + 1);
    }
    Ok(())
}
