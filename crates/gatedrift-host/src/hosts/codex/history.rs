//! A session of Codex's, made fit to resume in a trial.

use serde_json::{Value, json};

use crate::json::{items, text};
use crate::log::builder::tagged;
use crate::log::history::{HistoryFormat, Renewal, items_at, keep_fields};
use crate::staged::INSTRUCTIONS_FILE;

pub(super) const HISTORY: HistoryFormat = HistoryFormat { trim, folder: "/payload/cwd", renew };

/// The id under which a trial resumes it.
pub(super) const THREAD: &str = "00000000-0000-7000-8000-000000000000";

const INSTRUCTIONS_START: &str = "# AGENTS.md instructions for ";
/// How the parts start in which Codex gives the model its setting. It writes today's itself.
const SETTING: [&str; 4] = [
    "# AGENTS.md instructions",
    "<user_instructions>",
    "<environment_context>",
    "<recommended_plugins>",
];

fn trim(mut records: Vec<Value>, next: Option<&Value>) -> Vec<Value> {
    // The next message is written for the model just before its event, within its own turn.
    let starts_a_turn = |record: &Value| record["payload"]["type"] == "task_started";
    let is_by_the_model = |record: &Value| {
        record["type"] == "compacted"
            || (record["type"] == "response_item"
                && !["user", "developer"].contains(&text(&record["payload"]["role"])))
    };
    let Some(last) = records.iter().rposition(is_by_the_model) else { return Vec::new() };
    if next.is_some() {
        let ends = |record: &Value| starts_a_turn(record) || record["type"] != "event_msg";
        records.truncate(
            records[last + 1..].iter().position(ends).map_or(usize::MAX, |it| last + 1 + it),
        );
    }
    let mut has_meta = false;
    records.retain_mut(|record| {
        keep_fields(record, "timestamp type payload");
        let kind = text(&record["type"]).to_owned();
        let payload = &mut record["payload"];
        match kind.as_str() {
            _ if !payload.is_object() => false,
            "session_meta" => {
                keep_fields(payload, "id timestamp cwd originator cli_version");
                !std::mem::replace(&mut has_meta, true)
            }
            "turn_context" => {
                keep_fields(payload, "turn_id cwd approval_policy sandbox_policy model summary");
                true
            }
            "event_msg" => ["task_started", "task_complete", "turn_aborted", "thread_rolled_back"]
                .contains(&text(&payload["type"])),
            "compacted" => {
                let history = payload.get_mut("replacement_history").and_then(Value::as_array_mut);
                history.into_iter().for_each(|items| items.retain_mut(trim_item));
                true
            }
            "response_item" => trim_item(payload),
            _ => false,
        }
    });
    records
}

/// Whether an item is kept. The API refuses an item's id without the reasoning that came with it.
fn trim_item(item: &mut Value) -> bool {
    item.as_object_mut().into_iter().for_each(|fields| drop(fields.shift_remove("id")));
    if item["role"] == "user"
        && let Some(parts) = item["content"].as_array_mut()
    {
        parts.retain(|part| !SETTING.iter().any(|start| text(&part["text"]).starts_with(start)));
    }
    let is_empty = item["type"] == "message" && items(&item["content"]).is_empty();
    item.is_object() && !is_empty && item["type"] != "reasoning" && item["role"] != "developer"
}

fn renew(records: &mut Vec<Value>, renewal: &mut Renewal) {
    for record in records.iter_mut() {
        items_at(record, "/payload/replacement_history").for_each(|item| renew_item(item, renewal));
        match (text(&record["type"]), renewal.model) {
            ("session_meta", _) => record["payload"]["id"] = THREAD.into(),
            // A change of model makes Codex compact the history.
            ("turn_context", Some(model)) => record["payload"]["model"] = model.into(),
            ("response_item", _) => renew_item(&mut record["payload"], renewal),
            _ => {}
        }
    }
    match (renewal.model, renewal.instructions(INSTRUCTIONS_FILE)) {
        // Without a turn's context, Codex gives the model its whole setting again.
        (None, _) => records.retain(|record| record["type"] != "turn_context"),
        (Some(_), Some(today)) => add_instructions(records, renewal, today),
        (Some(_), None) => {}
    }
}

fn renew_item(item: &mut Value, renewal: &mut Renewal) {
    let id = item["call_id"].clone();
    match text(&item["type"]) {
        "function_call" => renewal.note_call(&id, text(&item["arguments"])),
        "custom_tool_call" if item["name"] == "exec" => {
            renewal.note_call(&id, text(&item["input"]))
        }
        "function_call_output" | "custom_tool_call_output" => {
            renewal.renew_result(text(&id), &mut item["output"])
        }
        _ => {}
    }
    for part in items_at(item, "/content") {
        let name = text(&part["text"]).strip_prefix("<skill>").and_then(|it| tagged(it, "name"));
        if let Some((name, today)) = name.zip(name.and_then(|name| renewal.skill(name))) {
            part["text"] = format!("<skill>\n<name>{name}</name>\n{today}\n</skill>").into();
        }
    }
}

/// They go where they were, at the start. The state tells Codex that it need not add them again.
fn add_instructions(records: &mut Vec<Value>, renewal: &Renewal, today: &str) {
    let start = records.iter().rposition(|record| record["type"] == "compacted").unwrap_or(0);
    let Some(turn) = records[start..].iter().position(|record| record["type"] == "turn_context")
    else {
        return;
    };
    let (at, workspace) = (start + turn, renewal.workspace);
    let record = |kind, payload| json!({"timestamp": records[at]["timestamp"], "type": kind, "payload": payload});
    let words =
        format!("{INSTRUCTIONS_START}{workspace}\n\n<INSTRUCTIONS>\n{today}\n</INSTRUCTIONS>");
    let message = json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": words}]});
    let state =
        json!({"full": true, "state": {"agents_md": {"directory": workspace, "text": today}}});
    let added = [record("response_item", message), record("world_state", state)];
    records.splice(at..at, added);
}
