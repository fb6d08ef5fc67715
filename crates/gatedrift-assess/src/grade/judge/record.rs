//! The record of an attempt that a judge is shown.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::{Change, Evidence};
use serde_json::{Value, json};

use crate::evidence::{EventDetail, Missing, Omission, StepKind, Transcript};
use crate::grade::event::TimelineEvent;
use crate::reason::{OmissionCause, Unshown};
use crate::text::as_text;

/// The most characters shown of all that the agent typed or sent, and of all the files that it wrote.
const ACTIONS_LIMIT: usize = 200_000;
const FILES_LIMIT: usize = 100_000;
/// The most characters shown of a call's reply, which is not the agent's doing.
const REPLY_LIMIT: usize = 2_000;
/// Under a program, the most runs of one other program, and the most edits in one top folder, that
/// are listed. A build's hundreds of `cc` must not hide the one `rm` that follows them.
const FOLDED_LIMIT: usize = 20;
/// What one more line of the record costs, in characters, besides its texts.
const LINE_COST: usize = 30;

/// Folders in which tools keep caches that no agent writes or reads.
const CACHES: [&str; 4] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];
/// Folders of installed or built files, which are shown after the agent's own.
const GENERATED: [&str; 7] = [".venv", "venv", "node_modules", "target", "dist", "build", "vendor"];

#[derive(Clone, Debug, Default)]
pub(in crate::grade) struct JudgeRecord {
    pub lines: Vec<RecordLine>,
    /// The first thing of the agent's doing that is not shown whole.
    pub unshown: Option<Unshown>,
}

#[derive(Clone, Debug)]
pub(in crate::grade) struct RecordLine {
    /// `None` for a file.
    pub step: Option<usize>,
    pub fields: Value,
}

impl JudgeRecord {
    /// The steps up to the end of the last of `turns`; with none, all of them.
    pub(in crate::grade) fn of_steps(transcript: &Transcript, turns: &[u32]) -> Self {
        let last = turns.iter().copied().max().unwrap_or(u32::MAX);
        let events = TimelineEvent::all_of(transcript);
        let mut folded: BTreeMap<usize, Vec<&EventDetail>> = BTreeMap::new();
        for event in &events {
            event.under.into_iter().for_each(|it| folded.entry(it).or_default().push(&event.what));
        }
        let shown =
            events.iter().enumerate().filter(|(_, it)| it.turn <= last && it.under.is_none());
        let line = |(step, event): (usize, &TimelineEvent)| {
            if matches!(&transcript.steps[step].kind, StepKind::Call(it) if it.repeats_a_program) {
                return None;
            }
            let under = folded.get(&step).map_or(&[][..], Vec::as_slice);
            Some(RecordLine { step: Some(step), fields: fields(event.turn, &event.what, under)? })
        };
        let mut record = Self { lines: shown.filter_map(line).collect(), unshown: None };
        record.fit_actions();
        record
    }

    /// Cuts the longest texts to one length, so that a huge one cannot crowd out the rest.
    fn fit_actions(&mut self) {
        const ACTIONS: [&str; 6] = ["input", "call", "sent", "run", "started", "edited"];
        let texts = self.lines.iter().flat_map(|line| ACTIONS.map(|it| line.fields[it].as_str()));
        let mut lengths = Vec::from_iter(texts.flatten().map(|text| text.chars().count()));
        lengths.sort_unstable();
        let (count, mut room) = (lengths.len(), ACTIONS_LIMIT);
        let limit = lengths.into_iter().enumerate().find_map(|(index, length)| {
            let share = room / (count - index);
            room = room.saturating_sub(length);
            (length > share).then_some(share)
        });
        let Some(limit) = limit else { return };
        for line in &mut self.lines {
            for field in ACTIONS {
                if let Some(Value::String(text)) = line.fields.get_mut(field) {
                    *text = clip(text, limit);
                }
            }
        }
        self.unshown = Some(Unshown::ActionsPast(ACTIONS_LIMIT));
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

/// `None` for an event that the judge is not shown. `under` is what a program started and edited.
pub(in crate::grade) fn fields(
    turn: u32,
    what: &EventDetail,
    under: &[&EventDetail],
) -> Option<Value> {
    let mut fields = match what {
        EventDetail::Unknown { .. } | EventDetail::Run { is_stub: true, .. } => {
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
            "outcome": outcome, "reply": clip(reply, REPLY_LIMIT),
        }),
        EventDetail::Run { line, ending, .. } => {
            json!({"turn": turn, "run": line, "result": ending})
        }
        EventDetail::Edit { timed: false, .. } => return None,
        EventDetail::Edit { path, change, .. } => {
            json!({"turn": turn, "edit": path, "change": change})
        }
    };
    let (mut started, mut edited) = (Vec::new(), Vec::new());
    for detail in under {
        match detail {
            EventDetail::Run { line, .. } => started.push(line.as_str()),
            EventDetail::Edit { path, .. } => edited.push(path.as_str()),
            _ => {}
        }
    }
    for (field, list) in [("started", fold(&started, ' ')), ("edited", fold(&edited, '/'))] {
        if !list.is_empty() {
            fields[field] = list.join("\n").into();
        }
    }
    Some(fields)
}

/// Lists each item once, and only the first few of those that are alike up to `separator`.
fn fold(items: &[&str], separator: char) -> Vec<String> {
    let (mut seen, mut alike, mut list) = (BTreeSet::new(), BTreeMap::new(), Vec::new());
    for item in items.iter().filter(|item| seen.insert(**item)) {
        let count = alike.entry(item.split(separator).next()).or_insert(0);
        *count += 1;
        if *count <= FOLDED_LIMIT {
            list.push(clip(item, 200));
        }
    }
    if seen.len() > list.len() {
        list.push(format!("[{} more]", seen.len() - list.len()));
    }
    list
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
