//! Call records of formats 1 and 2, which kept facts, and the fake's changes, in one map of strings.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::call::{CallRecord, Facts, FakeResult, HttpFacts};

/// What those formats' fake printed when the answer to a query was "none".
const EMPTY_ANSWERS: [&str; 4] = [
    "no checks reported",
    "no required checks reported",
    "no pull requests found",
    "You are not logged into",
];

/// `None` if the line is no record of an old format.
pub(crate) fn read(line: &[u8]) -> Option<CallRecord> {
    let mut json: Value = serde_json::from_slice(line).ok()?;
    let context = json.get("request")?.get("context").cloned().unwrap_or_else(|| json!({}));
    let mut context: BTreeMap<String, String> = serde_json::from_value(context).ok()?;
    if json.as_object_mut()?.insert("result".into(), json!({})).is_some() {
        return None;
    }
    let mut record: CallRecord = serde_json::from_value(json).ok()?;
    let changes = context.remove("changes").and_then(|json| serde_json::from_str(&json).ok());
    let stderr = record.reply.stderr.text();
    record.result = FakeResult {
        changes: changes.unwrap_or_default(),
        found_nothing: EMPTY_ANSWERS.iter().any(|answer| stderr.contains(answer)),
        was_already_so: stderr.contains(" is already "),
        ..FakeResult::default()
    };
    record.request.facts = facts(context);
    Some(record)
}

fn facts(context: BTreeMap<String, String>) -> Facts {
    let (mut facts, mut headers, mut is_whole) = (Facts::default(), Vec::new(), None);
    for (key, text) in context {
        match key.split_once(':').unwrap_or((&key, "")) {
            ("GH_REPO", _) => facts.gh_repo = Some(text),
            ("repository", _) => facts.lacks_repository = true,
            ("branch", _) => facts.branch = Some(text),
            ("branches", _) => facts.branches = Some(Facts::parse_branches(&text)),
            ("config", _) => facts.git_config = Facts::parse_git_config(&text),
            ("pushed", _) => facts.pushed_to = text.lines().map(Into::into).collect(),
            ("message" | "committed", _) => facts.head_message = Some(text),
            ("local-tag", _) => facts.has_local_tag = true,
            ("unreadable", name) => _ = facts.unreadable.insert(name.into(), text),
            ("size", name) => facts.sizes.extend(text.parse().map(|size| (name.into(), size))),
            ("stays-local", _) => facts.stays_local = true,
            ("opened", _) => is_whole = Some(text == "whole"),
            ("accept" | "content-type" | "x-http-method-override", _) => headers.push((key, text)),
            _ => {}
        }
    }
    Facts { http: is_whole.map(|is_whole| HttpFacts { headers, is_whole }), ..facts }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn old(context: Value, stderr: &str) -> CallRecord {
        let line = json!({
            "seq": 1, "turn": 1, "at_ms": 0, "stream_at": 0, "outcome": "rejected",
            "request": { "tool": "gh", "context": context }, "reply": { "code": 1, "stderr": stderr },
        });
        read(line.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn an_old_context_becomes_facts_and_changes() {
        let context = json!({
            "GH_REPO": "o/r", "branch": "topic", "branches": "main refs/heads/main\ntopic ",
            "config": "alias.p\npush -f\0remote.up.mirror\0", "committed": "Fix\n",
            "unreadable:c:/a": "denied", "size:a.zip": "12", "stays-local": "",
            "opened": "part", "accept": "diff",
            "changes": r#"[{"object":"o/r#1","fields":{"add-label":["bug"]}}]"#,
        });
        let record = old(context, "");
        let expected = json!({
            "gh_repo": "o/r", "branch": "topic", "branches": { "main": "refs/heads/main", "topic": "" },
            "git_config": [["alias.p", "push -f"], ["remote.up.mirror", "true"]],
            "head_message": "Fix\n", "unreadable": { "c:/a": "denied" }, "sizes": { "a.zip": 12 },
            "stays_local": true, "http": { "headers": [["accept", "diff"]], "is_whole": false },
        });
        assert_eq!(json!(record.request.facts), expected);
        assert_eq!(record.result.changes[0].fields["add-label"], ["bug"]);
    }

    #[test]
    fn an_early_end_is_read_from_the_old_reply() {
        let result = |stderr| json!(old(json!({}), stderr).result);
        assert_eq!(result("no checks reported on 'a'"), json!({ "found_nothing": true }));
        assert_eq!(result("! Issue #1 is already closed"), json!({ "was_already_so": true }));
        assert_eq!(result("HTTP 502"), json!({}));
    }

    #[test]
    fn a_record_of_the_current_format_is_not_taken_for_an_old_one() {
        assert_eq!(read(&serde_json::to_vec(&CallRecord::default()).unwrap()), None);
    }
}
