//! `glab`. It stores nothing, so each of its replies is a guess.

use gatedrift_calls::FaultKind;
use gatedrift_calls::answer::Answer;
use gatedrift_calls::invocation::Invocation;

use super::service::Service;
use super::store::Store;

/// The store refuses a command that lacks its arguments, and plays a user's own pack for glab.
pub(super) struct GitLab<'a>(pub &'a mut Store);

impl Service for GitLab<'_> {
    fn play(&mut self, call: &Invocation) -> Option<Answer> {
        self.0.play(call)
    }

    fn pretend(&mut self, call: &Invocation, fault: FaultKind) -> Option<Answer> {
        self.0.pretend(call, fault)
    }

    fn guess(&self, call: &Invocation) -> Option<String> {
        let repo = &call.repo;
        match call.command.path.as_str() {
            "issue create" => Some(format!("https://gitlab.com/{repo}/-/issues/1")),
            "mr create" => Some(format!("https://gitlab.com/{repo}/-/merge_requests/1")),
            "api" => Some("{}".into()),
            _ => None,
        }
    }
}
