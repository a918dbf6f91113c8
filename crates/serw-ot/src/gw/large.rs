//! The search on many points: a race on low-rank distances, then a descent on the true ones.

use rayon::prelude::*;

use super::anneal::{Annealer, Sketch};
use super::descent::Descent;
use super::spectrum::{Agreement, Spectrum, Starts};
use super::{Found, GwSpace, PRECISION};
use crate::cost::STORED_BYTES;
use crate::search::isometry::Eccentricities;
use crate::search::{Climb, Level, Race, Score, finalists};
use crate::{ExactSolver, Result, Search};

/// Features of each space.
pub(super) const RANK: usize = 48;

/// Rough clusters rank the turns of a nearly symmetric shape by chance, so this many starts reach
/// the finest ones, or as many as have so many points between them.
const CONTENDERS: usize = 16;
const CONTENDED_POINTS: usize = 1 << 16;

/// Up to this many points, the usual descent is followed on the points from its first step.
/// Above, it joins the race on the finest clusters.
const USUAL_POINTS: usize = 4096;

/// Annealing on the true distances takes cubic time, so it stops at this many points.
const MOST_ANNEALED: usize = 2048;

pub(super) fn find(
    sides: (&GwSpace, &GwSpace),
    eccentricities: &Eccentricities,
    search: &Search,
) -> Result<Found> {
    let (x, y) = (&sides.0.space, &sides.1.space);
    let spectra = rayon::join(|| sides.0.spectrum(), || sides.1.spectrum());
    let spectra = (spectra.0?, spectra.1?);
    let (score, features) = (Agreement(spectra.0, spectra.1), (spectra.0.side(), spectra.1.side()));
    // On rough spaces, clusters rank the starts poorly and more are followed.
    let is_rough =
        spectra.0.is_rough && x.cloud().is_none() || spectra.1.is_rough && y.cloud().is_none();
    let count =
        search.starts.unwrap_or(search.starts_for(x.len()).max(if is_rough { 48 } else { 1 }));
    let finalists = finalists(count, x.len());
    let starts = Starts::new(spectra, search.seed);
    let mut race = Race::new(&score, features);
    race.contenders = (CONTENDED_POINTS / x.len()).min(CONTENDERS);
    // Clusters can misjudge a basin, and that of the usual descent is the one to beat.
    let mut usual = (count > 1 && !is_rough).then(|| starts.after_usual_step());
    race.latecomer = usual.take_if(|_| x.len() > USUAL_POINTS);
    let moments: Vec<_> =
        usual.into_iter().chain(race.run(starts.moments(count), finalists)?).collect();

    let cap = search.step_cap();
    let level = Level::new(features.0, features.1, RANK);
    let mut climbs = level.climb_all(&score, &moments, finalists, PRECISION, cap)?;
    let shortfall = |climbs: &[Climb]| score.ceiling() - climbs[0].value;
    let copy = eccentricities.missed_copy(x, y, 2.0 * shortfall(&climbs));
    level.challenge(&score, &mut climbs, copy, PRECISION, cap)?;

    // A last descent wins a few hundredths of what is unseen.
    let reached = shortfall(&climbs);
    let matters = is_rough || Spectrum::unseen(spectra) > 0.05 * reached;
    if !matters || x.len() * x.len() > STORED_BYTES / size_of::<f32>() {
        let Climb { coupling, steps, capped, .. } = climbs.swap_remove(0);
        return Ok(Found { coupling, steps, capped });
    }
    let spaces = (&sides.0.standardised(), &sides.1.standardised());
    let mut origins: Vec<Origin> = climbs.into_iter().map(Origin::Climb).collect();
    if is_rough {
        // With the usual single descent, the search is a gain on it and not a gamble.
        origins.push(Origin::Product);
        if x.len() <= MOST_ANNEALED && !sides.0.is_lopsided() && !sides.1.is_lopsided() {
            origins.extend((0..count.min(3) - 1).map(Origin::Annealed));
        }
    }
    let descend = |origin: Origin| {
        let descent = match origin {
            Origin::Climb(climb) => {
                Descent::new(spaces, (climb.coupling, climb.steps), ExactSolver::default(), cap)
                    .descend(PRECISION)?
            }
            Origin::Product => Descent::usual(spaces, cap)?,
            Origin::Annealed(start) => {
                let sketches = [spectra.0, spectra.1].map(|side| Sketch::new(side, usize::MAX));
                let mut annealer = Annealer::new((&sketches[0], &sketches[1]));
                annealer.anneal_slowly(spaces, &starts.moment(start))?;
                let (vertex, solver) = annealer.harden(10.0 * PRECISION * reached)?;
                Descent::new(spaces, (vertex, 1), solver, cap)
            }
        };
        let descent = descent.polish(PRECISION)?;
        Ok((descent.objective, descent.found()))
    };
    let polished = origins.into_par_iter().map(descend).collect::<Result<Vec<_>>>()?;
    Ok(polished.into_iter().min_by(|p, q| p.0.total_cmp(&q.0)).expect("there is a start").1)
}

/// Where a descent on the true distances comes from.
enum Origin {
    Climb(Climb),
    Product,
    /// The start with this index, annealed on the true distances.
    Annealed(usize),
}
