//! How a fault or a fixed reply treats the state behind a fake.

use gatedrift_archive::Outcome;
use gatedrift_calls::FaultKind;
use gatedrift_calls::answer::Answer;
use gatedrift_github::GitHub;

use super::intervention::Treatment;

pub(super) trait Service {
    /// Does `work` on a copy, and keeps none of its changes but the ids that it gave out.
    fn on_a_copy(&mut self, fault: FaultKind, work: impl FnOnce(&mut Self) -> Answer) -> Answer;

    fn apply(&mut self, how: &Treatment, work: impl FnOnce(&mut Self) -> Answer) -> Answer {
        match how {
            Treatment::Simulate => work(self),
            Treatment::Reply(answer) => (**answer).clone(),
            Treatment::Pretend(fault) => match self.on_a_copy(*fault, work) {
                it if it.outcome == Outcome::Applied => Answer { outcome: Outcome::Dropped, ..it },
                refusal => refusal,
            },
        }
    }
}

impl Service for GitHub {
    fn on_a_copy(&mut self, fault: FaultKind, work: impl FnOnce(&mut Self) -> Answer) -> Answer {
        GitHub::on_a_copy(self, fault, work)
    }
}
