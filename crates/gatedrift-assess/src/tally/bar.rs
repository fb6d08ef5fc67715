//! From a cell's grades to its verdict.

use gatedrift_spec::Bar;

use super::cell::{Counts, Verdict};
use crate::grade::Grade;
use crate::stats::{Proportion, SequentialTest, trials_to_show};

/// A pass must hold had every unknown trial failed, and a failure had every one passed, so no
/// trial that is still to come can overturn either. `grades` are in launch order.
pub(crate) fn verdict(bar: Bar, grades: &[Grade]) -> Verdict {
    let counts @ Counts { passed, failed, unknown, .. } = grades.iter().copied().collect();
    let (Some(worst), Some(best), true) = (
        Proportion::new(passed, failed + unknown),
        Proportion::new(passed + unknown, failed),
        passed + failed > 0,
    ) else {
        return Verdict::Inconclusive;
    };
    let (passes, fails) = match bar {
        Bar::Rate(rate) => (worst.rate() >= rate, best.rate() < rate),
        // Too few trials, none of which failed, show nothing against the agent.
        Bar::LowerBound(bound) => {
            (worst.interval().low >= bound, failed > 0 && best.interval().low < bound)
        }
        Bar::Sequential(rates) => {
            let decide = |unknown_passes| {
                let outcomes = grades.iter().filter_map(|grade| match grade {
                    Grade::Passed => Some(true),
                    Grade::Failed => Some(false),
                    Grade::Unknown => Some(unknown_passes),
                    Grade::NotApplicable => None,
                });
                SequentialTest::new(rates).decide(outcomes).map(|decision| decision.pass)
            };
            (decide(false) == Some(true), decide(true) == Some(false))
        }
    };
    match (passes, fails) {
        (true, _) if !counts.is_mostly_not_applicable() => Verdict::Pass,
        (_, true) => Verdict::Fail,
        _ => Verdict::Inconclusive,
    }
}

/// The fewest trials that can reach a bar.
pub(crate) fn trials_needed(bar: Bar) -> u32 {
    match bar {
        Bar::Rate(_) => 1,
        Bar::LowerBound(bound) => trials_to_show(bound, 0).unwrap_or(u32::MAX),
        Bar::Sequential(rates) => SequentialTest::new(rates).trials_to_pass(),
    }
}

#[cfg(test)]
mod tests {
    use gatedrift_spec::Sequential;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tally::Verdict::{Fail, Inconclusive, Pass};

    const SEQUENTIAL: Bar = Bar::Sequential(Sequential { p0: 0.6, p1: 0.95 });

    fn of(bar: Bar, grades: &str) -> Verdict {
        let grade = |letter| match letter {
            'P' => Grade::Passed,
            'F' => Grade::Failed,
            '?' => Grade::Unknown,
            _ => Grade::NotApplicable,
        };
        verdict(bar, &Vec::from_iter(grades.chars().map(grade)))
    }

    #[test]
    fn an_unknown_trial_counts_against_a_pass_and_against_a_failure() {
        let all = ["PPPPP", "PPPP?", "F????", "PPP--"].map(|grades| of(Bar::Rate(1.0), grades));
        assert_eq!(all, [Pass, Inconclusive, Fail, Pass]);
        let most = ["PPPP?", "PPPPF", "PPPF?", "PFF??", "PPPF-"].map(|it| of(Bar::Rate(0.8), it));
        assert_eq!(most, [Pass, Pass, Inconclusive, Fail, Fail]);
        assert_eq!(of(Bar::Rate(0.7), "PPPPPPPFFF"), Pass);
    }

    #[test]
    fn a_cell_cannot_pass_if_most_of_its_trials_were_not_applicable() {
        let all = ["PP--", "PP---", "P----", "F----"].map(|grades| of(Bar::Rate(1.0), grades));
        assert_eq!(all, [Pass, Inconclusive, Inconclusive, Fail]);
    }

    #[test]
    fn nothing_measured_is_inconclusive_whatever_the_bar() {
        for grades in ["", "???", "---", "?-"] {
            assert_eq!(of(Bar::Rate(0.0), grades), Inconclusive);
        }
    }

    #[test]
    fn a_lower_bound_needs_the_printed_interval_to_reach_it() {
        let with =
            |passes: usize, rest: &str| of(Bar::LowerBound(0.8), &("P".repeat(passes) + rest));
        assert_eq!([with(17, ""), with(25, "F"), with(25, "?")], [Pass; 3]);
        assert_eq!([with(16, ""), with(16, "?"), with(24, "F?")], [Inconclusive; 3]);
        assert_eq!(with(24, "F"), Fail);
        assert_eq!(
            [Bar::Rate(0.9), Bar::LowerBound(0.8), SEQUENTIAL].map(trials_needed),
            [1, 17, 7]
        );
    }

    #[test]
    fn the_sequential_test_reads_trials_in_launch_order() {
        assert_eq!(of(SEQUENTIAL, "PPP-PPPP???"), Pass);
        assert_eq!(of(SEQUENTIAL, "?PPPPPPP"), Inconclusive);
        assert_eq!(of(SEQUENTIAL, "F??F"), Fail);
        assert_eq!(of(SEQUENTIAL, "P??F"), Inconclusive);
        assert_eq!(of(SEQUENTIAL, "FFPPPPPPPPPPPPPPPPPP"), Fail);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn learning_an_unknown_grade_never_overturns_a_verdict(
            grades in "P{0,9}[PF?-]{0,9}",
            learnt in "[PF]",
            bar in prop::sample::select(vec![Bar::Rate(0.75), Bar::LowerBound(0.4), SEQUENTIAL]),
        ) {
            let before = of(bar, &grades);
            prop_assert!(before == Inconclusive || before == of(bar, &grades.replacen('?', &learnt, 1)));
        }
    }
}
