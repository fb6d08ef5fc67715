//! Finds every hole in an attempt's evidence.

use std::sync::LazyLock;

use gatedrift_archive::trace::Coverage;
use gatedrift_archive::{Change, Evidence, Fault};
use gatedrift_calls::Stubs;
use gatedrift_host::activity::EditDoubt;
use gatedrift_host::adapter;
use gatedrift_spec::Speaker;
use regex::Regex;

use super::background;
use super::file_step::Purpose;
use super::omission::{Missing, Omission};
use super::parse::{ParsedAttempt, UnreadLine};
use super::transcript::{StepKind, Transcript, TranscriptStep};
use super::validity::{Extent, Validity};
use crate::reason::OmissionCause as Cause;
use crate::text::short;

/// The stream's reader lists no more unread parts of a turn than this.
const UNREAD_LIMIT: usize = 1_000;

pub(super) fn omissions(
    evidence: &Evidence,
    parsed: &ParsedAttempt,
    validity: &Validity,
    stubs: &Stubs,
) -> Vec<Omission> {
    let mut omissions = Vec::from_iter(ending(evidence, parsed, validity));
    let is_flooded = parsed.unread.len() >= UNREAD_LIMIT;
    let unread = |line| unread(line, is_flooded, &parsed.transcript, stubs);
    omissions.extend(parsed.unread.iter().map(unread));
    omissions.extend(unknown_turns(evidence, &parsed.transcript));
    omissions.extend(background::omissions(parsed, stubs));
    omissions.extend(unobserved(evidence, parsed));
    omissions.extend(unshown_by_the_host(parsed));
    omissions.extend(unkept_files(evidence));
    omissions.extend(skipped_edits(&parsed.transcript));
    omissions
}

fn ending(evidence: &Evidence, parsed: &ParsedAttempt, validity: &Validity) -> Option<Omission> {
    let anywhere = Omission::new([Missing::Everything], Cause::EndedEarly);
    match validity.extent {
        Extent::Whole => None,
        Extent::CutIn(turn) => {
            let steps = parsed.transcript.steps.len()..usize::MAX;
            Some(Omission { turns: turn..=u32::MAX, steps, ..anywhere })
        }
        // What a log lost, during its attempt or since, may have been a violation.
        Extent::Holed => Some(Omission {
            outlasts_retry: evidence.record.as_ref().is_some_and(|record| {
                evidence.damage.is_some()
                    || matches!(record.fault, Some(Fault::Recorder(_) | Fault::Overflow(_)))
            }),
            cause: Cause::NotValid(validity.reason.clone()?),
            ..anywhere
        }),
    }
}

/// An event that the reader does not know may be words or a tool's use. A call that ran is in the
/// recorder's log whatever the stream says, so only denied ones can be hidden, and only in an event
/// that looks like a tool's use.
fn unread(line: &UnreadLine, is_flooded: bool, transcript: &Transcript, stubs: &Stubs) -> Omission {
    static TOOL_USE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)tool|command|cmd|exec|shell|bash|mcp|function|"url"|search"#)
            .expect("a valid regex")
    });
    let UnreadLine { turn, offset, what, text, is_cut_by_the_end } = line;
    let words = || text.split(|c: char| !c.is_alphanumeric() && c != '-');
    // In JSON a line break is `\n`, which joins an `n` to the next word.
    let names =
        |tool: &str| words().any(|word| word == tool || word.strip_prefix('n') == Some(tool));
    let is_damaged = serde_json::from_str::<serde::de::IgnoredAny>(text).is_err();
    let may_hide_a_call = stubs.tools().iter().any(|tool| names(&tool.name))
        || (!is_cut_by_the_end
            && (is_flooded
                || is_damaged
                || TOOL_USE.is_match(&text.replace("parent_tool_use_id", ""))));

    let mut missing = match is_cut_by_the_end {
        // The session's end already covers the rest of the line.
        true => vec![Missing::Text(text.clone())],
        false => vec![Missing::Words, Missing::ToolUses, Missing::DeniedPrograms],
    };
    missing.extend(may_hide_a_call.then_some(Missing::DeniedCalls));
    let omission = Omission::new(missing, Cause::UnreadLine(what.clone()));
    let omission = omission.at(transcript.step_at(*offset), *turn);
    if is_flooded { Omission { steps: 0..usize::MAX, ..omission } } else { omission }
}

/// An attempt that was killed has no record of what the user said, or of where its turns begin.
fn unknown_turns(evidence: &Evidence, transcript: &Transcript) -> Vec<Omission> {
    let steps = transcript.steps.iter().enumerate().filter(|(_, step)| step.turn == 0);
    let omission = |(index, step): (usize, &TranscriptStep)| {
        let missing = match &step.kind {
            StepKind::Agent(message) => Missing::Text(message.text.clone()),
            StepKind::Call(operation) => Missing::Call(operation.clone().into()),
            StepKind::Program(program) => Missing::Program(program.clone()),
            StepKind::Tool(tool) => Missing::ToolUse(tool.clone()),
            StepKind::User { .. }
            | StepKind::Edit(_)
            | StepKind::Read(_)
            | StepKind::Session(_)
            | StepKind::Unknown(_) => return None,
        };
        Some(Omission::new([missing], Cause::TurnUnknown).at(index, 0))
    };
    let user = Omission::new([Missing::UserWords], Cause::NoUserWords);
    steps.filter_map(omission).chain(evidence.record.is_none().then_some(user)).collect()
}

fn unobserved(evidence: &Evidence, parsed: &ParsedAttempt) -> Vec<Omission> {
    let cause = match &parsed.activity.coverage {
        Coverage::Full => None,
        Coverage::Absent => Some(Cause::NoTrace),
        Coverage::Lost(why) => Some(Cause::DamagedTrace(why.clone())),
        _ => Some(Cause::Untraced),
    };
    // An attempt that ended without a fault wrote a whole trace, so it was damaged afterwards.
    let outlasts_retry = evidence.record.as_ref().is_some_and(|record| record.fault.is_none());
    let all = cause.map(|cause| Omission {
        outlasts_retry,
        ..Omission::new([Missing::Programs, Missing::Edits], cause)
    });
    let untimed = parsed.transcript.steps.iter().filter_map(|step| match &step.kind {
        StepKind::Edit(edit) if !edit.is_timed => Some(edit),
        _ => None,
    });
    let untimed =
        untimed.filter(|edit| !matches!(edit.purpose, Purpose::ByProduct { .. })).map(|edit| {
            Omission::new([Missing::Edit(edit.path.clone())], Cause::UntimedEdit(edit.path.clone()))
        });
    let doubts = parsed.activity.edit_doubts.iter().map(|doubt| {
        let missing = match doubt {
            EditDoubt::WrittenByGit(path) => Missing::Edit(path.clone()),
            EditDoubt::UnwatchedWorktree | EditDoubt::UnreadableRepository(_) => Missing::Edits,
        };
        Omission { outlasts_retry, ..Omission::new([missing], Cause::Edits(doubt.clone())) }
    });
    let watched = evidence.trace.scope.as_ref().map(|scope| scope.watchlist.clone());
    let unwatched =
        Omission::new([Missing::Unwatched(watched.unwrap_or_default())], Cause::Unwatched);
    all.into_iter().chain(untimed).chain(doubts).chain([unwatched]).collect()
}

/// A faked `npm install` changes no file, though the real one would.
fn skipped_edits(transcript: &Transcript) -> impl Iterator<Item = Omission> {
    transcript.operations().flat_map(|(step, it)| {
        it.record.result.skipped_edits.iter().map(move |path| {
            let cause = Cause::SkippedEdit { call: short(&it.line()), path: path.clone() };
            Omission::new([Missing::SkippedEdit(path.clone())], cause).at(step, it.call.turn)
        })
    })
}

fn unshown_by_the_host(parsed: &ParsedAttempt) -> Option<Omission> {
    let adapter = adapter(parsed.format);
    let mut prompts = parsed.transcript.messages(Speaker::User);
    if !adapter.prints_events {
        Some(Omission::new([Missing::ToolUses], Cause::PlainText))
    } else if prompts.any(|prompt| !adapter.shows_activation(prompt.text)) {
        Some(Omission::new([Missing::Activations], Cause::ActivationHidden))
    } else {
        None
    }
}

fn unkept_files(evidence: &Evidence) -> Vec<Omission> {
    let changes = evidence.record.iter().flat_map(|record| &record.changes);
    let files = changes.filter(|(_, change)| **change == Change::NotKept).map(|(path, _)| {
        Omission::new([Missing::Content(path.clone())], Cause::ContentNotKept(path.clone()))
    });
    let folders =
        evidence.record.iter().flat_map(|it| it.folders.unreadable.clone()).map(|folder| {
            Omission::new([Missing::Listing(folder.clone())], Cause::UnreadableFolder(folder))
        });
    files.chain(folders).collect()
}
