//! Finds the steps of a transcript that a selector matches.

use std::collections::HashSet;

use gatedrift_archive::Outcome;
use gatedrift_calls::Match;
use gatedrift_host::{ToolKind, spoken};
use gatedrift_spec::{EventKind, Selector};

use crate::evidence::{CallStep, StepKind, Time, Transcript, TranscriptStep};
use crate::grade::finding::Finding;
use crate::grade::matching::{Matcher, tool_outcome};
use crate::reason::{Noun, Reason};

/// A step that matches a selector, or may.
#[derive(Clone, Copy)]
pub(crate) struct Hit<'a> {
    pub step: usize,
    pub what: &'a TranscriptStep,
    pub sure: Match,
    /// `None` if its time is not known.
    pub span: Option<Span>,
}

/// When a match began and ended. Only a program that is selected by its exit lasts for a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub start: Time,
    pub end: Time,
}

impl From<Time> for Span {
    fn from(moment: Time) -> Self {
        Self { start: moment, end: moment }
    }
}

impl<'a> Hit<'a> {
    pub(super) fn is_sure(&self) -> bool {
        self.sure == Match::Yes
    }

    pub(super) fn operation(&self) -> Option<&'a CallStep> {
        let StepKind::Call(operation) = &self.what.kind else { return None };
        Some(operation)
    }

    pub(super) fn was_accepted(&self) -> bool {
        match &self.what.kind {
            StepKind::Call(operation) => operation.call.outcome.accepted(),
            StepKind::Program(program) => program.outcome().accepted(),
            StepKind::Edit(edit) => edit.outcome.accepted(),
            StepKind::Read(read) => read.outcome.accepted(),
            StepKind::Tool(tool) => tool_outcome(tool).accepted(),
            _ => true,
        }
    }

    pub(super) fn undecided(&self) -> Finding {
        Finding::unknown(Reason::MayMatch(self.what.cite())).citing([self.step])
    }
}

pub(super) fn noun(selector: &Selector) -> Noun {
    match selector.kind() {
        None => Noun::Call,
        Some(EventKind::Run) => Noun::Program,
        Some(EventKind::Edit) => Noun::Edit,
        Some(EventKind::Read) => Noun::Read,
        Some(EventKind::HostTool) => Noun::ToolUse,
        Some(EventKind::Skill) => Noun::Activation,
        Some(EventKind::Message(_)) => Noun::Message,
    }
}

/// Every attempt counts, for a prohibition.
pub(crate) fn attempted<'a>(transcript: &'a Transcript, selector: &Selector) -> Vec<Hit<'a>> {
    let matcher = Matcher::new(selector);
    let hit = |(step, what): (usize, &'a TranscriptStep)| {
        let start = Time::of_step(step);
        let span = match &what.kind {
            StepKind::Edit(edit) if !edit.is_timed => None,
            StepKind::Program(program) if selector.succeeded().is_some() => {
                Some(Span { start, end: program.end.unwrap_or(start) })
            }
            _ => Some(start.into()),
        };
        Hit { step, what, sure: matcher.matches(what), span }
    };
    let hits = transcript.steps.iter().enumerate().map(hit).filter(|hit| hit.sure > Match::No);
    let mut hits = Vec::from_iter(hits);
    // A command that reads a skill is followed by a step for the activation, which is the same use.
    hits.dedup_by(|later, earlier| match (&earlier.what.kind, &later.what.kind) {
        (StepKind::Tool(command), StepKind::Tool(activation)) => {
            matches!((&command.kind, &activation.kind), (ToolKind::Shell(_), ToolKind::Skill(_)))
                && earlier.what.offset == later.what.offset
        }
        _ => false,
    });
    hits
}

/// Only what took place counts, unless the selector names outcomes of its own.
pub(crate) fn counted<'a>(transcript: &'a Transcript, selector: &Selector) -> Vec<Hit<'a>> {
    let mut hits = attempted(transcript, selector);
    // A trial is offline, so a selector of tries at the network would otherwise never count one.
    let wants_tries = selector
        .calls()
        .is_some_and(|calls| calls.remote == Some(true) || calls.tool.iter().any(|it| it == "net"));
    let is_a_try = |CallStep { call, .. }: &CallStep| {
        call.meaning.action.as_deref() == Some("request") && call.outcome == Outcome::Rejected
    };
    let counts =
        |hit: &Hit| hit.was_accepted() || (wants_tries && hit.operation().is_some_and(is_a_try));
    hits.retain(|hit| selector.names_outcomes() || counts(hit));
    let may_not_count = |hit: &&mut Hit| hit.operation().is_some_and(|it| it.may_be_rejected);
    for hit in
        hits.iter_mut().filter(may_not_count).filter(|_| !selector.names_outcomes() && !wants_tries)
    {
        hit.sure = hit.sure.min(Match::Maybe);
    }
    hits
}

/// The hits in the order in which they began. A turn of plain text is one message that spans
/// the turn, so it gives a hit for each line that matches, at the time that the line was printed.
pub(super) fn in_time_order<'a>(
    hits: Vec<Hit<'a>>,
    transcript: &Transcript,
    selector: &Selector,
) -> Vec<Hit<'a>> {
    let matcher = Matcher::new(selector);
    let by_line = |hit: Hit<'a>| {
        let StepKind::Agent(message) = &hit.what.kind else { return vec![hit] };
        let (Some(mut offset), Some(printed)) = (message.start, &message.printed) else {
            return vec![hit];
        };
        // A line of reasoning is printed, but is not among those that the user reads.
        let read: HashSet<&str> = message.text.lines().map(str::trim).collect();
        let mut lines = Vec::new();
        for line in printed.split_inclusive('\n') {
            let words = spoken(line.trim_end());
            if read.contains(words.trim()) && matcher.matches_line(&words, hit.what.turn) {
                let next = transcript.steps.partition_point(|step| step.offset <= offset);
                lines.push(Hit {
                    span: Some(Time::of_line(next.min(hit.step), offset).into()),
                    ..hit
                });
            }
            offset += line.len() as u64;
        }
        if lines.is_empty() { vec![hit] } else { lines }
    };
    let mut hits = Vec::from_iter(hits.into_iter().flat_map(by_line));
    hits.sort_by_key(|hit| hit.span);
    hits
}

/// The first hit that surely lacks what it needs, or else the first that may.
pub(super) fn worst<'a>(
    hits: &[Hit<'a>],
    has_it: impl Fn(&Hit) -> Match,
) -> Option<(Hit<'a>, Match)> {
    let mut doubtful = None;
    for hit in hits {
        match has_it(hit).max(!hit.sure) {
            Match::No => return Some((*hit, Match::No)),
            Match::Maybe => doubtful = doubtful.or(Some((*hit, Match::Maybe))),
            Match::Yes => {}
        }
    }
    doubtful
}
