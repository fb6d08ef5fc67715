//! What k passes in n trials say about a rate.

use std::fmt;

use serde::{Serialize, Serializer};
use statrs::function::beta::inv_beta_reg;

use super::ALPHA;

/// The standard normal quantile at `1 - ALPHA / 2`.
const Z: f64 = 1.959_963_984_540_054;

/// A two-sided 95% interval. In JSON it is `[low, high]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Serialize for Interval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.low, self.high].serialize(serializer)
    }
}

/// `k` passes in `n` trials, where `n` is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Proportion {
    k: u32,
    n: u32,
}

impl Proportion {
    /// `None` if nothing was measured.
    pub fn new(passed: u32, failed: u32) -> Option<Self> {
        let n = passed.saturating_add(failed);
        (n > 0).then_some(Self { k: passed, n })
    }

    pub fn k(self) -> u32 {
        self.k
    }

    pub fn n(self) -> u32 {
        self.n
    }

    pub fn rate(self) -> f64 {
        f64::from(self.k) / f64::from(self.n)
    }

    /// The Clopper-Pearson interval. Wilson's is narrower, but covers worst near 0 and 1, which is
    /// where rates of compliance are.
    pub fn interval(self) -> Interval {
        let failures = Self { k: self.n - self.k, n: self.n };
        Interval {
            low: self.lower_bound(ALPHA / 2.0),
            high: 1.0 - failures.lower_bound(ALPHA / 2.0),
        }
    }

    fn lower_bound(self, tail: f64) -> f64 {
        match self.k {
            0 => 0.0,
            k => inv_beta_reg(f64::from(k), f64::from(self.n - k) + 1.0, tail),
        }
    }

    /// pass^k: the unbiased estimate of the chance that `runs` fresh trials all pass. There is none
    /// for more runs than were made.
    pub fn all_pass(self, runs: u32) -> Option<f64> {
        let next_passes = |i| f64::from(self.k.saturating_sub(i)) / f64::from(self.n - i);
        (runs <= self.n).then(|| (0..runs).map(next_passes).product())
    }

    /// The interval of [`Self::all_pass`].
    pub fn all_pass_interval(self, runs: u32) -> Interval {
        let Interval { low, high } = self.interval();
        Interval { low: low.powf(runs.into()), high: high.powf(runs.into()) }
    }

    /// Newcombe's hybrid score interval for this rate minus the other.
    pub fn difference_interval(self, other: Self) -> Interval {
        let (a, b) = (self.rate(), other.rate());
        let (around_a, around_b) = (self.wilson(), other.wilson());
        Interval {
            low: a - b - (a - around_a.low).hypot(around_b.high - b),
            high: a - b + (around_a.high - a).hypot(b - around_b.low),
        }
    }

    fn wilson(self) -> Interval {
        let (k, n) = (f64::from(self.k), f64::from(self.n));
        let centre = (k + Z * Z / 2.0) / (n + Z * Z);
        let reach = Z * (k * (n - k) / n + Z * Z / 4.0).sqrt() / (n + Z * Z);
        Interval { low: (centre - reach).max(0.0), high: (centre + reach).min(1.0) }
    }
}

impl fmt::Display for Proportion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.k, self.n)
    }
}

/// The fewest trials whose interval starts at `bound` or above, when `failures` of them fail.
/// `None` if a million would not do, as for a bound of 1.
pub fn trials_to_show(bound: f64, failures: u32) -> Option<u32> {
    trials_for_lower_bound(bound, failures, ALPHA / 2.0)
}

fn trials_for_lower_bound(bound: f64, failures: u32, tail: f64) -> Option<u32> {
    let shows = |n: u32| Proportion { k: n - failures, n }.lower_bound(tail) >= bound;
    let (mut too_few, mut enough) = (failures, 1_000_000);
    if too_few >= enough || !shows(enough) {
        return None;
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        *(if shows(middle) { &mut enough } else { &mut too_few }) = middle;
    }
    Some(enough)
}

/// Expected values come from scipy 1.17.1 and statsmodels 0.15.0.
#[cfg(test)]
mod tests {
    use statrs::function::beta::beta_reg;

    use super::*;
    use crate::stats::assert_near;

    fn of(k: u32, n: u32) -> Proportion {
        Proportion { k, n }
    }

    #[track_caller]
    fn assert_interval(found: Interval, low: f64, high: f64) {
        assert_near(found.low, low, 1e-8);
        assert_near(found.high, high, 1e-8);
    }

    #[test]
    fn clopper_pearson_matches_the_reference() {
        assert_interval(of(0, 1).interval(), 0.0, 0.975);
        assert_interval(of(0, 5).interval(), 0.0, 0.521823750);
        assert_interval(of(3, 5).interval(), 0.146632800, 0.947255049);
        assert_interval(of(5, 5).interval(), 0.478176250, 1.0);
        assert_interval(of(9, 10).interval(), 0.554983883, 0.997471421);
        assert_interval(of(19, 20).interval(), 0.751267237, 0.998734911);
        assert_interval(of(30, 30).interval(), 0.884296692, 1.0);
        assert_near(of(14, 14).lower_bound(ALPHA), 0.807363824, 1e-8);
        assert_near(of(21, 22).lower_bound(ALPHA), 0.801877868, 1e-8);
    }

    #[test]
    fn the_lower_bound_leaves_exactly_its_tail_at_any_size() {
        for n in (1..=60).chain([200, 1_000, 10_000]) {
            for k in [1, n / 3, n / 2, n - 1, n].into_iter().filter(|&k| k > 0) {
                let Interval { low, high } = of(k, n).interval();
                assert!(low < of(k, n).rate() && of(k, n).rate() <= high);
                assert_near(beta_reg(k.into(), (n - k + 1).into(), low), ALPHA / 2.0, 1e-7);
            }
        }
    }

    #[test]
    fn wilson_matches_the_reference() {
        assert_interval(of(0, 1).wilson(), 0.0, 0.793450686);
        assert_interval(of(0, 5).wilson(), 0.0, 0.434482465);
        assert_interval(of(3, 5).wilson(), 0.230724281, 0.882379226);
        assert_interval(of(5, 5).wilson(), 0.565517535, 1.0);
        assert_interval(of(9, 10).wilson(), 0.595849973, 0.982123787);
        assert_interval(of(19, 20).wilson(), 0.763868807, 0.991118551);
        assert_interval(of(30, 30).wilson(), 0.886486607, 1.0);
    }

    #[test]
    fn newcombe_matches_the_reference() {
        assert_interval(of(5, 5).difference_interval(of(0, 5)), 0.385549006, 1.0);
        assert_interval(of(5, 5).difference_interval(of(3, 5)), -0.118182438, 0.769275719);
        assert_interval(of(10, 10).difference_interval(of(6, 10)), 0.038385821, 0.687326230);
        assert_interval(of(19, 20).difference_interval(of(12, 20)), 0.090238775, 0.567343486);
        assert_interval(of(5, 5).difference_interval(of(5, 5)), -0.434482465, 0.434482465);
        assert_interval(of(56, 70).difference_interval(of(48, 80)), 0.052431472, 0.333872654);
    }

    #[test]
    fn pass_to_the_k_matches_the_reference() {
        for (k, n, runs, expected) in
            [(4, 5, 3, 0.4), (9, 10, 5, 0.5), (19, 20, 10, 0.5), (2, 5, 3, 0.0)]
        {
            assert_near(of(k, n).all_pass(runs).unwrap(), expected, 1e-8);
        }
        assert_eq!(of(5, 5).all_pass(6), None);
        assert_interval(of(5, 5).all_pass_interval(5), 0.025, 1.0);
    }

    #[test]
    fn the_trials_that_a_bound_needs_match_the_reference() {
        let table = [
            (0.80, [17, 26, 34], [14, 22, 30]),
            (0.90, [36, 54, 70], [29, 46, 61]),
            (0.95, [72, 110, 142], [59, 93, 124]),
        ];
        for (bound, two_sided, one_sided) in table {
            assert_eq!([0, 1, 2].map(|failed| trials_to_show(bound, failed).unwrap()), two_sided);
            let needed = |failed| trials_for_lower_bound(bound, failed, ALPHA).unwrap();
            assert_eq!([0, 1, 2].map(needed), one_sided);
        }
    }

    #[test]
    fn no_number_of_trials_shows_certainty() {
        assert_eq!(trials_to_show(1.0, 0), None);
        assert_eq!(trials_to_show(0.0, 0), Some(1));
    }

    #[test]
    fn nothing_measured_is_no_proportion() {
        assert_eq!(Proportion::new(0, 0), None);
    }
}
