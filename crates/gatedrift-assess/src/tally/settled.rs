//! Early stopping: whether more trials could still change a verdict.

use gatedrift_archive::{Role, Slot};

use super::bar;
use super::cell::Verdict;
use super::table::{SummaryTable, tier_shard};
use crate::grade::{Grade, Grader};

impl SummaryTable {
    /// The trials of other shards count as unknown, so that the verdict holds once they are merged.
    pub(super) fn is_settled(&self, grader: &Grader, slot: &Slot) -> bool {
        let Some(planned) = grader.scenario(&slot.id.scenario) else { return false };
        let dependents = Vec::from_iter(grader.gates_controlled_by(&planned.scenario.id));
        if dependents.iter().any(|(gate, _)| self.witnesses(gate.clone(), tier_shard(slot)) == 0) {
            return false;
        }
        let checks = &planned.scenario.checks;
        // A scenario with no checks and no dependents is there for its measures.
        if slot.role == Role::Witness || checks.is_empty() {
            return !dependents.is_empty();
        }
        let trials = self.trials_beside(&slot.id);
        checks.iter().enumerate().all(|(position, check)| {
            let grade = |index| {
                let (shard, summary) = trials?.get(&index)?;
                let grade = summary.grades[position].grade;
                let counts = || self.counts(grader, planned, check, (slot.id.tier.clone(), *shard));
                (grade != Grade::Passed || counts()).then_some(grade)
            };
            let grades =
                (1..=grader.campaign().trials).map(|it| grade(it).unwrap_or(Grade::Unknown));
            bar::verdict(check.bar, &Vec::from_iter(grades)) != Verdict::Inconclusive
        })
    }
}
