//! Finds the cases in a JSON file, wherever its author put them.

use serde_json::{Map, Value, json};

/// What the user's first words are called. The first three are the usual names.
pub(super) const PROMPT: [&str; 12] = [
    "prompt",
    "task",
    "query",
    "question",
    "input",
    "user_prompt",
    "userPrompt",
    "user_message",
    "user_input",
    "user_request",
    "request",
    "instruction",
];

/// What a list of turns is called.
pub(super) const TURNS: [&str; 5] = ["turns", "messages", "conversation", "follow_ups", "prompt"];

/// Each item of a list with one of these names is meant as a case, so a bad one is reported.
const CASE_LISTS: [&str; 2] = ["cases", "evals"];

/// The names of lists of bare prompts, with whether the skill is to load for them.
const TRIGGER_LISTS: [(&str, bool); 6] = [
    ("should_trigger", true),
    ("should_not_trigger", false),
    ("positive", true),
    ("negative", false),
    ("positives", true),
    ("negatives", false),
];

pub(super) fn is_case(value: &Value) -> bool {
    let has_turns = |key: &&str| value[key].as_array().is_some_and(|turns| !turns.is_empty());
    PROMPT.iter().any(|key| value[key].is_string())
        || TURNS.iter().any(has_turns)
        || value.get("input").is_some_and(is_case)
}

/// `None` for a turn of another speaker.
pub(super) fn users_words(turn: &Value) -> Option<&str> {
    let is_users = turn["role"].as_str().is_none_or(|role| ["user", "human"].contains(&role));
    let keys = ["content", "user", "say", "text", "message"].into_iter().chain(PROMPT);
    let words = turn.as_str().or_else(|| keys.into_iter().find_map(|key| turn[key].as_str()));
    words.filter(|words| is_users && !words.trim().is_empty())
}

/// The cases, and the file's other keys.
pub(super) fn split(document: Value) -> (Vec<Value>, Map<String, Value>) {
    let (mut cases, mut rest) = (Vec::new(), Map::new());
    let has_list = CASE_LISTS.iter().any(|key| document.get(key).is_some());
    match document {
        Value::Object(top) if has_list || !is_case_object(&top) => {
            for (key, value) in top {
                let before = cases.len();
                collect(&key, &value, &mut cases);
                if cases.len() == before {
                    rest.insert(key, value);
                }
            }
        }
        other => collect("", &other, &mut cases),
    }
    (cases, rest)
}

fn is_case_object(object: &Map<String, Value>) -> bool {
    let holds_cases = |value: &Value| value.as_array().is_some_and(|all| all.iter().any(is_case));
    let has_more = object.iter().any(|(key, it)| !TURNS.contains(&key.as_str()) && holds_cases(it));
    !has_more && is_case(&object.clone().into())
}

/// `key` is the one that `value` stands under.
fn collect(key: &str, value: &Value, cases: &mut Vec<Value>) {
    let trigger = TRIGGER_LISTS.into_iter().find(|(name, _)| *name == key).map(|(_, it)| it);
    match value {
        Value::Array(items) => {
            let is_case_list = CASE_LISTS.contains(&key) || items.iter().any(is_case);
            for item in items {
                let before = cases.len();
                match (item, trigger) {
                    (Value::String(prompt), Some(_)) => cases.push(json!({ "prompt": prompt })),
                    _ => collect("", item, cases),
                }
                if is_case_list && cases.len() == before {
                    cases.push(item.clone());
                }
                for case in cases[before..].iter_mut().filter_map(Value::as_object_mut) {
                    if let Some(trigger) = trigger {
                        case.entry("should_trigger").or_insert(trigger.into());
                    }
                }
            }
        }
        Value::Object(object) if is_case(value) => {
            let mut case = object.clone();
            if !key.is_empty() {
                case.entry("id").or_insert(key.into());
            }
            cases.push(case.into());
        }
        Value::Object(object) => object.iter().for_each(|(key, inner)| collect(key, inner, cases)),
        _ => {}
    }
}
