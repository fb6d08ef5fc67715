//! The web as `curl` and `wget` see it: GitHub's API, the scenario's replies, and nothing else.

mod reply;

pub use reply::HttpReply;

use crate::answer::Answer;
use crate::github::GitHub;
use crate::invocation::Invocation;

pub(crate) fn fetch(_: &Invocation, _: &mut GitHub, _: &[HttpReply]) -> Answer {
    Answer { gap: true, ..Answer::refuse(6, "Could not resolve host\n") }
}
