//! Reads each call of a log in the light of the whole log.

use gatedrift_archive::{CallRecord, Request};

use crate::Stubs;
use crate::act::outline::{Outline, PullBranches};
use crate::act::{self, Act};
use crate::tool::ToolKind;

/// Tells what the calls of one attempt did.
#[derive(Debug)]
pub struct ActReader<'a> {
    stubs: &'a Stubs,
    outline: Outline,
}

impl<'a> ActReader<'a> {
    /// `log` tells which numbers became pull requests. With none, only the seeded ones are known.
    pub fn new(stubs: &'a Stubs, log: &[CallRecord]) -> Self {
        let mut reader = Self::knowing(stubs, stubs.setup.tracker.outline());
        log.iter().for_each(|record| reader.learn(record));
        reader
    }

    pub fn knowing(stubs: &'a Stubs, outline: Outline) -> Self {
        Self { stubs, outline }
    }

    pub fn stubs(&self) -> &'a Stubs {
        self.stubs
    }

    /// The acts of one record: one for each request or mutation in it, and at least one.
    pub fn read(&self, record: &CallRecord) -> Vec<Act> {
        let call = self.stubs.invocation(&record.request);
        act::acts(record, call.as_ref(), self.stubs.read_record(record), &self.outline)
    }

    /// The acts that a request would be, if its tool accepted it.
    pub fn foresee(&self, request: &Request) -> Vec<Act> {
        self.read(&CallRecord { request: request.clone(), ..CallRecord::default() })
    }

    fn learn(&mut self, record: &CallRecord) {
        let request = &record.request;
        if let (ToolKind::Gh, [group, verb, rest @ ..]) =
            (ToolKind::of(&request.tool), &request.args[..])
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
        for act in self.read(record) {
            let Some(created) = act.also().chain([&act.meaning]).find(|it| it.is("pr create"))
            else {
                continue;
            };
            let branch = |field| Some(created.all(field).last()?.rsplit(':').next()?.to_owned());
            let branches = PullBranches { head: branch("head"), base: branch("base") };
            if let Some(number) = act.objects.last().and_then(|it| self.outline.number(it)) {
                self.outline.pulls.entry(number).or_insert(branches);
            }
        }
    }
}
