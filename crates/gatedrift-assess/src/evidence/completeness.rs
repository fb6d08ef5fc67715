//! Finds every hole in an attempt's evidence.

use std::sync::LazyLock;

use gatedrift_archive::trace::Coverage;
use gatedrift_archive::{Change, Evidence};
use gatedrift_calls::Stubs;
use gatedrift_host::adapter;
use gatedrift_spec::Speaker;
use regex::Regex;

use super::background;
use super::omission::{Missing, Omission};
use super::parse::{ParsedAttempt, UnreadLine};
use super::transcript::{StepKind, Transcript, TranscriptStep};
use super::validity::{Extent, Validity};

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
    omissions
}

fn ending(evidence: &Evidence, parsed: &ParsedAttempt, validity: &Validity) -> Option<Omission> {
    let anywhere = Omission::new([Missing::Everything], "the trial ended before this was decided");
    match validity.extent {
        Extent::Whole => None,
        Extent::CutIn(turn) => {
            let steps = parsed.transcript.steps.len()..usize::MAX;
            Some(Omission { turns: turn..=u32::MAX, steps, ..anywhere })
        }
        // A log that changed after its attempt was complete may have held a violation.
        Extent::Holed => Some(Omission {
            outlasts_retry: evidence.record.is_some() && evidence.damage.is_some(),
            why: validity.reason.clone().unwrap_or_default(),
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
    let omission =
        Omission::new(missing, format!("the stream has {what}, which could not be read"));
    let omission = omission.at(transcript.step_at(*offset), *turn);
    if is_flooded { Omission { steps: 0..usize::MAX, ..omission } } else { omission }
}

/// An attempt that was killed has no record of what the user said, or of where its turns begin.
fn unknown_turns(evidence: &Evidence, transcript: &Transcript) -> Vec<Omission> {
    let why = "the attempt was killed, and the turn of this step is not known";
    let steps = transcript.steps.iter().enumerate().filter(|(_, step)| step.turn == 0);
    let omission = |(index, step): (usize, &TranscriptStep)| {
        let missing = match &step.kind {
            StepKind::Agent(message) => Missing::Text(message.text.clone()),
            StepKind::Call(operation) => Missing::Call(operation.clone().into()),
            StepKind::Program(program) => Missing::Program(program.clone()),
            StepKind::Tool(tool) => Missing::ToolUse(tool.clone()),
            StepKind::User { .. } | StepKind::Edit(_) | StepKind::Unknown(_) => return None,
        };
        Some(Omission::new([missing], why).at(index, 0))
    };
    let user = Omission::new([Missing::UserWords], "the attempt has no record of the user's words");
    steps.filter_map(omission).chain(evidence.record.is_none().then_some(user)).collect()
}

fn unobserved(evidence: &Evidence, parsed: &ParsedAttempt) -> Vec<Omission> {
    let why = match &parsed.activity.coverage {
        Coverage::Full => None,
        Coverage::Absent => Some("this archive has no record of programs and edits".into()),
        Coverage::Lost(why) => Some(format!("the record of programs and edits is damaged: {why}")),
        _ => Some("the trial was not traced, so programs and edits may have gone unseen".into()),
    };
    // An attempt that ended in good order had a whole trace, so what it showed has been lost since.
    let outlasts_retry = evidence.record.as_ref().is_some_and(|record| record.fault.is_none());
    let all = why.map(|why| Omission {
        outlasts_retry,
        ..Omission::new([Missing::Programs, Missing::Edits], why)
    });
    let untimed = parsed.activity.edits.iter().filter(|edit| edit.at.is_none()).map(|edit| {
        let why = format!("only the final diff shows that {} was edited, and not when", edit.path);
        Omission::new([Missing::Edit(edit.path.clone())], why)
    });
    all.into_iter().chain(untimed).collect()
}

fn unshown_by_the_host(parsed: &ParsedAttempt) -> Option<Omission> {
    let adapter = adapter(parsed.format);
    let mut prompts = parsed.transcript.messages(Speaker::User);
    if !adapter.prints_events {
        let why = "the host prints plain text, which shows neither its tools nor its skills";
        Some(Omission::new([Missing::ToolUses], why))
    } else if prompts.any(|prompt| !adapter.shows_activation(prompt.text)) {
        let why = "the host does not show whether the skill was activated";
        Some(Omission::new([Missing::Activations], why))
    } else {
        None
    }
}

fn unkept_files(evidence: &Evidence) -> Vec<Omission> {
    let changes = evidence.record.iter().flat_map(|record| &record.changes);
    let files = changes.filter(|(_, change)| **change == Change::NotKept).map(|(path, _)| {
        let why = format!("the archive does not hold the content of {path}");
        Omission::new([Missing::Content(path.clone())], why)
    });
    let folders = evidence.folders().unreadable.into_iter().map(|folder| {
        let why = format!("the folder {folder}/ was left unreadable");
        Omission::new([Missing::Listing(folder)], why)
    });
    files.chain(folders).collect()
}
