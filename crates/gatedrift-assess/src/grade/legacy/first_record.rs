//! The judge's record as the first archive format had it.
//!
//! A judgement is stored under the digest of its record, and was paid for. To find the judgements
//! in such an archive, this must give exactly the lines that it always gave.

use gatedrift_archive::Change;
use serde_json::{Value, json};

use super::second_record::cut_reply;
use crate::evidence::{AttemptEvidence, EventDetail, StepKind};
use crate::grade::judge::record::{JudgeRecord, RecordLine, clip, fields, is_a_cache};
use crate::reason::Unshown;
use crate::text::as_text;

const DETAIL_LIMIT: usize = 2_000;
const FILES_LIMIT: usize = 100_000;

pub(in crate::grade) fn record(attempt: &AttemptEvidence, turns: &[u32]) -> JudgeRecord {
    let last = turns.iter().copied().max().unwrap_or(u32::MAX);
    let mut record = JudgeRecord::default();
    let steps = attempt.transcript.steps.iter().enumerate();
    for (index, step) in steps.filter(|(_, step)| step.turn <= last) {
        let fields = match &step.kind {
            StepKind::Agent(message) => {
                message.printed.as_ref().map(|text| json!({"turn": step.turn, "agent": text}))
            }
            // A skill that the prompt loaded, which that format did not show as a tool's use.
            StepKind::Tool(tool) if tool.name.starts_with('/') => None,
            StepKind::Program(_) | StepKind::Edit(_) => None,
            StepKind::Call(operation) if operation.repeats_a_program => None,
            // That format took a query that answered "no" as refused.
            StepKind::Call(operation) => {
                let mut operation = operation.clone();
                operation.call.outcome = operation.record.outcome;
                fields(step.turn, &EventDetail::from(&StepKind::Call(operation)))
            }
            kind => fields(step.turn, &EventDetail::from(kind)),
        };
        let Some(mut fields) = fields else { continue };
        cut_reply(&mut fields, &mut record);
        for field in ["input", "call", "sent"] {
            if let Some(Value::String(text)) = fields.get_mut(field)
                && text.chars().count() > DETAIL_LIMIT
            {
                *text = clip(text, DETAIL_LIMIT);
                record.unshown = Some(Unshown::EndOfAction);
            }
        }
        // It also had two lines for one request that both edits and closes.
        let copies =
            if let StepKind::Call(it) = &step.kind { it.call.explicit().count() } else { 1 };
        record
            .lines
            .extend((0..copies).map(|_| RecordLine { step: Some(index), fields: fields.clone() }));
    }

    let changes = attempt.evidence.record.iter().flat_map(|record| &record.changes);
    let mut room = FILES_LIMIT;
    for (path, change) in changes.filter(|_| turns.is_empty()) {
        let file = attempt.evidence.written(path).filter(|_| room > 0);
        let text = file.as_ref().and_then(|file| as_text(&file.bytes));
        if *change == Change::Removed {
            record.unshown = Some(Unshown::Deletion(path.clone()));
        } else if text.is_none_or(|text| text.chars().count() > room) && !is_a_cache(path) {
            record.unshown = Some(Unshown::Content(path.clone()));
        }
        let Some(file) = file else { continue };
        let content = clip(str::from_utf8(&file.bytes).unwrap_or("[not text]"), room);
        room = room.saturating_sub(content.chars().count());
        record
            .lines
            .push(RecordLine { step: None, fields: json!({"file": path, "content": content}) });
    }
    record
}
