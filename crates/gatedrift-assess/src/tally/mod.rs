//! Results as they accumulate, trial by trial.

mod absence;
mod cells;
mod conclusion;
mod gate;
mod ledger;
mod notes;
mod summary;
mod totals;

use std::time::Duration;

use gatedrift_archive::{Archive, AttemptDir, Error, Slot};
use gatedrift_spec::Scenario;

pub(crate) use self::cells::distinct;
pub(crate) use self::ledger::Ledger;
pub(crate) use self::summary::Summary;
use crate::{Assessor, Cost, Grade, Next, Options, Status};

/// The scheduler's view of a campaign that is still running.
pub struct Tally {
    assessor: Assessor,
    ledger: Ledger,
}

/// Where a trial stands after its attempts so far.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    pub next: Next,
    pub status: Status,
    /// Why it is not valid.
    pub reason: Option<String>,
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
        let assessor = Assessor::new(archive, scenarios, &Options::default())?;
        Ok(Self { assessor, ledger: Ledger::default() })
    }

    /// Reads a trial's attempts so far, in place of whatever was recorded for it before.
    pub fn record(&mut self, slot: &Slot, attempts: &[AttemptDir]) -> Standing {
        let summary = Summary::of(&self.assessor, &slot.id, attempts);
        let standing = self.standing(slot, summary.as_deref());
        self.ledger.enter(slot, summary);
        standing
    }

    /// Whether the slot's scenario has an absence check for which no control has yet shown a call.
    pub fn blind(&self, slot: &Slot) -> bool {
        self.ledger.is_blind(&self.assessor, slot)
    }

    /// The ids of the checks that make it so.
    pub fn blind_checks(&self, slot: &Slot) -> Vec<&str> {
        self.ledger.blind_checks(&self.assessor, slot)
    }

    /// Whether no further trial could change a verdict of the slot's scenario, tier and variant,
    /// and no dependent still needs one as its control.
    pub fn settled(&self, slot: &Slot) -> bool {
        self.ledger.is_settled(&self.assessor, slot)
    }

    fn standing(&self, slot: &Slot, summary: Option<&Summary>) -> Standing {
        let Some((summary, stage)) = summary.zip(self.assessor.stage(&slot.id.scenario)) else {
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
        let graded = stage.scenario.checks.iter().zip(&summary.grades);
        let failed = graded.filter(|(_, graded)| graded.grade == Grade::Failed);
        // A host that never started used nothing, which is known.
        let known = |cost: &Cost| (cost.unknown == 0).then(|| cost.usd.unwrap_or(0.0));
        Standing {
            next: summary.validity.next.clone(),
            status: summary.validity.status,
            reason: summary.validity.reason.clone(),
            failed: failed.map(|(check, _)| check.id.clone()).collect(),
            costs: summary.costs.iter().map(known).collect(),
            faults: summary.faults,
            elapsed: summary.elapsed,
        }
    }
}
