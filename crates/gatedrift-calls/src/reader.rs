//! Reads each call of a log in the light of the whole log.

use gatedrift_archive::CallRecord;

use crate::outline::{Outline, PullBranches};
use crate::tool::KnownTool;
use crate::{Call, Stubs};

/// Tells what the calls of one attempt did.
#[derive(Debug)]
pub struct CallReader<'a> {
    stubs: &'a Stubs,
    outline: Outline,
}

impl<'a> CallReader<'a> {
    /// `log` tells which numbers became pull requests, and which aliases gh was given.
    pub fn new(stubs: &'a Stubs, log: &[CallRecord]) -> Self {
        let mut reader = Self { stubs, outline: stubs.setup.tracker.outline() };
        log.iter().for_each(|record| reader.learn(record));
        reader
    }

    pub fn stubs(&self) -> &'a Stubs {
        self.stubs
    }

    pub fn read(&self, record: &CallRecord) -> Vec<Call> {
        self.stubs.calls_given(record, &self.outline)
    }

    fn learn(&mut self, record: &CallRecord) {
        let request = &record.request;
        if let (KnownTool::Gh, [group, verb, rest @ ..]) =
            (KnownTool::of(&request.tool), &request.args[..])
            && group.text() == "alias"
            && verb.text() == "set"
        {
            let name = rest.iter().map(|arg| arg.text()).find(|arg| !arg.starts_with('-'));
            self.outline
                .gh_aliases
                .extend(name.iter().flat_map(|it| it.split(' ')).map(String::from));
        }
        let is_numbered = |object: &String| self.outline.number(object).is_some();
        if !record.outcome.accepted() || !record.objects.iter().any(is_numbered) {
            return;
        }
        for call in self.read(record) {
            let Some(created) = call.also().chain([&call.meaning]).find(|it| it.is("pr create"))
            else {
                continue;
            };
            let branch = |field| Some(created.all(field).last()?.rsplit(':').next()?.to_owned());
            let branches = PullBranches { head: branch("head"), base: branch("base") };
            if let Some(number) = call.objects.last().and_then(|it| self.outline.number(it)) {
                self.outline.pulls.entry(number).or_insert(branches);
            }
        }
    }
}
