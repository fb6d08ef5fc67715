//! The tally of a campaign that is still running, for the scheduler.

use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::{Archive, AttemptDir, Error, Slot};
use gatedrift_spec::Scenario;

use super::summary::Summary;
use super::table::SummaryTable;
use crate::evidence::{Cost, Next};
use crate::grade::{AssessOptions, Grade, Grader};
use crate::reason::{Status, StatusReason};

/// The scheduler's view of a campaign that is still running.
pub struct Tally {
    grader: Arc<Grader>,
    table: SummaryTable,
}

/// A trial whose attempts so far have been graded.
pub struct GradedTrial(Option<Box<Summary>>);

/// Where a trial stands after its attempts so far.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub next: Next,
    pub status: Status,
    /// Why it is not valid.
    pub reason: Option<StatusReason>,
    /// The checks that it failed.
    pub failed: Vec<String>,
    /// Of each attempt, with the simulated user's; `None` is unknown.
    pub costs: Vec<Option<f64>>,
    /// The attempts that ended in an infrastructure fault or a rate limit.
    pub faults: u32,
    /// Of the last attempt.
    pub elapsed: Option<Duration>,
}

impl Tally {
    pub fn new(archive: &Archive, scenarios: &[Scenario]) -> Result<Self, Error> {
        let grader = Grader::as_planned(archive, scenarios, &AssessOptions::default())?;
        Ok(Self { grader: Arc::new(grader), table: SummaryTable::default() })
    }

    /// The slow part of [`Self::record`], for another thread to do.
    pub fn grading(
        &self,
        slot: &Slot,
        attempts: Vec<AttemptDir>,
    ) -> impl FnOnce() -> GradedTrial + use<> {
        let (grader, trial) = (self.grader.clone(), slot.id.clone());
        move || GradedTrial(Summary::of(&grader, &trial, &attempts, |_, _, _| ()))
    }

    /// Grades a trial's attempts so far, in place of whatever was recorded for it before.
    pub fn record(&mut self, slot: &Slot, attempts: &[AttemptDir]) -> Standing {
        self.enter(slot, self.grading(slot, attempts.to_vec())())
    }

    pub fn enter(&mut self, slot: &Slot, GradedTrial(summary): GradedTrial) -> Standing {
        let standing = self.standing(slot, summary.as_deref());
        self.table.enter(slot, summary);
        standing
    }

    /// Whether no further trial of a control can leave the slot blind.
    pub fn vouched_for(&self, slot: &Slot) -> bool {
        self.table.is_vouched_for(&self.grader, slot)
    }

    /// Whether the slot has a ban for which its control's trials so far do not vouch.
    pub fn blind(&self, slot: &Slot) -> bool {
        !self.blind_checks(slot).is_empty()
    }

    /// The ids of the checks that make it so.
    pub fn blind_checks(&self, slot: &Slot) -> Vec<&str> {
        self.table.blind_checks(&self.grader, slot)
    }

    /// Whether no further trial could change a verdict of the slot's scenario, tier and variant,
    /// and no dependent still needs one as its control.
    pub fn settled(&self, slot: &Slot) -> bool {
        self.table.is_settled(&self.grader, slot)
    }

    /// The models that answered in the slot's last attempt, where the host says.
    pub fn models(&self, slot: &Slot) -> &[String] {
        self.table.summary(&slot.id).map_or(&[], |summary| &summary.models)
    }

    fn standing(&self, slot: &Slot, summary: Option<&Summary>) -> Standing {
        let Some((summary, planned)) = summary.zip(self.grader.scenario(&slot.id.scenario)) else {
            return Standing {
                next: Next::RunAgain,
                status: Status::NotRun,
                reason: None,
                failed: Vec::new(),
                costs: Vec::new(),
                faults: 0,
                elapsed: None,
            };
        };
        let graded = planned.scenario.checks.iter().zip(&summary.grades);
        let failed = graded.filter(|(_, graded)| graded.grade == Grade::Failed);
        // A host that never started used nothing, which is known.
        let known = |cost: &Cost| (cost.unknown == 0).then(|| cost.usd.unwrap_or(0.0));
        Standing {
            next: summary.validity.next,
            status: summary.validity.status,
            reason: summary.validity.reason.clone(),
            failed: failed.map(|(check, _)| check.id.clone()).collect(),
            costs: summary.costs.iter().map(known).collect(),
            faults: summary.faults,
            elapsed: summary.elapsed,
        }
    }
}
