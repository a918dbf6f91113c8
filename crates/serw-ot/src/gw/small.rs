//! The search on a few hundred points at most, where every matrix stays in the processor's cache.
//!
//! The usual single descent sets the mark. A quick search beats it clearly on most problems, and
//! the others get a thorough one.

use super::anneal::{self, Annealer, End, Moment, RANK, Sketch};
use super::descent::{Descent, Spaces};
use super::soft::cooling;
use super::spectrum::{Agreement, Spectrum, Starts};
use super::standardised::Standardised;
use super::{Found, GwSpace, PRECISION};
use crate::search::isometry::Eccentricities;
use crate::search::{Climb, Level, Race, Score};
use crate::{ExactSolver, Result, Search, checkpoint};

const CLUSTERS: usize = 32;

/// Below this share of the agreement, an objective is decided by terms too fine for soft steps,
/// as beside an outlier or between far clusters.
const STIFF: f64 = 0.02;

/// The precision of a descent from a start. Another start would gain more than more digits.
const LOOSE: f64 = 10.0 * PRECISION;

/// One space's part in the search.
#[derive(Debug)]
pub(super) struct Outline {
    distances: Standardised,
    spectrum: Spectrum,
    points: Sketch,
    clusters: Sketch,
}

impl Outline {
    pub fn new(side: &GwSpace) -> Result<Self> {
        let spectrum = Spectrum::new(side, RANK)?;
        let [points, clusters] = [usize::MAX, CLUSTERS].map(|size| Sketch::new(&spectrum, size));
        Ok(Self { distances: side.standardised(), spectrum, points, clusters })
    }
}

pub(super) fn find(
    sides: (&GwSpace, &GwSpace),
    eccentricities: &Eccentricities,
    search: &Search,
) -> Result<Found> {
    let (x, y) = (sides.0.outline()?, sides.1.outline()?);
    let (spaces, cap) = ((&x.distances, &y.distances), search.step_cap());
    let usual = Descent::usual(spaces, cap)?;
    // Among ties a descent's path is a matter of luck, and the more so on few points.
    let has_ties = spaces.0.has_ties() || spaces.1.has_ties();
    let margin = 0.1 + if has_ties { 5.0 / spaces.1.len() as f64 } else { 0.0 };
    let is_done = |best: &Descent| {
        search.starts.is_none() && best.objective < (1.0 - margin) * usual.objective
    };
    let cells = spaces.0.len() * spaces.1.len();
    // As many as were asked for. Otherwise, the smaller the problem the more.
    let affordable =
        |least: usize, work: usize| search.starts.unwrap_or(least + work / (500 + cells));

    let mut seeker = Seeker::new((x, y), search, usual.objective);
    // A start costs the same at any size, so beside a larger problem more are cheap.
    let quick = (cells / 2000).max(6);
    seeker.race(search.starts.unwrap_or(quick))?;
    let mut best = seeker.follow_next()?.expect("there is a start");
    let (x_space, y_space) = (&sides.0.space, &sides.1.space);
    if let Some(twins) = eccentricities.missed_copy(x_space, y_space, 2.0 * best.objective) {
        best = best.or(Descent::guided(spaces, twins, cap)?.polish(PRECISION)?);
    }
    if best.objective < STIFF * seeker.score.ceiling() {
        for climb in seeker.climb(search.starts.unwrap_or(12))? {
            let start = (climb.coupling, climb.steps);
            best = best.or(Descent::new(spaces, start, ExactSolver::default(), cap).polish(LOOSE)?);
        }
    }
    if is_done(&best) {
        return Ok(best.found());
    }

    seeker.race(search.starts.unwrap_or(quick + 10))?;
    for _ in 1..affordable(4, 3000) {
        if !is_done(&best)
            && let Some(next) = seeker.follow_next()?
        {
            best = best.or(next);
        }
    }
    if x.spectrum.is_rough || y.spectrum.is_rough {
        for start in 0..affordable(2, 13_000) {
            if !is_done(&best) {
                best = best.or(seeker.follow_on_distances(start)?);
            }
        }
    }
    Ok(best.or(usual.polish(LOOSE)?).polish(PRECISION)?.found())
}

struct Seeker<'a> {
    spaces: Spaces<'a>,
    score: Agreement<'a>,
    starts: Starts<'a>,
    on_clusters: Annealer<'a>,
    on_points: Annealer<'a>,
    raced: usize,
    /// Where starts ended on the clusters, the best last.
    ends: Vec<End>,
    followed: Vec<Moment>,
    /// For the step from a soft coupling to a vertex.
    tolerance: f64,
    cap: usize,
}

impl<'a> Seeker<'a> {
    /// `mark` is an objective that has been reached.
    fn new((x, y): (&'a Outline, &'a Outline), search: &Search, mark: f64) -> Self {
        Self {
            spaces: (&x.distances, &y.distances),
            score: Agreement(&x.spectrum, &y.spectrum),
            starts: Starts::new((&x.spectrum, &y.spectrum), search.seed),
            on_clusters: Annealer::new((&x.clusters, &y.clusters)),
            on_points: Annealer::new((&x.points, &y.points)),
            raced: 0,
            ends: Vec::new(),
            followed: Vec::new(),
            tolerance: 5.0 * LOOSE * mark,
            cap: search.step_cap(),
        }
    }

    /// Anneals starts on the clusters until `count` have ended.
    fn race(&mut self, count: usize) -> Result<()> {
        for index in std::mem::replace(&mut self.raced, count)..count {
            checkpoint()?;
            let start = anneal::leading(&self.starts.moment(index));
            self.ends.push(self.on_clusters.run(start, cooling(0.45, 0.13, 6)));
        }
        self.ends.sort_by(|p, q| p.value.total_cmp(&q.value));
        Ok(())
    }

    /// Anneals the next end on the points, and descends.
    fn follow_next(&mut self) -> Result<Option<Descent<'a>>> {
        let Some(start) = self.next_end() else { return Ok(None) };
        let is_large = self.spaces.0.len() * self.spaces.1.len() > 25_000;
        let end = self.on_points.run(start, cooling(0.3, 0.07, if is_large { 10 } else { 5 }));
        self.on_points.linearise(&end.moment);
        if is_large {
            // So many points can be matched more finely than a few features tell.
            self.on_points.anneal_distances(self.spaces, 1.0, cooling(0.1, 0.05, 3))?;
        }
        self.descend().map(Some)
    }

    /// The best end on the clusters that is unlike those followed before.
    fn next_end(&mut self) -> Option<Moment> {
        let ceiling = self.score.ceiling() as f32;
        loop {
            let End { moment, value } = self.ends.pop()?;
            let near = 0.04 * (ceiling - value).abs();
            if self.followed.iter().all(|other| self.on_points.apart(&moment, other) > near) {
                self.followed.push(moment);
                return Some(moment);
            }
        }
    }

    /// The best ends of `count` starts under exact steps, which heed terms of every size.
    fn climb(&self, count: usize) -> Result<Vec<Climb>> {
        let (score, finalists) = (&self.score, count.div_ceil(4));
        let (x, y) = (score.0.side(), score.1.side());
        let moments = Race::new(score, (x, y)).run(self.starts.moments(count), finalists)?;
        Level::new(x, y, RANK).climb_all(score, &moments, finalists, 2.0 * LOOSE, self.cap)
    }

    /// Anneals on the true distances and descends, from a start itself.
    fn follow_on_distances(&mut self, start: usize) -> Result<Descent<'a>> {
        self.on_points.anneal_slowly(self.spaces, &self.starts.moment(start))?;
        self.descend()
    }

    fn descend(&mut self) -> Result<Descent<'a>> {
        let (start, solver) = self.on_points.harden(self.tolerance)?;
        Descent::new(self.spaces, (start, 1), solver, self.cap).polish(LOOSE)
    }
}
