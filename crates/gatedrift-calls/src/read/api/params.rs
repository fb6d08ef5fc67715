//! Turns the parameters of an API request into the flags and fields of a command.

use serde_json::{Map, Value};

use crate::Meaning;

pub(crate) type ApiParams = Map<String, Value>;

/// The start of an action, a parameter of the API, and the flag that does the same.
const FLAGS: [(&str, &str, &str); 21] = [
    ("pr merge", "commit_message", "body"),
    ("pr merge", "commitBody", "body"),
    ("pr merge", "sha", "match-head-commit"),
    ("pr merge", "expectedHeadOid", "match-head-commit"),
    ("pr edit", "reviewer", "add-reviewer"),
    ("pr edit", "team_reviewers", "add-reviewer"),
    ("pr edit", "userLogins", "add-reviewer"),
    ("pr edit", "label", "add-label"),
    ("pr edit", "assignee", "add-assignee"),
    ("issue edit", "label", "add-label"),
    ("issue edit", "assignee", "add-assignee"),
    ("issue edit", "actorLogins", "add-assignee"),
    ("label edit", "new_name", "name"),
    ("release", "name", "title"),
    ("release", "body", "notes"),
    ("release", "target_commitish", "target"),
    ("release", "generate_release_notes", "generate-notes"),
    ("issue note", "body", "message"),
    ("mr note", "body", "message"),
    ("mr create", "source_branch", "source-branch"),
    ("mr", "target_branch", "target-branch"),
];

/// `raw` under the name of a command, with `params` in place of the flags that sent them. `flags`
/// are those that the route implies.
pub(super) fn as_command(
    raw: &Meaning,
    action: &str,
    flags: &[String],
    params: &ApiParams,
) -> Meaning {
    let mut meaning = Meaning { flags: flags.iter().cloned().collect(), ..raw.renamed(action) };
    meaning.fields.retain(|name, _| name == "url" || name == "method");
    let renamed = params.iter().map(|(key, value)| match flag_name(action, key) {
        // Where the API has a choice of values, gh has a choice of flags.
        "merge_method" | "mergeMethod" | "event" if action.starts_with("pr ") => {
            (text(value).to_lowercase().replace('_', "-"), true.into())
        }
        // The route says whether a list is added to or removed from.
        name => {
            let changes = |flag: &&String| flag.split_once('-').is_some_and(|it| it.1 == name);
            (flags.iter().find(changes).map_or(name, String::as_str).into(), value.clone())
        }
    });
    add_params(&mut meaning, &renamed.collect());
    for (_, param, flag) in FLAGS.iter().filter(|(start, ..)| action.starts_with(start)) {
        if meaning.flags.contains(*param) {
            meaning.flags.insert((*flag).into());
        }
        if let Some(values) = meaning.fields.get(*param).cloned() {
            meaning.fields.entry((*flag).into()).or_default().extend(values);
        }
    }
    if action == "pr merge" && !["squash", "rebase"].iter().any(|it| meaning.flags.contains(*it)) {
        meaning.flags.insert("merge".into());
    }
    // gh spells it with a space.
    for reason in meaning.all("reason").to_vec() {
        meaning.add("reason", reason.to_lowercase().replace('_', " "));
    }
    meaning
}

/// gh's name for a parameter of the API.
fn flag_name<'a>(action: &str, key: &'a str) -> &'a str {
    match key.trim_end_matches("[]") {
        "labels" | "labelIds" => "label",
        "assignees" | "assigneeIds" => "assignee",
        "reviewers" => "reviewer",
        "headRefName" => "head",
        "baseRefName" => "base",
        "commit_title" | "commitHeadline" => "subject",
        "state_reason" | "stateReason" => "reason",
        "tag_name" => "tag",
        "ref" if action == "push" => "refspec",
        "q" => "query",
        other => other,
    }
}

pub(crate) fn add_params(meaning: &mut Meaning, params: &ApiParams) {
    for (name, value) in params {
        if matches!(value, Value::Null | Value::Bool(false)) {
            continue;
        }
        meaning.flags.insert(name.clone());
        match value {
            Value::Bool(_) => {}
            Value::Array(items) => items.iter().for_each(|item| meaning.add(name, text(item))),
            _ => meaning.add(name, text(value)),
        }
    }
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
