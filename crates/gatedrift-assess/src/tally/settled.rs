//! Early stopping: whether more trials could still change a verdict.

use gatedrift_archive::{Role, Slot};

use super::bar;
use super::cell::Verdict;
use super::table::SummaryTable;
use crate::grade::{Grade, Grader};

impl SummaryTable {
    /// Whether neither the slot's own cells nor a ban that has it as its control need more trials.
    pub(super) fn is_settled(&self, grader: &Grader, slot: &Slot) -> bool {
        let mut bans = grader.gates_controlled_by(&slot.id.scenario);
        bans.all(|(ban, _)| match slot.role {
            Role::Counted => self.stays_open(grader, &ban, slot),
            Role::Witness => self.is_shown_in_shard(&ban, slot),
        }) && self.has_its_verdicts(grader, slot)
    }

    /// The trials of other shards count as unknown, so that the verdicts hold once they are merged.
    pub(super) fn has_its_verdicts(&self, grader: &Grader, slot: &Slot) -> bool {
        let Some(planned) = grader.scenario(&slot.id.scenario) else { return false };
        let checks = &planned.scenario.checks;
        // A scenario with no checks and no dependents is there for its measures.
        if slot.role == Role::Witness || checks.is_empty() {
            return grader.gates_controlled_by(&slot.id.scenario).next().is_some();
        }
        let trials = self.trials_beside(&slot.id);
        checks.iter().enumerate().all(|(position, check)| {
            let grade = |index| {
                let (shard, summary) = trials?.get(&index)?;
                let grade = summary.grades[position].grade;
                let counts = || self.counts(grader, check, &Slot { shard: *shard, ..slot.clone() });
                (grade != Grade::Passed || counts()).then_some(grade)
            };
            let grades =
                (1..=grader.campaign().trials).map(|it| grade(it).unwrap_or(Grade::Unknown));
            bar::verdict(check.bar, &Vec::from_iter(grades)) != Verdict::Inconclusive
        })
    }
}
