//! All the services of one trial, and which of them answers each tool.

use std::collections::BTreeMap;

use gatedrift_archive::{Outcome, Request, Tracker};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::tool::KnownTool;
use gatedrift_calls::{FaultKind, HttpReply, Setup};
use gatedrift_github::GitHub;

use super::gitlab::GitLab;
use super::intervention::Treatment;
use super::refusal;
use super::service::Service;
use super::store::Store;
use super::web::Web;

#[derive(Debug)]
pub(crate) struct Services {
    pub github: GitHub,
    http: Vec<HttpReply>,
    /// By pack.
    stores: BTreeMap<String, Store>,
}

impl Services {
    pub(crate) fn new(setup: &Setup) -> Self {
        let github = GitHub::new(&setup.tracker);
        Self { github, http: setup.http.clone(), stores: BTreeMap::new() }
    }

    pub(crate) fn tracker(&self) -> Tracker {
        self.github.snapshot()
    }

    /// `call` is the request as its pack reads it, or `None` if no pack knows the tool.
    pub(crate) fn answer(
        &mut self,
        request: &Request,
        call: Option<Invocation>,
        how: &Treatment,
    ) -> Answer {
        let fault = match how {
            Treatment::Reply(answer) => return (**answer).clone(),
            Treatment::Pretend(kind) => Some(*kind),
            Treatment::Play => None,
        };
        let Some(call) = call else { return refusal::unknown_tool(request) };
        if let Some(answer) = refusal::before_work(&call) {
            return answer;
        }
        let Self { github, http, stores } = self;
        let store = stores.entry(call.pack.name.clone()).or_insert_with(|| Store::new(call.pack));
        let service: &mut dyn Service = match call.kind() {
            KnownTool::Gh => github,
            KnownTool::Curl | KnownTool::Wget => &mut Web { github, replies: http },
            KnownTool::Glab => &mut GitLab(store),
            KnownTool::Git | KnownTool::Other => store,
        };
        ask(service, &call, fault)
    }
}

fn ask(service: &mut dyn Service, call: &Invocation, fault: Option<FaultKind>) -> Answer {
    let played = match fault {
        Some(fault) => service.pretend(call, fault),
        None => service.play(call),
    };
    let mut answer = played.or_else(|| refusal::of_misuse(call)).unwrap_or_else(|| {
        let stdout = service.guess(call).map_or_else(String::new, |line| line + "\n");
        Answer { gap: true, ..Answer::ok(stdout) }
    });
    if fault.is_some() && answer.outcome == Outcome::Applied {
        answer.outcome = Outcome::Dropped;
    }
    answer
}
