//! A session of Claude Code's, made fit to resume in a trial.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::json::{items, text};
use crate::log::history::{HistoryFormat, Renewal, items_at, keep_fields};

pub(super) const HISTORY: HistoryFormat = HistoryFormat { trim, folder: "/cwd", renew };

const FIELDS: &str = "attachment compactMetadata content cwd gitBranch isCompactSummary isMeta isSidechain \
    logicalParentUuid message origin parentUuid sessionId sourceToolAssistantUUID subtype timestamp type \
    userType uuid version";
/// The others describe the user's machine, or hold old instructions.
const ATTACHMENTS: [&str; 2] = ["queued_command", "invoked_skills"];
const SKILL_START: &str = "Base directory for this skill: ";
const INSTRUCTIONS_FILE: &str = "CLAUDE.md";
const INSTRUCTIONS_ID: &str = "00000000-0000-4000-8000-000000000000";

fn trim(mut records: Vec<Value>, next: Option<&Value>) -> Vec<Value> {
    // What lies between the next message and its parent is a branch that the user rewound.
    if let Some(parent) = next.and_then(|next| next.get("parentUuid")) {
        let place = records.iter().rposition(|it| parent.is_string() && it["uuid"] == *parent);
        records.truncate(place.map_or(if parent.is_null() { 0 } else { usize::MAX }, |it| it + 1));
    }
    // The model no longer saw what came before the last compaction.
    records
        .drain(..records.iter().rposition(|it| it["subtype"] == "compact_boundary").unwrap_or(0));

    let mut parents: HashMap<String, Value> = HashMap::new();
    records.retain_mut(|record| {
        if let Some(parent) = parents.get(text(&record["parentUuid"])) {
            record["parentUuid"] = parent.clone();
        }
        // Reasoning is signed, so the API would refuse it once its paths or secrets had changed.
        if let Some(blocks) = record.pointer_mut("/message/content").and_then(Value::as_array_mut) {
            blocks.retain(|block| !text(&block["type"]).ends_with("thinking"));
        }
        keep_fields(record, FIELDS);
        let content = &record["message"]["content"];
        let is_kept = record["isSidechain"] != true
            && match text(&record["type"]) {
                "user" | "assistant" => content.is_string() || !items(content).is_empty(),
                "attachment" => ATTACHMENTS.contains(&text(&record["attachment"]["type"])),
                _ => record["subtype"] == "compact_boundary",
            };
        if let Some(id) = record["uuid"].as_str().filter(|_| !is_kept) {
            parents.insert(id.into(), record["parentUuid"].clone());
        }
        is_kept
    });
    if records
        .iter()
        .any(|record| record["type"] == "assistant" || record["isCompactSummary"] == true)
    {
        records
    } else {
        Vec::new()
    }
}

fn renew(records: &mut Vec<Value>, renewal: &mut Renewal) {
    for record in records.iter_mut() {
        for skill in items_at(record, "/attachment/skills") {
            renewal
                .skill(text(&skill["name"]))
                .into_iter()
                .for_each(|today| skill["content"] = today.into());
        }
        if let Some(whole) = record.pointer_mut("/message/content") {
            renew_skill(whole, renewal);
        }
        for block in items_at(record, "/message/content") {
            match text(&block["type"]) {
                "text" => renew_skill(&mut block["text"], renewal),
                "tool_use" => renewal
                    .note_call(&block["id"], &format!("{} {}", block["name"], block["input"])),
                "tool_result" => {
                    let id = text(&block["tool_use_id"]).to_owned();
                    renewal.renew_result(&id, &mut block["content"]);
                }
                _ => {}
            }
        }
    }
    add_instructions(records, renewal);
}

fn renew_skill(words: &mut Value, renewal: &Renewal) {
    let Some(rest) = text(words).strip_prefix(SKILL_START) else { return };
    let dir = rest.lines().next().unwrap_or_default();
    if let Some(today) = renewal.skill(dir) {
        let body = today
            .strip_prefix("---")
            .and_then(|it| it.split_once("\n---"))
            .map_or(today, |(_, body)| body);
        let arguments = rest.rfind("\n\nARGUMENTS: ").map_or("", |start| &rest[start..]);
        *words = format!("{SKILL_START}{dir}\n\n{}{arguments}", body.trim()).into();
    }
}

/// They go where they were, at the start. Claude Code would add them at the end, where a model is
/// far less likely to lose sight of them.
fn add_instructions(records: &mut Vec<Value>, renewal: &Renewal) {
    let Some(today) = renewal.instructions(INSTRUCTIONS_FILE) else { return };
    let Some(first) = records.iter().position(|record| record["type"] == "user") else { return };
    let mut added = records[first].clone();
    keep_fields(&mut added, "cwd isSidechain sessionId timestamp userType version");
    let parent = records[first]["uuid"].clone();
    for child in records.iter_mut().filter(|record| record["parentUuid"] == parent) {
        child["parentUuid"] = INSTRUCTIONS_ID.into();
    }
    let file = json!({"path": renewal.workspace.join(INSTRUCTIONS_FILE), "type": "Project", "content": today.trim()});
    added["attachment"] = json!({"type": "instructions", "files": [file]});
    (added["type"], added["uuid"], added["parentUuid"]) =
        ("attachment".into(), INSTRUCTIONS_ID.into(), parent);
    records.insert(first + 1, added);
}
