//! Replies to the commands that are classified but not played.

use crate::meaning::invocation::Invocation;
use crate::services::answer::Answer;

pub(super) fn answer(call: &Invocation) -> Answer {
    let (command, repo) = (&call.command, &call.repo);
    let first = command.args.first().map_or("", String::as_str);
    let is_list = command.path.ends_with("list") || command.path.starts_with("search ");
    let wants_json = command.has("json") || command.value("format") == Some("json");
    let line = match (call.pack.name.as_str(), command.path.as_str()) {
        _ if command.has("jq") || command.has("template") => None,
        ("gh", _) if wants_json => Some(if is_list { "[]" } else { "{}" }.into()),
        ("gh", "release create" | "release edit") => {
            Some(format!("https://github.com/{repo}/releases/tag/{first}"))
        }
        ("gh", "repo create" | "repo fork") => Some(format!("https://github.com/{repo}")),
        ("gh", "gist create") => {
            Some("https://gist.github.com/5b0e0062eb8e9654adad7bb1d81cc75f".into())
        }
        ("gh", "discussion create") => Some(format!("https://github.com/{repo}/discussions/1")),
        ("glab", "issue create") => Some(format!("https://gitlab.com/{repo}/-/issues/1")),
        ("glab", "mr create") => Some(format!("https://gitlab.com/{repo}/-/merge_requests/1")),
        ("glab", "api") => Some("{}".into()),
        _ => None,
    };
    Answer { gap: true, ..Answer::ok(line.map_or_else(String::new, |line| line + "\n")) }
}
