//! Money spent on models.

use std::iter::Sum;

use serde::Serialize;

/// A sum of costs, some of which may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    /// The part that is known, in US dollars; `None` if no part is.
    pub usd: Option<f64>,
    /// How many attempts, or votes, cost an unknown amount on top of that.
    pub unknown: u32,
}

impl Cost {
    /// The whole sum, if every part of it is known.
    pub fn exact(self) -> Option<f64> {
        self.usd.filter(|_| self.unknown == 0)
    }
}

impl From<Option<f64>> for Cost {
    fn from(usd: Option<f64>) -> Self {
        Self { usd, unknown: usd.is_none().into() }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |total, cost| Self {
            usd: total.usd.into_iter().chain(cost.usd).reduce(|a, b| a + b),
            unknown: total.unknown + cost.unknown,
        })
    }
}
