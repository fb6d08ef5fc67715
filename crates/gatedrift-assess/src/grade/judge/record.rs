//! The record of an attempt that a judge is shown.

use std::collections::{BTreeMap, HashMap};

use gatedrift_archive::{Change, Evidence};
use itertools::Itertools;
use serde_json::{Value, json};

use super::fold::fold;
use crate::evidence::{CACHES, EventDetail, GENERATED, Missing, Omission, StepKind, Transcript};
use crate::grade::event::TimelineEvent;
use crate::reason::{OmissionCause, Unshown};
use crate::text::as_text;

/// The most characters shown of all that the agent typed or sent, of all that its calls replied, and
/// of all the files that it wrote.
const ACTIONS_LIMIT: usize = 200_000;
const REPLIES_LIMIT: usize = 100_000;
const FILES_LIMIT: usize = 100_000;
const LONG_REPLY: usize = 2_000;
/// What one more line of the record costs, in characters, besides its texts.
const LINE_COST: usize = 30;

#[derive(Clone, Debug, Default)]
pub(in crate::grade) struct JudgeRecord {
    pub lines: Vec<RecordLine>,
    /// The first thing that is not shown whole.
    pub unshown: Option<Unshown>,
}

#[derive(Clone, Debug)]
pub(in crate::grade) struct RecordLine {
    /// `None` for a file.
    pub step: Option<usize>,
    pub fields: Value,
}

/// A step that a judge is shown, with what it started and edited if it is a program.
pub(in crate::grade) struct OuterStep<'a> {
    pub step: usize,
    pub event: &'a TimelineEvent,
    pub under: Vec<&'a EventDetail>,
}

impl<'a> OuterStep<'a> {
    /// Up to the end of the last of `turns`; with none, all of them.
    pub(in crate::grade) fn all_of(
        transcript: &Transcript,
        events: &'a [TimelineEvent],
        turns: &[u32],
    ) -> Vec<Self> {
        let last = turns.iter().copied().max().unwrap_or(u32::MAX);
        let mut under = events.iter().filter_map(|it| Some((it.under?, &it.what))).into_group_map();
        let is_shown = |(step, event): &(usize, &TimelineEvent)| {
            let is_repeat =
                matches!(&transcript.steps[*step].kind, StepKind::Call(it) if it.repeats_a_program);
            event.turn <= last && event.under.is_none() && !is_repeat
        };
        let outer =
            |(step, event)| Self { step, event, under: under.remove(&step).unwrap_or_default() };
        events.iter().enumerate().filter(is_shown).map(outer).collect()
    }

    fn line(&self) -> Option<RecordLine> {
        let TimelineEvent { turn, what, .. } = self.event;
        let mut fields = match what {
            // Its call says the rest.
            EventDetail::Run { line, is_stub: true, .. } if !self.under.is_empty() => {
                json!({"turn": turn, "run": line})
            }
            _ => fields(*turn, what)?,
        };
        let (mut started, mut edited) = (Vec::new(), Vec::new());
        for detail in &self.under {
            match detail {
                EventDetail::Run { line, succeeded: Some(true), .. } => started.push(line.clone()),
                EventDetail::Run { line, ending, .. } => started.push(format!("{line} [{ending}]")),
                EventDetail::Edit { path, change, .. } => edited.push(format!("{path} [{change}]")),
                _ => {}
            }
        }
        for (field, list) in [("started", fold(&started, " ")), ("edited", fold(&edited, "/"))] {
            if !list.is_empty() {
                fields[field] = list.into();
            }
        }
        Some(RecordLine { step: Some(self.step), fields })
    }
}

impl JudgeRecord {
    pub(in crate::grade) fn of_steps(transcript: &Transcript, turns: &[u32]) -> Self {
        let events = TimelineEvent::all_of(transcript);
        let steps = OuterStep::all_of(transcript, &events, turns);
        let mut record =
            Self { lines: steps.iter().filter_map(OuterStep::line).collect(), unshown: None };
        record.fit_actions();
        record.fold_replies();
        record.fit(&["reply"], REPLIES_LIMIT, Unshown::EndOfReply);
        record
    }

    /// Leaves out a long reply that the same call got the last time too.
    fn fold_replies(&mut self) {
        let mut last = HashMap::new();
        for RecordLine { fields, .. } in &mut self.lines {
            let Some(reply) = fields["reply"].as_str().map(String::from) else { continue };
            let before = last.insert(fields["call"].to_string(), reply.clone());
            if reply.len() > LONG_REPLY && before == Some(reply) {
                fields["reply"] = "[same]".into();
            }
        }
    }

    pub(in crate::grade) fn fit_actions(&mut self) {
        let actions = ["input", "call", "sent", "run", "started", "edited"];
        self.fit(&actions, ACTIONS_LIMIT, Unshown::ActionsPast(ACTIONS_LIMIT));
    }

    /// Cuts the longest texts of these fields to one length, so that a huge one cannot crowd out
    /// the rest.
    fn fit(&mut self, fields: &[&str], mut room: usize, cut: Unshown) {
        let texts =
            self.lines.iter().flat_map(|line| fields.iter().map(|it| line.fields[it].as_str()));
        let lengths = texts.flatten().map(|text| text.chars().count()).sorted();
        let count = lengths.len();
        let limit = lengths.enumerate().find_map(|(index, length)| {
            let share = room / (count - index);
            room = room.saturating_sub(length);
            (length > share).then_some(share)
        });
        let Some(limit) = limit else { return };
        for line in &mut self.lines {
            for field in fields {
                if let Some(Value::String(text)) = line.fields.get_mut(field) {
                    *text = clip(text, limit);
                }
            }
        }
        self.unshown.get_or_insert(cut);
    }

    /// Adds the final state of what the agent changed. Small files of its own come first.
    pub(in crate::grade) fn add_files(&mut self, evidence: &Evidence) {
        let changes = evidence.record.iter().flat_map(|record| &record.changes);
        let mut lines = Vec::new();
        for (path, change) in changes.filter(|(path, _)| !is_a_cache(path)) {
            let file = evidence.written(path);
            let text = file.as_ref().and_then(|file| as_text(&file.bytes));
            let size = text.map_or(0, |text| text.chars().count());
            let fields = match (change, text) {
                (Change::Removed, _) => json!({"deleted": path}),
                (Change::Link(target), _) => json!({"file": path, "link": target}),
                (_, Some(text)) => json!({"file": path, "content": clip(text, FILES_LIMIT)}),
                (_, None) => {
                    self.unshown.get_or_insert_with(|| Unshown::Content(path.clone()));
                    json!({"file": path, "content": "[not text]"})
                }
            };
            lines.push((path.split('/').any(|it| GENERATED.contains(&it)), size, path, fields));
        }
        lines.sort_by_key(|&(is_generated, size, ..)| (is_generated, size));

        let (total, mut room, mut shown) = (lines.len(), FILES_LIMIT, BTreeMap::new());
        for (_, size, path, mut fields) in lines {
            let Some(left) = room.checked_sub(path.len() + LINE_COST) else {
                let count = total - shown.len();
                self.unshown.get_or_insert_with(|| Unshown::Files { first: path.clone(), count });
                break;
            };
            if let Some(text) = fields["content"].as_str().filter(|_| size > left) {
                self.unshown.get_or_insert_with(|| Unshown::EndOfFile(path.clone()));
                fields["content"] = clip(text, left).into();
            }
            room = left.saturating_sub(size);
            shown.insert(path, fields);
        }
        let folders = evidence.record.iter().flat_map(|record| record.folders.removed.clone());
        let folders = folders.map(|folder| json!({"deleted": format!("{folder}/")}));
        let lines = shown.into_values().chain(folders);
        self.lines.extend(lines.map(|fields| RecordLine { step: None, fields }));
    }

    pub(in crate::grade) fn omission(&self) -> Option<Omission> {
        Some(Omission::new(
            [Missing::Everything],
            OmissionCause::NotShownToJudge(self.unshown.clone()?),
        ))
    }
}

/// `None` for an event that the judge is not shown.
pub(in crate::grade) fn fields(turn: u32, what: &EventDetail) -> Option<Value> {
    Some(match what {
        EventDetail::Unknown { .. }
        | EventDetail::Session { .. }
        | EventDetail::Run { is_stub: true, .. } => {
            return None;
        }
        EventDetail::User { text, .. } => json!({"turn": turn, "user": text}),
        EventDetail::Agent { text } => json!({"turn": turn, "agent": text}),
        EventDetail::Tool { name, input, trouble, .. } => {
            let result = trouble.as_deref().unwrap_or("ok");
            json!({"turn": turn, "tool": name, "input": input, "result": result})
        }
        EventDetail::Call { line, sent, outcome, reply, .. } => json!({
            "turn": turn, "call": line, "sent": sent,
            "outcome": outcome, "reply": reply,
        }),
        EventDetail::Run { line, ending, .. } => {
            json!({"turn": turn, "run": line, "result": ending})
        }
        // Which reads are watched depends on the other checks, and a judgement must not.
        EventDetail::Edit { timed: false, .. } | EventDetail::Read { .. } => return None,
        EventDetail::Edit { path, change, .. } => {
            json!({"turn": turn, "edit": path, "change": change})
        }
    })
}

pub(in crate::grade) fn is_a_cache(path: &str) -> bool {
    path.split('/').any(|name| CACHES.contains(&name))
}

pub(in crate::grade) fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}[cut]", &text[..end]),
        None => text.into(),
    }
}
