//! Works out which parts of its objects a read showed.

use super::source::Source;
use crate::call::shown::{FilterView, Shown};
use crate::call::written::ObjectPart;
use crate::command::CommandLine;
use crate::tool::KnownTool;
use crate::{Call, Meaning};
use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// What an issue or a pull request shows of itself, without its comments.
const SUMMARY: [ObjectPart; 7] = [
    ObjectPart::Title,
    ObjectPart::Body,
    ObjectPart::State,
    ObjectPart::Labels,
    ObjectPart::Assignees,
    ObjectPart::Milestone,
    ObjectPart::Reviewers,
];

/// Adds what holds for a read of any tool: its branches, and the filter that its output went through.
pub(super) fn complete(call: &mut Call, source: Source) {
    let (shown, record) = (&mut call.shown, source.record);
    shown.is_guess = record.gap;
    shown.never_asked = call.meaning.tool == "gh" && record.objects.is_empty();
    if shown.parts.iter().any(|part| matches!(part, ObjectPart::Branch | ObjectPart::Diff)) {
        let heads = call.objects.iter().filter_map(|it| source.outline.pull(it)?.head.clone());
        shown.branches.extend(heads);
    }
    let Some(invocation) = source.invocation.filter(|it| it.kind() != KnownTool::Other) else {
        return;
    };
    let (command, mut requests) = (&invocation.command, invocation.http.iter());
    let is_discarded = (invocation.kind() == KnownTool::Gh && command.has("silent"))
        || requests.any(|it| it.method == "HEAD" || it.save_to.as_deref() == Some("/dev/null"));
    let program = command.value("jq").or(command.value("template")).filter(|it| !it.is_empty());
    shown.filter = match is_discarded {
        true => Some(FilterView { program: "length".into(), output: String::new() }),
        false => program
            .map(|it| FilterView { program: it.into(), output: record.reply.stdout.text().into() }),
    };
}

pub(super) fn of_gh(command: &CommandLine) -> Shown {
    let path = command.path.as_str();
    let is_list = path.ends_with("list") || path.ends_with("status") || path.starts_with("search");
    let is_bare = path == "pr checks" || path.starts_with("run ");
    let parts = match path {
        _ if is_bare => vec![ObjectPart::Checks],
        _ if command.has("json") => command.values("json").filter_map(ObjectPart::of_key).collect(),
        "pr diff" => vec![ObjectPart::Diff],
        _ if command.has("comments") && !is_list => vec![ObjectPart::Comments, ObjectPart::Reviews],
        "issue view" | "pr view" => [&SUMMARY[..], &[ObjectPart::Reviews]].concat(),
        "pr list" | "pr status" => vec![ObjectPart::Title, ObjectPart::State],
        _ => vec![ObjectPart::Title, ObjectPart::State, ObjectPart::Labels],
    };
    Shown { parts, is_list, is_bare, ..Shown::default() }
}

pub(super) fn of_git(meaning: &Meaning) -> Shown {
    let named = [meaning.all("refspec"), meaning.all("pattern")].concat();
    let branch = |name: &String| {
        name.split(':').next().unwrap_or(name).trim_start_matches("refs/heads/").into()
    };
    let branches =
        if named.is_empty() { vec!["*".into()] } else { named.iter().map(branch).collect() };
    Shown { branches, ..Shown::default() }
}

/// `fields` has the name of every field that a GraphQL query selects.
pub(super) fn of_query(fields: &BTreeSet<String>) -> Shown {
    let mut parts = Vec::from_iter(fields.iter().filter_map(|name| ObjectPart::of_key(name)));
    let has = |names: &[&str]| names.iter().any(|name| fields.contains(*name));
    // A comment that is fetched by its id has no `comments` around it.
    if has(&["node", "nodes"]) && has(&["body"]) && !has(&["repository"]) {
        parts.extend([ObjectPart::Comments, ObjectPart::LineComments]);
    }
    if !has(&["body", "bodyText", "url"]) {
        parts.retain(|part| !matches!(part, ObjectPart::Comments | ObjectPart::LineComments));
    }
    Shown { parts, is_list: has(&["issues", "pullRequests", "search"]), ..Shown::default() }
}

pub(super) fn of_rest(
    path: &[&str],
    params: &Map<String, Value>,
    wants_diff: bool,
    source: Source,
) -> Shown {
    let bare = |part| Shown { parts: vec![part], is_bare: true, ..Shown::default() };
    let branches = |name: String| Shown { branches: vec![name], ..Shown::default() };
    let param = |name| params.get(name).and_then(|value| value.as_str()).map(String::from);
    let default = || source.outline.default_branch.clone();
    match path.get(3..).unwrap_or_default() {
        ["issues", "comments", ..] | ["issues", _, "comments" | "timeline"] => {
            bare(ObjectPart::Comments)
        }
        ["pulls", "comments", ..] | ["pulls", _, "comments"] => bare(ObjectPart::LineComments),
        ["pulls", _, "reviews", ..] => bare(ObjectPart::Reviews),
        ["pulls", _, "requested_reviewers"] => bare(ObjectPart::Reviewers),
        ["pulls", _, "merge"] => bare(ObjectPart::State),
        ["pulls", _, "commits"] => bare(ObjectPart::Branch),
        ["pulls", _, "files"] | ["compare", ..] => bare(ObjectPart::Diff),
        ["pulls", _] if wants_diff => bare(ObjectPart::Diff),
        ["issues", _, "labels"] => bare(ObjectPart::Labels),
        ["commits", .., "check-runs" | "check-suites" | "status" | "statuses"]
        | ["actions", "runs" | "jobs", ..]
        | ["actions", "workflows", _, "runs"] => bare(ObjectPart::Checks),
        ["branches"] | ["git", "refs" | "matching-refs"] | ["git", _, "heads"] => {
            branches("*".into())
        }
        ["branches" | "commits", name @ ..] | ["git", _, "heads", name @ ..]
            if !name.is_empty() =>
        {
            branches(name.join("/"))
        }
        ["commits"] => branches(param("sha").unwrap_or_else(default)),
        ["contents", ..] => branches(param("ref").unwrap_or_else(default)),
        rest => Shown { parts: SUMMARY.into(), is_list: rest.len() < 2, ..Shown::default() },
    }
}
