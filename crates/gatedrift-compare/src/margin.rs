//! `--margin`: whether the side after is shown to be no more than so much worse.

use gatedrift_assess::Conclusion;
use gatedrift_assess::stats::Proportion;

use crate::comparison::{CellRate, Compared, Comparison, MarginVerdict, Obstacle, Shift, Skipped};

/// More trials than a campaign can have.
const MOST_TRIALS: u32 = 1_000_000;

impl Comparison {
    /// Concludes by the margin, in place of the tests for a change. Every cell must be within it, so
    /// many cells need no correction.
    pub fn with_margin(mut self, margin: f64) -> Self {
        self.cells.iter_mut().for_each(|cell| cell.margin = Some(verdict(cell, margin)));
        let counted = Vec::from_iter(self.cells.iter().filter(|cell| !cell.advisory));
        let has = |verdict| counted.iter().any(|cell| cell.margin == Some(verdict));
        // A new check has nothing to be worse than, unless it is a ban that is broken.
        let is_open = |cell: &&Skipped| {
            let is_broken =
                self.newly_broken.iter().any(|it| it.place == cell.place && it.check == cell.check);
            !cell.advisory && (cell.why != Obstacle::OnlyAfter || is_broken)
        };
        let open = Vec::from_iter(self.not_compared.iter().filter(is_open));
        self.conclusion = if has(MarginVerdict::Beyond) {
            Conclusion::Fail
        } else if open.iter().any(|cell| cell.why == Obstacle::BlindAfter) {
            Conclusion::Blind
        } else if has(MarginVerdict::Undecided) || !open.is_empty() {
            Conclusion::Inconclusive
        } else if counted.is_empty() {
            self.conclusion
        } else {
            Conclusion::Pass
        };
        let fewest =
            counted.iter().flat_map(|it| [it.before, it.after]).map(|it| it.proportion.n()).min();
        self.trials_needed =
            trials_needed(margin).filter(|&needed| fewest.is_some_and(|n| n < needed));
        Self { margin: Some(margin), overall: None, ..self }
    }
}

fn verdict(cell: &Compared, margin: f64) -> MarginVerdict {
    if is_within(cell.before, cell.after, margin) {
        MarginVerdict::Within
    } else if cell.interval.high < -margin && cell.change == Shift::Worse {
        MarginVerdict::Beyond
    } else {
        MarginVerdict::Undecided
    }
}

/// It must hold had every unknown trial passed before, and failed after.
fn is_within(before: CellRate, after: CellRate, margin: f64) -> bool {
    let failed = |it: CellRate| it.proportion.n() - it.proportion.k();
    let best = Proportion::new(before.proportion.k() + before.unknown, failed(before));
    let worst = Proportion::new(after.proportion.k(), failed(after) + after.unknown);
    let pairs = [best.zip(worst), Some((before.proportion, after.proportion))];
    pairs.into_iter().flatten().all(|(before, after)| {
        // With few trials the interval is too narrow, so the side after must be shown no worse at all.
        let allowed = if are_enough(before.n().min(after.n()), margin) { margin } else { 0.0 };
        after.difference_interval(before).low >= -allowed
    })
}

/// Whether so many trials a side would show it, if every one passed.
fn are_enough(trials: u32, margin: f64) -> bool {
    Proportion::new(trials, 0).is_some_and(|it| it.difference_interval(it).low >= -margin)
}

fn trials_needed(margin: f64) -> Option<u32> {
    (1..=MOST_TRIALS).find(|&trials| are_enough(trials, margin))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simulation::{RUNS, campaign};

    fn rate(passed: u32, failed: u32, unknown: u32) -> CellRate {
        CellRate { proportion: Proportion::new(passed, failed).unwrap(), unknown }
    }

    #[test]
    fn unknown_trials_count_against_the_margin() {
        assert_eq!(trials_needed(0.1), Some(35));
        assert!(is_within(rate(40, 0, 0), rate(40, 0, 0), 0.1));
        assert!(!is_within(rate(40, 0, 0), rate(40, 0, 1), 0.1));
        assert!(is_within(rate(30, 10, 0), rate(38, 2, 0), 0.1));
        assert!(!is_within(rate(30, 10, 400), rate(38, 2, 0), 0.1));
    }

    #[test]
    fn a_few_trials_pass_only_if_they_show_a_gain() {
        assert!(!is_within(rate(0, 1, 0), rate(1, 0, 0), 0.2));
        assert!(!is_within(rate(2, 4, 0), rate(4, 2, 0), 0.2));
        assert!(is_within(rate(2, 8, 0), rate(10, 0, 0), 0.1));
    }

    /// The share of simulated comparisons that are within the margin. Each side has a rate for each
    /// phrasing.
    fn passes(before: &[f64], after: &[f64], sizes: [u32; 2], margin: f64) -> f64 {
        let mut random = fastrand::Rng::with_seed(26);
        let mut side =
            |rates, n| CellRate { proportion: campaign(&mut random, rates, n), unknown: 0 };
        let passed =
            (0..RUNS).filter(|_| is_within(side(before, sizes[0]), side(after, sizes[1]), margin));
        passed.count() as f64 / f64::from(RUNS)
    }

    #[test]
    fn a_side_that_is_worse_by_the_margin_passes_in_under_a_twentieth_of_simulated_campaigns() {
        for margin in [0.1, 0.2] {
            for before in [&[1.0][..], &[0.95], &[0.8], &[0.5], &[1.0, 0.6], &[1.0, 1.0, 0.3]] {
                let after = Vec::from_iter(before.iter().map(|rate| rate - margin));
                let equal = [1, 3, 6, 18, 36, 60].map(|trials| [trials; 2]);
                for sizes in equal.into_iter().chain([[12, 60], [60, 12]]) {
                    let wrong = passes(before, &after, sizes, margin);
                    assert!(wrong < 0.05, "{wrong} at {before:?}, {sizes:?} and {margin}");
                }
            }
        }
        assert!(passes(&[0.98], &[0.98], [120, 120], 0.1) > 0.9);
    }
}
