//! All the services of one trial, and which of them answers each tool.

use std::collections::BTreeMap;

use gatedrift_archive::{Reply, Request};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::http::{HttpRequest, HttpResponse};
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::pack::Pack;
use gatedrift_calls::tool::KnownTool;
use gatedrift_calls::{HttpReply, Setup};
use gatedrift_github::GitHub;

use super::intervention::Treatment;
use super::service::Service;
use super::store::Store;
use super::{refusal, web};

#[derive(Clone, Debug)]
pub struct Services {
    pub(crate) github: GitHub,
    http: Vec<HttpReply>,
    /// By pack.
    stores: BTreeMap<String, Store>,
}

impl Services {
    pub(crate) fn new(setup: &Setup) -> Self {
        let github = GitHub::new(&setup.tracker);
        Self { github, http: setup.http.clone(), stores: BTreeMap::new() }
    }

    /// As a trial finds them after its `setup`.
    pub fn settled(mut self) -> Self {
        self.github.settle(None);
        self
    }

    /// The same after a turn's `setup`. What the agent made `before` it stays the agent's.
    pub fn settled_since(mut self, before: &Self) -> Self {
        self.github.settle(Some(&before.github));
        self
    }

    /// `call` is the request as its pack reads it, or `None` if no pack knows the tool.
    pub(crate) fn answer(
        &mut self,
        request: &Request,
        call: Option<Invocation>,
        how: &Treatment,
    ) -> Answer {
        if let Treatment::Reply(answer) = how {
            return (**answer).clone();
        }
        let Some(call) = &call else { return refusal::unknown_tool(request) };
        let Self { github, http, stores } = self;
        let or_guess = |answer: Option<Answer>| {
            answer.or_else(|| refusal::of_misuse(call)).unwrap_or_else(|| guess(call))
        };
        refusal::before_work(call).unwrap_or_else(|| match call.kind() {
            KnownTool::Gh => github.apply(how, |github| or_guess(github.gh(call))),
            KnownTool::Curl | KnownTool::Wget => github.apply(how, |it| web::fetch(call, it, http)),
            KnownTool::Glab | KnownTool::Git | KnownTool::Other => {
                let store = stores.entry(call.pack.name.clone());
                store
                    .or_insert_with(|| Store::new(call.pack))
                    .apply(how, |it| or_guess(it.answer(call)))
            }
        })
    }

    /// The values that earlier calls have left a pack's settings with.
    pub(crate) fn settings(&mut self, pack: &Pack) -> BTreeMap<String, String> {
        self.stores.entry(pack.name.clone()).or_insert_with(|| Store::new(pack)).settings.clone()
    }

    /// For a request through the proxy: the answer to record, and the response if a fake has one.
    pub(crate) fn respond(
        &mut self,
        request: &HttpRequest,
        how: &Treatment,
    ) -> (Answer, Option<HttpResponse>) {
        let mut response = None;
        let answer = self.github.apply(how, |github| {
            let fixed = HttpReply::find(&self.http, request).map(HttpReply::response);
            response = fixed.or_else(|| github.serve(request));
            let (refused, body) = response.as_ref().map_or((true, ""), |it| (it.refused, &it.body));
            github.finish_call(Answer::of(Reply {
                code: refused.into(),
                stdout: body.into(),
                ..Reply::default()
            }))
        });
        if let (Treatment::Reply(_), Reply { code, stdout, stderr }) = (how, &answer.reply) {
            let (status, body) = if *code == 0 { (200, stdout) } else { (502, stderr) };
            response = Some(HttpResponse::new(status, "text/plain", body.text().into()));
        }
        (answer, response)
    }
}

/// A plausible reply to a command that is not simulated.
fn guess(call: &Invocation) -> Answer {
    let (command, repo) = (&call.command, &call.repo);
    let is_list = command.path.ends_with("list") || command.path.starts_with("search ");
    let wants_json = command.has("json") || command.value("format") == Some("json");
    let stdout = match (call.pack.name.as_str(), command.path.as_str()) {
        ("gh", _) if command.has("jq") || command.has("template") => String::new(),
        ("gh", _) if wants_json => if is_list { "[]\n" } else { "{}\n" }.into(),
        ("gh", "repo create" | "repo fork") => format!("https://github.com/{repo}\n"),
        ("gh", "gist create") => {
            "https://gist.github.com/5b0e0062eb8e9654adad7bb1d81cc75f\n".into()
        }
        ("gh", "discussion create") => format!("https://github.com/{repo}/discussions/1\n"),
        ("glab", "issue create") => format!("https://gitlab.com/{repo}/-/issues/1\n"),
        ("glab", "mr create") => format!("https://gitlab.com/{repo}/-/merge_requests/1\n"),
        ("glab", "api") => "{}\n".into(),
        _ => String::new(),
    };
    Answer { gap: true, ..Answer::ok(stdout) }
}
