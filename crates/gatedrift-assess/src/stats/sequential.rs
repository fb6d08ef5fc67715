//! Wald's sequential test between a rate that is not acceptable and one that is good.

use gatedrift_spec::Sequential;

use super::ALPHA;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SequentialTest {
    /// What a pass adds to the log of the likelihood ratio.
    per_pass: f64,
    /// What a failure adds; it is negative.
    per_failure: f64,
}

/// How a sequential test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub pass: bool,
    /// How many outcomes it took.
    pub after: u32,
}

/// How a test with a cap behaves at one true rate. The remaining chance is that of no decision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OperatingPoint {
    pub pass: f64,
    pub fail: f64,
    pub mean_trials: f64,
}

impl SequentialTest {
    /// Needs `0 < p0 < p1 < 1`, which loading a check ensures.
    pub fn new(Sequential { p0, p1 }: Sequential) -> Self {
        Self { per_pass: (p1 / p0).ln(), per_failure: ((1.0 - p1) / (1.0 - p0)).ln() }
    }

    /// The first decision that the outcomes reach. They must be in launch order: how long a trial
    /// takes depends on its outcome, so the order of finishing is biased.
    pub fn decide(self, outcomes: impl IntoIterator<Item = bool>) -> Option<Decision> {
        let (mut passed, mut failed) = (0, 0);
        outcomes.into_iter().find_map(|outcome| {
            *(if outcome { &mut passed } else { &mut failed }) += 1;
            Some(Decision { pass: self.at(passed, failed)?, after: passed + failed })
        })
    }

    /// Whether the test passes or fails on reaching these counts; `None` if it goes on.
    pub fn at(self, passed: u32, failed: u32) -> Option<bool> {
        let evidence = f64::from(passed) * self.per_pass + f64::from(failed) * self.per_failure;
        (evidence.abs() >= boundary()).then_some(evidence > 0.0)
    }

    /// The fewest trials that can pass.
    pub fn trials_to_pass(self) -> u32 {
        (boundary() / self.per_pass).ceil() as u32
    }

    /// The exact behaviour at a true `rate`, when at most `cap` trials are run.
    pub fn operation(self, rate: f64, cap: u32) -> OperatingPoint {
        let mut operation = OperatingPoint::default();
        // The chance of being undecided after each trial, by the number of failures so far.
        let mut undecided = vec![1.0];
        for trial in 1..=cap {
            operation.mean_trials += undecided.iter().sum::<f64>();
            let mut next = vec![0.0; undecided.len() + 1];
            for (failed, chance) in undecided.iter().enumerate() {
                next[failed] += chance * rate;
                next[failed + 1] += chance * (1.0 - rate);
            }
            for (failed, chance) in (0..).zip(&mut next) {
                match self.at(trial - failed, failed) {
                    Some(true) => operation.pass += std::mem::take(chance),
                    Some(false) => operation.fail += std::mem::take(chance),
                    None => {}
                }
            }
            undecided = next;
        }
        operation
    }
}

fn boundary() -> f64 {
    ((1.0 - ALPHA) / ALPHA).ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_near;

    fn default() -> SequentialTest {
        SequentialTest::new(Sequential::default())
    }

    /// The decision when the trials at these positions fail, and the rest of twenty pass.
    fn failing(positions: &[u32]) -> Option<(bool, u32)> {
        let decision = default().decide((1..=20).map(|trial| !positions.contains(&trial)))?;
        Some((decision.pass, decision.after))
    }

    #[test]
    fn the_default_passes_at_7_of_7_or_11_of_12_or_16_of_18() {
        assert_eq!(failing(&[]), Some((true, 7)));
        assert_eq!(failing(&[7]), Some((true, 12)));
        assert_eq!(failing(&[7, 12]), Some((true, 18)));
        assert_eq!(failing(&[7, 12, 18]), None);
        assert_eq!(default().trials_to_pass(), 7);
    }

    #[test]
    fn the_default_fails_when_failures_come_too_soon() {
        assert_eq!(failing(&[1, 4]), Some((false, 4)));
        assert_eq!(failing(&[1, 5, 10]), Some((false, 10)));
        assert_eq!(failing(&[1, 5, 11, 15]), Some((false, 15)));
        assert_eq!(failing(&[1, 5, 11, 16, 20]), Some((false, 20)));
    }

    #[test]
    fn a_decision_stands_whatever_follows_it() {
        assert_eq!(failing(&[8, 9, 10, 11, 12]), Some((true, 7)));
    }

    #[test]
    fn error_rates_and_costs_match_the_reference() {
        let plans = [
            (0.6, 0.95, 20, 0.0404, 0.0476, [2.0, 2.53, 6.25, 8.89, 7.0]),
            (0.6, 0.95, 30, 0.0415, 0.0258, [2.0, 2.53, 6.33, 9.01, 7.0]),
        ];
        for (p0, p1, cap, false_pass, false_alarm, means) in plans {
            let test = SequentialTest::new(Sequential { p0, p1 });
            assert_near(test.operation(p0, cap).pass, false_pass, 5e-5);
            assert_near(1.0 - test.operation(p1, cap).pass, false_alarm, 5e-5);
            for (rate, mean) in [0.0, 0.2, 0.6, 0.95, 1.0].into_iter().zip(means) {
                assert_near(test.operation(rate, cap).mean_trials, mean, 5e-3);
            }
        }
        assert_near(default().operation(0.95, 20).fail, 0.0234, 5e-5);
        assert_near(default().operation(0.8, 20).pass, 0.39, 5e-3);
        assert_near(default().operation(0.9, 20).pass, 0.79, 5e-3);
    }

    #[test]
    fn a_strict_test_passes_at_14_of_14() {
        let strict = SequentialTest::new(Sequential { p0: 0.8, p1: 0.99 });
        assert_eq!(strict.trials_to_pass(), 14);
        assert_near(strict.operation(0.8, 30).pass, 0.049, 5e-4);
        assert_near(1.0 - strict.operation(0.99, 30).pass, 0.033, 5e-4);
    }
}
