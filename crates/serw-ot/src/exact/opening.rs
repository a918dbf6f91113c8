//! The choice of first prices, when no earlier solve has left any.

use super::coarse::coarse_prices;
use super::market::Market;
use crate::cost::Cost;
use crate::{Result, Weights};

/// Fewer columns than this are solved as fast from prices of 0.
const FEWEST_COLUMNS: usize = 400;

/// In more dimensions than this, clusters are too loose to help.
const MOST_DIMENSIONS: usize = 16;

/// Independent samples of one size fill at most 1/e of the columns exactly.
const PAIRED: f64 = 0.9;

/// Bids a row in which near copies settle.
const FEW_BIDS: f64 = 3.0;

impl<'a> Market<'a> {
    /// A first market, at the prices of a smaller problem where those beat prices of 0.
    pub fn cold(cost: Cost<'a>, weights: (&Weights, &Weights)) -> Result<Self> {
        let columns = weights.1.len();
        let mut market = Self::new(cost, weights, vec![0.0; columns], None);
        if columns < FEWEST_COLUMNS || market.is_top_heavy() {
            return Ok(market);
        }
        // A shifted grid looks paired too, but its auction has far to go.
        if market.is_paired() && market.bid(3.0 * market.spacing(), FEW_BIDS) {
            return Ok(market);
        }
        let prices = match cost {
            Cost::Points(x, y) if x.ncols() <= MOST_DIMENSIONS => {
                Some(coarse_prices(x, y, weights)?)
            }
            Cost::Points(..) | Cost::Double(_) => market.sampled_prices()?,
            // A search suggests its own.
            Cost::Single(_) | Cost::Affinity(..) => None,
        };
        if let Some(prices) = prices {
            market.reprice(&prices);
        }
        Ok(market)
    }

    /// Whether the rows' first choices fill nearly every column, as between near copies. A smaller
    /// problem would part the twins, and its prices would be far too steep.
    fn is_paired(&self) -> bool {
        let ((a, b), mut wanted) = (&self.weights, vec![0.0; self.prices.len()]);
        for (list, mass) in self.lists.iter().zip(a.iter()) {
            wanted[list.columns[list.choose(&self.prices).place] as usize] += mass;
        }
        let filled =
            b.iter().zip(wanted).filter(|(room, mass)| (mass - *room).abs() < 0.01 * *room);
        filled.map(|(room, _)| room).sum::<f64>() > PAIRED
    }

    /// Whether each side has a point with most of its mass, which would be most of any clusters.
    fn is_top_heavy(&self) -> bool {
        [&self.weights.0, &self.weights.1].iter().all(|side| side.iter().any(|&mass| mass > 0.5))
    }
}
