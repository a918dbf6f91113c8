//! The schedule of the auction's ε, and the proof of the result.

use super::market::Market;
use crate::solution::CERTIFIED_GAP;
use crate::{Result, checkpoint};

/// The factor by which ε changes between phases.
const STEP: f64 = 4.0;

/// Bids a row after which ε is judged too small for the errors in the prices.
const PROMPT: f64 = 12.0;

/// With more of the mass left than this after a first auction, pivots beat a larger ε.
const HOPEFUL: f64 = 0.01;

/// So small a share of the mass is always left to a larger ε: a large assignment takes dozens of
/// pivots a row, however little is amiss.
const STRAGGLERS: f64 = 3e-4;

/// Bids a row after which pivots are cheaper, where they will finish the plan.
const BEFORE_PIVOTS: f64 = 8.0;

/// Bids a row after which a phase is left to the next, or to the shortest paths.
const PATIENT: f64 = 200.0;

/// ε never has to grow this many times unless no finite plan exists.
const MOST_RISES: usize = 40;

/// How far a market is settled.
#[derive(Clone, Copy)]
pub(super) enum Accuracy {
    /// To a complete plan in which no parcel has more slack than this.
    Slack(f64),
    /// Until the prices are right to about the spacing of a row's values.
    Spacing,
}

/// The evidence for a plan.
pub(super) struct Certificate {
    /// By how much the dual value falls short of the objective, rounding included.
    pub gap: f64,
    /// `Σ π |c|`, against which the gap is judged.
    pub scale: f64,
}

impl Certificate {
    pub fn holds(&self) -> bool {
        self.gap <= CERTIFIED_GAP * self.scale
    }
}

impl Market<'_> {
    /// Returns the number of phases, and whether `max_phases` ran out short of the accuracy.
    ///
    /// ε starts near the spacing of the values and grows until an auction ends promptly, which
    /// measures how wrong the prices are: a warm start needs little, and huge costs play no part.
    /// It then shrinks, each phase correcting the prices on a finer scale. The simplex takes over,
    /// as a last phase, where many rows split their mass, among ties, and where the mass that is left
    /// does not fall as fast as ε grows.
    pub fn settle(
        &mut self,
        accuracy: Accuracy,
        max_phases: Option<usize>,
    ) -> Result<(usize, bool)> {
        // Below a small part of the spacing, another phase would change few matches.
        let (tolerance, last_spacings) = match accuracy {
            Accuracy::Slack(tolerance) => (tolerance, 0.03),
            Accuracy::Spacing => (0.0, 1.0),
        };
        let (mut phases, max_phases) = (1, max_phases.unwrap_or(usize::MAX));
        let first_spacing = self.spacing();
        let mut epsilon = tolerance.max(3.0 * first_spacing);
        // Among ties the spacing shrinks with ε itself, and would never call a halt.
        let finest = 1e-4 * epsilon;
        self.release(epsilon);

        // The simplex has one try, and is not worth its tree for a rough assignment.
        let mut may_pivot = tolerance == 0.0 || !self.is_assignment();
        let pivots_early = may_pivot && self.splits_many_rows();
        let mut pivoted = |market: &mut Self, phases: usize| -> Result<bool> {
            Ok(std::mem::take(&mut may_pivot) && phases < max_phases && market.pivot(tolerance)?)
        };
        if pivots_early {
            phases = self.place_most(epsilon, max_phases)?;
            if pivoted(self, phases)? {
                return Ok((phases + 1, false));
            }
            self.release(epsilon);
        }
        let mut hoped = HOPEFUL * self.total_mass;
        while epsilon > 0.0 && !self.bid(epsilon, PROMPT) && phases < max_phases.min(MOST_RISES) {
            checkpoint()?;
            let unplaced = self.unplaced();
            let is_stuck = unplaced > std::mem::replace(&mut hoped, unplaced / STEP);
            if is_stuck && unplaced > STRAGGLERS * self.total_mass && pivoted(self, phases)? {
                return Ok((phases + 1, false));
            }
            (epsilon, phases) = (epsilon * STEP, phases + 1);
        }
        if phases == MOST_RISES {
            // Such prices are useless, and shortest paths will soon show what is wrong.
            self.restart();
            epsilon = 0.0;
        }
        let mut spacing = 0.0;
        while epsilon > tolerance && phases < max_phases {
            checkpoint()?;
            // A large ε spreads the values too, so a fall back to the first spacing shows no ties.
            let has_shrunk = 0.3 * std::mem::replace(&mut spacing, self.spacing()) > spacing;
            let has_ties = has_shrunk && spacing <= first_spacing;
            if has_ties && matches!(accuracy, Accuracy::Spacing) {
                break;
            }
            if has_ties && pivoted(self, phases)? {
                return Ok((phases + 1, false));
            }
            (epsilon, phases) = (epsilon / STEP, phases + 1);
            if epsilon <= 1.5 * tolerance || epsilon < finest.max(spacing * last_spacings) {
                if matches!(accuracy, Accuracy::Spacing) {
                    break;
                }
                epsilon = tolerance;
            }
            self.release(epsilon);
            // At ε = 0 an auction need not end, but its first bids are cheaper than paths.
            self.bid(epsilon, if epsilon > 0.0 { PATIENT } else { 2.0 });
        }
        if matches!(accuracy, Accuracy::Slack(_)) {
            self.complete()?;
        }
        Ok((phases, epsilon > tolerance))
    }

    /// Short auctions at a growing ε, until most of the mass or most of the rows are placed. By
    /// then the shortlists hold most of the arcs that pivots need. Returns the number of phases.
    fn place_most(&mut self, mut epsilon: f64, max_phases: usize) -> Result<usize> {
        let (rows, mut phases) = (self.lists.len(), 1);
        while !self.bid(epsilon, BEFORE_PIVOTS)
            && epsilon > 0.0
            && 10.0 * self.unplaced() > self.total_mass
            && 10 * (0..rows).filter(|&row| self.rows.is_open(row)).count() > rows
            && phases < max_phases.min(MOST_RISES / 4)
        {
            checkpoint()?;
            (epsilon, phases) = (epsilon * 2.0 * STEP, phases + 1);
        }
        Ok(phases)
    }

    /// Weak duality: the objective exceeds the minimum by at most the plan's mean slack, which a
    /// fresh scan of every row measures.
    pub fn certify(&mut self) -> Certificate {
        self.scan_all();
        self.certificate()
    }

    /// [`Market::certify`], when every row has just been scanned.
    pub fn certificate(&self) -> Certificate {
        let levels = self.levels();
        let mut certificate = Certificate { gap: 0.0, scale: 0.0 };
        for (column, parcel) in self.holdings() {
            let (mass, price) = (parcel.mass / self.total_mass, self.prices[column]);
            let slack = parcel.cost + price - levels[parcel.row];
            certificate.gap += mass * (slack.max(0.0) + 4.0 * f64::EPSILON * price.abs());
            certificate.scale += mass * parcel.cost.abs();
        }
        certificate
    }
}
