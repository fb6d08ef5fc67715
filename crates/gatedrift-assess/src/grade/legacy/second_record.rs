//! The judge's record as the second archive format had it. Like the first, it must give exactly the
//! lines that it always gave.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::evidence::{AttemptEvidence, EventDetail, StepKind};
use crate::grade::event::TimelineEvent;
use crate::grade::judge::record::{JudgeRecord, OuterStep, RecordLine, clip, fields};
use crate::reason::Unshown;

const REPLY_LIMIT: usize = 2_000;
/// Under a program, the most runs of one other program, and the most edits in one top folder.
const ALIKE_LIMIT: usize = 20;
const ITEM_LIMIT: usize = 200;

pub(in crate::grade) fn record(attempt: &AttemptEvidence, turns: &[u32]) -> JudgeRecord {
    let transcript = &attempt.transcript;
    let (events, mut record) = (TimelineEvent::all_of(transcript), JudgeRecord::default());
    for OuterStep { step, event, under } in OuterStep::all_of(transcript, &events, turns) {
        let (mut started, mut edited) = (Vec::new(), Vec::new());
        for detail in under {
            match detail {
                EventDetail::Run { line, .. } => started.push(line.as_str()),
                EventDetail::Edit { path, .. } => edited.push(path.as_str()),
                _ => {}
            }
        }
        let Some(mut fields) = fields(event.turn, &event.what) else {
            // What a stubbed tool started was left out with it. Git's own helpers are no loss.
            if started.iter().any(|line| !line.contains("git")) {
                record.unshown = Some(Unshown::Started);
            }
            continue;
        };
        cut_reply(&mut fields, &mut record);
        for (field, items, separator) in [("started", started, ' '), ("edited", edited, '/')] {
            if !items.is_empty() {
                fields[field] = list(&items, separator, &mut record).into();
            }
        }
        record.lines.push(RecordLine { step: Some(step), fields });

        if let StepKind::Tool(tool) = &transcript.steps[step].kind
            && let Some(words) = tool.unshown_question()
        {
            let fields = json!({"turn": event.turn, "agent": gatedrift_host::spoken(&words)});
            record.lines.push(RecordLine { step: Some(step), fields });
            record.unshown = Some(Unshown::QuestionFailed);
        }
    }
    record.fit_actions();
    if turns.is_empty() {
        record.add_files(&attempt.evidence);
    }
    record
}

pub(super) fn cut_reply(fields: &mut Value, record: &mut JudgeRecord) {
    if let Some(Value::String(reply)) = fields.get_mut("reply")
        && reply.chars().count() > REPLY_LIMIT
    {
        *reply = clip(reply, REPLY_LIMIT);
        record.unshown = Some(Unshown::EndOfReply);
    }
}

/// Lists each item once, and only the first few of those that are alike up to `separator`.
fn list(items: &[&str], separator: char, record: &mut JudgeRecord) -> String {
    let (items, mut alike) = (items.iter().unique().collect_vec(), HashMap::new());
    let is_early = |item: &&&&str| {
        let count = alike.entry(item.split(separator).next().map(String::from)).or_insert(0);
        *count += 1;
        *count <= ALIKE_LIMIT
    };
    let mut list = items.iter().filter(is_early).map(|item| clip(item, ITEM_LIMIT)).collect_vec();
    if items.len() > list.len() || items.iter().any(|item| item.chars().count() > ITEM_LIMIT) {
        record.unshown = Some(Unshown::Started);
    }
    if items.len() > list.len() {
        list.push(format!("[{} more]", items.len() - list.len()));
    }
    list.join("\n")
}
