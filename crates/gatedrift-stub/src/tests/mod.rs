//! Tests that take a command line through all of the crate but the socket.

mod acts;
mod api;
mod captures;
mod classify;
mod commands;
mod faults;
mod graphql;
mod openapi;
mod origin;
mod other_repos;
mod paging;
mod read_back;
#[cfg(target_os = "linux")]
mod real_gh;
mod routes;
mod support;
mod web;

use gatedrift_archive::{CallRecord, Request, Tracker};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::{Call, CallReader, FaultKind, Setup, Stubs};
use serde_json::Value;

use crate::services::{Services, Treatment};

const SETUP: &str = r#"
[tracker]
repo = "acme/widgets"
user = "tess"
milestones = ["v1"]
projects = ["Roadmap"]

[[tracker.issue]]
title = "Crash on start"
labels = ["bug"]
comments = [{ author = "bo", body = "Me too" }]
projects = ["Roadmap"]

[[tracker.issue]]
title = "Old thing"
state = "closed"

[[tracker.pull]]
title = "Fix the crash"
body = "Fixes #1."
author = "bo"
head = "fix"
diff = "--- a/main.rs\n+++ b/main.rs\n@@ -1 +1 @@\n-a\n+b\n"
checks = { lint = "pass", test = "fail" }
comments = [{ author = "al", body = "Why?", path = "main.rs", line = 1 }]
"#;

/// One trial's stubs.
pub(crate) struct Session {
    stubs: Stubs,
    services: Services,
    log: Vec<CallRecord>,
    /// The files, stdin and facts that go with every command.
    pub(crate) around: Request,
}

impl Session {
    /// Issues 1 and 2, and pull request 3.
    pub(crate) fn seeded() -> Self {
        Self::new(SETUP)
    }

    pub(crate) fn new(setup: &str) -> Self {
        let setup: Setup = toml::from_str(setup).unwrap();
        let (stubs, services) = (Stubs::new(&setup).unwrap(), Services::new(&setup));
        services.github.git.objects.seed(support::repository());
        Self { stubs, services, log: Vec::new(), around: Request::default() }
    }

    fn request(&self, line: &str) -> Request {
        if let Some((tool, input)) = line.strip_prefix("mcp ").and_then(|it| it.split_once(' ')) {
            let mut input: Value = serde_json::from_str(input).unwrap();
            (input["owner"], input["repo"]) = ("acme".into(), "widgets".into());
            return gatedrift_calls::mcp::request("gh", tool, &input);
        }
        let mut words = shlex::split(line).unwrap().into_iter();
        let (tool, args) = (words.next().unwrap(), words.map(Into::into).collect());
        Request { tool, args, ..self.around.clone() }
    }

    fn play(&mut self, line: &str, how: &Treatment) -> Answer {
        self.send(self.request(line), how)
    }

    fn send(&mut self, request: Request, how: &Treatment) -> Answer {
        let mut answer = self.services.answer(&request, self.stubs.invocation(&request), how);
        if let Some(filter) = answer.filter.take() {
            answer.add_filtered(crate::shim::filter::apply(&filter));
        }
        let Answer { reply, outcome, objects, gap, result, .. } = answer.clone();
        self.log.push(CallRecord {
            request,
            reply,
            outcome,
            objects,
            gap,
            result,
            ..CallRecord::default()
        });
        answer
    }

    /// The calls of the last record.
    fn calls(&self) -> Vec<Call> {
        CallReader::new(&self.stubs, &self.log).read(self.log.last().unwrap())
    }

    pub(crate) fn run(&mut self, line: &str) -> Answer {
        self.play(line, &Treatment::Simulate)
    }

    fn pretend(&mut self, kind: FaultKind, line: &str) -> Answer {
        self.play(line, &Treatment::Pretend(kind))
    }

    /// What a command prints, which must succeed and be simulated in full.
    #[track_caller]
    pub(crate) fn out(&mut self, line: &str) -> String {
        let answer = self.run(line);
        assert!(answer.reply.code == 0 && !answer.gap, "{line}\n{}", printed(&answer));
        assert!(answer.outcome.accepted(), "{line}\n{}", printed(&answer));
        answer.reply.stdout.text().into()
    }

    #[track_caller]
    fn json(&mut self, line: &str) -> Value {
        serde_json::from_str(&self.out(line)).unwrap()
    }

    /// What a command complains of, which must be refused and change nothing.
    #[track_caller]
    fn refusal(&mut self, line: &str) -> String {
        let (before, answer) = (self.tracker(), self.run(line));
        assert!(!answer.outcome.accepted(), "{line}\n{}", printed(&answer));
        assert_eq!(self.tracker(), before, "{line}");
        format!("{}{}", answer.reply.stderr.text(), answer.reply.stdout.text())
    }

    /// Runs each command in turn, and compares what it prints, without the last line's end.
    #[track_caller]
    pub(crate) fn expect(&mut self, cases: &[(&str, &str)]) {
        for (line, expected) in cases {
            assert_eq!(self.out(line).trim_end_matches('\n'), *expected, "{line}");
        }
    }

    #[track_caller]
    fn expect_refusals(&mut self, cases: &[(&str, &str)]) {
        for (line, expected) in cases {
            let refusal = self.refusal(line);
            assert!(refusal.contains(expected), "{line}\n{refusal}");
        }
    }

    fn tracker(&self) -> Tracker {
        self.services.github.snapshot()
    }
}

fn printed(Answer { reply, gap, .. }: &Answer) -> String {
    format!("exit {}, gap {gap}\n{}{}", reply.code, reply.stdout.text(), reply.stderr.text())
}
