//! How often a check, or a whole scenario, can be expected to pass several times running.

use serde::Serialize;

use gatedrift_assess::mean;
use gatedrift_assess::stats::{Interval, Proportion};
use gatedrift_assess::{Cell, Grade, Verdict};

/// The chance that `k` fresh trials all pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PassK {
    pub k: u32,
    pub estimate: f64,
    pub interval: Interval,
}

impl PassK {
    /// `None` for more trials than were measured, and after an early stop, which biases it.
    pub fn of(cell: &Cell, k: u32) -> Option<Self> {
        let proportion = cell.proportion().filter(|_| !cell.stopped_early)?;
        let estimate = proportion.all_pass(k)?;
        Some(Self { k, estimate, interval: proportion.all_pass_interval(k) })
    }
}

/// The chance that `k` fresh trials of a scenario pass all of these cells, averaged over the
/// scenarios. `None` if any scenario has no estimate, since leaving it out could flatter the rest.
pub(crate) fn mean_pass_k(cells: &[&Cell], k: u32) -> Option<f64> {
    let scenarios = cells.chunk_by(|a, b| a.scenario == b.scenario);
    let estimates: Option<Vec<f64>> = scenarios.map(|cells| clean(cells)?.all_pass(k)).collect();
    mean(&estimates?)
}

/// The trials of one scenario that passed every cell, out of those that are decided either way.
pub(crate) fn clean(cells: &[&Cell]) -> Option<Proportion> {
    if cells.iter().any(|cell| cell.stopped_early) {
        return None;
    }
    let (mut passed, mut failed) = (0, 0);
    for position in 0..cells.first()?.trials.len() {
        let any = |wanted| cells.iter().any(|cell| believed(cell, position) == wanted);
        if any(Grade::Failed) {
            failed += 1;
        } else if any(Grade::Passed) && !any(Grade::Unknown) {
            passed += 1;
        }
    }
    Proportion::new(passed, failed)
}

fn believed(cell: &Cell, position: usize) -> Grade {
    match cell.trials.get(position) {
        Some(trial) if cell.verdict != Verdict::Blind => trial.grade,
        _ => Grade::Unknown,
    }
}
