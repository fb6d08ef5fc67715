//! What every fake service can do.

use gatedrift_calls::FaultKind;
use gatedrift_calls::answer::Answer;
use gatedrift_calls::invocation::Invocation;

pub(super) trait Service {
    /// Answers a call and applies it. `None` if the service does not play that command.
    fn play(&mut self, call: &Invocation) -> Option<Answer>;

    /// Answers as `play` would, but keeps no change. This is how `drop` and `duplicate-id` work.
    fn pretend(&mut self, call: &Invocation, fault: FaultKind) -> Option<Answer>;

    /// A plausible line of output for a command that is not played.
    fn guess(&self, _call: &Invocation) -> Option<String> {
        None
    }
}
