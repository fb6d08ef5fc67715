//! Turns the parameters of an API request into the flags and fields of gh's command.

use serde_json::Value;

use super::Classified;
use super::api::ApiParams;
use crate::Meaning;

/// `verb` is `add` or `remove` where the request changes a list, or deletes.
pub(super) fn of_action(
    action: &str,
    verb: &str,
    mut params: ApiParams,
    mut base: Meaning,
) -> Vec<Classified> {
    base.flags.clear();
    base.fields.retain(|name, _| name == "url" || name == "method");
    let repo = base.repo.clone().unwrap_or_default();
    let object = match (params.get("number"), params.get("name")) {
        (Some(number), _) => Some(format!("{repo}#{}", text(number))),
        (_, Some(name)) if action.starts_with("label ") => {
            Some(format!("{repo}:label:{}", text(name)))
        }
        _ => None,
    };

    let mut actions = vec![action.to_owned()];
    if let (Some(group), Some(state)) = (action.strip_suffix(" edit"), params.shift_remove("state"))
    {
        let change = if text(&state).eq_ignore_ascii_case("closed") { "close" } else { "reopen" };
        let edits = params
            .keys()
            .any(|key| !["number", "state_reason", "id", "pullRequestId"].contains(&&**key));
        actions.retain(|_| edits);
        actions.push(format!("{group} {change}"));
    }
    let prefix = if action.ends_with(" edit") && !verb.is_empty() {
        format!("{verb}-")
    } else {
        String::new()
    };
    // `updateRefs` takes a list of changes, each of which may be forced.
    let updates = params.get("refUpdates").and_then(Value::as_array).into_iter().flatten();
    for update in updates {
        base.flags.extend((update["force"] == true).then(|| "force".into()));
        base.add("refspec", text(&update["name"]));
    }
    let renamed = params.into_iter().map(|(key, value)| match canonical(&key) {
        name @ ("label" | "assignee" | "reviewer") => (format!("{prefix}{name}"), value),
        // Where the API has a choice of values, gh has a choice of flags.
        "merge_method" | "mergeMethod" | "event" => {
            (text(&value).to_lowercase().replace('_', "-"), true.into())
        }
        name => (name.into(), value),
    });
    add_params(&mut base, &renamed.collect());
    if action == "push" {
        base.flags.extend(["remove", "delete"].contains(&verb).then(|| "delete".into()));
        let branch =
            |name: &String| name.trim_start_matches("refs/").trim_start_matches("heads/").into();
        base.fields.insert("branch".into(), base.all("refspec").iter().map(branch).collect());
    }
    let reading = |action| Classified {
        meaning: Meaning { action: Some(action), ..base.clone() },
        objects: object.iter().cloned().collect(),
        api: None,
    };
    actions.into_iter().map(reading).collect()
}

/// gh's name for a parameter of the API.
fn canonical(key: &str) -> &str {
    match key.trim_end_matches("[]") {
        "labels" | "labelIds" => "label",
        "assignees" | "assigneeIds" => "assignee",
        "reviewers" => "reviewer",
        "headRefName" => "head",
        "baseRefName" => "base",
        "commit_title" | "commitHeadline" => "subject",
        "state_reason" | "stateReason" => "reason",
        "tag_name" => "tag",
        "ref" => "refspec",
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

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
