//! Running a method by its name.

use ndarray::Array2;
use serw_embed::{Distortion, distortion};
use serw_ot::{
    EntropicGw, Error, ExactSolver, GwSpace, LinearProblem, Loss, Result, SinkhornSolver, Solution,
    Stop, Strength, Weights, entropic_gw, require, rotation_invariant_sgw, sliced_gw,
    subspace_robust,
};

use crate::robust::{self, SharedSpace};
use crate::{Data, Method, Options, Prepared};

/// What a method found.
#[derive(Debug, Clone)]
pub struct Comparison {
    /// The numbers and the coupling.
    pub solution: Solution,
    /// For the SERW family, both sets in one space.
    pub shared: Option<SharedSpace>,
    /// What the user should be told, such as a neighbour graph that had to be joined.
    pub notices: Vec<String>,
}

impl Comparison {
    /// Whether `method`, which made this, trains its embeddings but found the fixed ones better.
    pub fn kept_fixed_embeddings(&self, method: Method) -> bool {
        matches!(method, Method::Serw | Method::Erw)
            && self.shared.as_ref().is_some_and(|shared| !shared.x.is_trained())
    }

    /// For the SERW family, the distortion of X's embedding and of Y's. It visits every pair of
    /// points, so it is measured only when asked for.
    pub fn distortions(&self) -> Result<Option<(Distortion, Distortion)>> {
        let Some(SharedSpace { x, y, .. }) = &self.shared else { return Ok(None) };
        let measure = |side: &robust::Embedded| distortion(side.space(), side.coordinates());
        Ok(Some((measure(x)?, measure(y)?)))
    }
}

/// Compares two data sets.
pub fn distance(x: &Data, y: &Data, method: Method, options: &Options) -> Result<Comparison> {
    compare(&Prepared::new(x, options), &Prepared::new(y, options), method)
}

/// [`distance`] between data sets that are prepared once for many comparisons, under one set of
/// options.
pub fn compare(x: &Prepared, y: &Prepared, method: Method) -> Result<Comparison> {
    let options = x.options();
    require!(options == y.options(), "the two data sets were prepared under different options");
    let search = options.search();
    search.check()?;
    let blame_both = |error| match error {
        Error::Invalid(why) => {
            Error::Invalid(format!("{} and {}: {why}", x.data().name, y.data().name))
        }
        other => other,
    };
    let (solution, shared) = match method {
        Method::Ot | Method::Sinkhorn => {
            let (x, y) = both(x, y, Prepared::ground)?;
            let problem = LinearProblem::between(&x, &y).map_err(blame_both)?;
            (transport(&problem, method, options)?, None)
        }
        Method::Gw => {
            let (x, y) = &both(x, y, Prepared::gw_space)?;
            (bounded(x.compare(y, &search)?, x, y, options)?, None)
        }
        Method::EntropicGw => {
            let settings = EntropicGw { epsilon: options.epsilon, loss: options.loss, search };
            let mut solution = entropic_gw(&x.space()?, &y.space()?, &settings)?;
            if options.loss == Loss::Square {
                solution = bounded(solution, &*x.gw_space()?, &*y.gw_space()?, options)?;
            }
            (solution, None)
        }
        Method::Sgw if options.rotation_invariant => {
            (rotation_invariant_sgw(&x.space()?, &y.space()?, options.projections, &search)?, None)
        }
        Method::Sgw => {
            (sliced_gw(&x.space()?, &y.space()?, options.projections, options.seed)?, None)
        }
        Method::Srw => {
            let dim = options.dim_for(&[x.data().values.dim(), y.data().values.dim()]);
            let solution = subspace_robust(&x.ground()?, &y.ground()?, dim, options.max_iterations);
            (solution.map_err(blame_both)?, None)
        }
        Method::Fserw | Method::Serw | Method::Erw => {
            options.training.check()?;
            let dim = options.dim_for(&[x.data().values.dim(), y.data().values.dim()]);
            let (x, y) = rayon::join(|| x.embedding(dim), || y.embedding(dim));
            let mut fit = robust::fserw(&x?, &y?, &search)?;
            if options.certify && method == Method::Fserw {
                fit = fit.certified(options.max_iterations)?;
            }
            let fit = match method {
                Method::Serw => robust::serw(&fit, &options.training, &search)?,
                Method::Erw => robust::erw(&fit, &options.training, &search)?,
                _ => fit,
            };
            (fit.solution, Some(fit.shared))
        }
    };
    Ok(Comparison { solution, shared, notices: [x.notices(), y.notices()].concat() })
}

/// Prepares both sides, at the same time if they are large enough to pay for a second thread.
fn both<'a, T: Send>(
    x: &Prepared<'a>,
    y: &Prepared<'a>,
    prepare: fn(&Prepared<'a>) -> Result<T>,
) -> Result<(T, T)> {
    let (x, y) = match x.data().values.len().min(y.data().values.len()) {
        ..50_000 => (prepare(x), prepare(y)),
        _ => rayon::join(|| prepare(x), || prepare(y)),
    };
    Ok((x?, y?))
}

/// Adds Mémoli's second bound, which costs a small part of a solve, or on request the third.
fn bounded(solution: Solution, x: &GwSpace, y: &GwSpace, options: &Options) -> Result<Solution> {
    if solution.stop == Stop::Optimal {
        return Ok(solution);
    }
    let strength = if options.certify { Strength::Third } else { Strength::Second };
    Ok(solution.with_lower_bound(x.lower_bound(y, strength)?))
}

/// Transport at a given `cost`, in which `inf` forbids a pair. Absent weights are uniform.
pub fn distance_from_cost(
    cost: Array2<f64>,
    weights: (Option<Weights>, Option<Weights>),
    method: Method,
    options: &Options,
) -> Result<Solution> {
    transport(&LinearProblem::from_cost(cost, weights.0, weights.1)?, method, options)
}

fn transport(problem: &LinearProblem, method: Method, options: &Options) -> Result<Solution> {
    match method {
        Method::Ot => ExactSolver::with_max_iterations(options.max_iterations).solve(problem),
        Method::Sinkhorn => SinkhornSolver::new(options.epsilon)
            .with_max_iterations(options.max_iterations)
            .solve(problem),
        _ => Err(Error::Invalid(format!(
            "{method} needs two data sets; a cost matrix suits ot and sinkhorn"
        ))),
    }
}
