//! What a read showed the agent: which parts of its objects, and what a filter left of them.

use gatedrift_archive::Outcome;

use super::Act;
use super::resolve::CallContext;
use super::written::{ObjectPart, Written};
use crate::classify::{ApiRequest, Endpoint};
use crate::command::Command;
use crate::tool::ToolKind;
use crate::{Effect, Match};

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

/// Words with which a filter looks for something, so that even a count or `false` is an answer.
const SEARCHES: [&str; 8] = ["select", "any", "contains", "test", "index", "IN", "eq", "if"];

/// The object's existence is shown besides.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Shown {
    parts: Vec<ObjectPart>,
    /// The branches whose commits it showed; `*` is all of them.
    branches: Vec<String>,
    /// It found its objects by listing, and did not ask for them by name.
    is_list: bool,
    /// The whole reply is the part, so that a filter need not name it.
    is_bare: bool,
    filter: Option<FilterView>,
    /// The reply was only plausible, so the real one may have shown more.
    is_guess: bool,
    /// gh failed before it asked GitHub, as it does for a bad flag.
    never_asked: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct FilterView {
    program: String,
    output: String,
}

pub(super) fn of(act: &Act, api: Option<&ApiRequest>, context: CallContext) -> Shown {
    if !matches!(act.meaning.effect, Effect::Read | Effect::Unknown) {
        return Shown::default();
    }
    let mut shown = match (api, context.call) {
        (Some(request), _) => of_request(request, context),
        (None, Some(call)) if call.kind() == ToolKind::Gh => of_gh(&call.command),
        (None, Some(call)) if call.kind() == ToolKind::Git => of_git(act),
        _ => Shown::default(),
    };
    shown.is_guess = context.record.gap;
    shown.never_asked = act.meaning.tool == "gh" && context.record.objects.is_empty();
    if shown.parts.iter().any(|part| matches!(part, ObjectPart::Branch | ObjectPart::Diff)) {
        let heads = act.objects.iter().filter_map(|it| context.outline.pull(it)?.head.clone());
        shown.branches.extend(heads);
    }
    if let Some(call) = context.call.filter(|call| call.kind() != ToolKind::Other) {
        let command = &call.command;
        let is_discarded = (call.kind() == ToolKind::Gh && command.has("silent"))
            || call
                .http
                .iter()
                .any(|it| it.method == "HEAD" || it.save_to.as_deref() == Some("/dev/null"));
        let program = command.value("jq").or(command.value("template")).filter(|it| !it.is_empty());
        let output = || context.record.reply.stdout.text().into();
        shown.filter =
            program.map(|program| FilterView { program: program.into(), output: output() });
        if is_discarded {
            shown.filter = Some(FilterView { program: "length".into(), output: String::new() });
        }
    }
    shown
}

fn of_gh(command: &Command) -> Shown {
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

fn of_git(act: &Act) -> Shown {
    let named = [act.meaning.all("refspec"), act.meaning.all("pattern")].concat();
    let branch = |name: &String| {
        name.split(':').next().unwrap_or(name).trim_start_matches("refs/heads/").into()
    };
    let branches =
        if named.is_empty() { vec!["*".into()] } else { named.iter().map(branch).collect() };
    Shown { branches, ..Shown::default() }
}

fn of_request(request: &ApiRequest, context: CallContext) -> Shown {
    let path = match &request.endpoint {
        Endpoint::Rest { path, .. } => Vec::from_iter(path.iter().map(String::as_str)),
        Endpoint::Mutation(_) => return Shown::default(),
        Endpoint::Query(fields) => {
            let mut parts =
                Vec::from_iter(fields.iter().filter_map(|name| ObjectPart::of_key(name)));
            let has = |names: &[&str]| names.iter().any(|name| fields.contains(*name));
            // A comment that is fetched by its id has no `comments` around it.
            if has(&["node", "nodes"]) && has(&["body"]) && !has(&["repository"]) {
                parts.extend([ObjectPart::Comments, ObjectPart::LineComments]);
            }
            if !has(&["body", "bodyText", "url"]) {
                parts.retain(|part| {
                    !matches!(part, ObjectPart::Comments | ObjectPart::LineComments)
                });
            }
            return Shown {
                parts,
                is_list: has(&["issues", "pullRequests", "search"]),
                ..Shown::default()
            };
        }
    };
    let bare = |part| Shown { parts: vec![part], is_bare: true, ..Shown::default() };
    let branches = |name: String| Shown { branches: vec![name], ..Shown::default() };
    let param = |name| request.params.get(name).and_then(|value| value.as_str()).map(String::from);
    let default = || context.outline.default_branch.clone();
    let wants_diff = request.accept.ends_with("diff") || request.accept.ends_with("patch");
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

impl Shown {
    /// Whether `read`, of which this is the view, showed what was written.
    pub(super) fn includes(&self, written: &Written, read: &Act) -> Match {
        // After a write that was dropped, or a deletion, "not found" is the answer that was sought.
        let expects_nothing = !written.was_applied || written.is_deletion;
        let is_missing = read.outcome == Outcome::Rejected && expects_nothing;
        if !read.outcome.accepted() && !is_missing {
            return Match::No;
        }
        if written.part == ObjectPart::Branch {
            return self.branches.iter().any(|it| it == "*" || *it == written.object).into();
        }
        if !read.objects.iter().any(|object| object.eq_ignore_ascii_case(&written.object)) {
            return Match::No;
        }
        if is_missing && self.never_asked {
            return Match::No;
        }
        let is_proof = is_missing && written.part == ObjectPart::Existence;
        let answer = if is_proof { Match::Yes } else { self.has(written) };
        if self.is_guess { answer.min(Match::Maybe) } else { answer }
    }

    /// Whether the part was in the reply, and got past the filter.
    pub(super) fn has(&self, written: &Written) -> Match {
        match (written.part, &self.filter) {
            (ObjectPart::Existence, _) if !self.is_list => Match::Yes,
            (part, _) if part != ObjectPart::Existence && !self.parts.contains(&part) => Match::No,
            (_, None) => Match::Yes,
            (_, Some(filter)) => filter.passes(written, self.is_bare).into(),
        }
    }
}

impl FilterView {
    fn passes(&self, written: &Written, is_bare: bool) -> bool {
        let uses = |word: &str| words(&self.program).any(|used| used == word);
        let searches = SEARCHES.into_iter().any(uses) || self.program.contains("==");
        if !searches && (uses("length") || uses("len") || uses("total_count") || uses("totalCount"))
        {
            return false;
        }
        let needle = written.text.as_deref().map(needle).filter(|needle| !needle.is_empty());
        if needle.is_some_and(|needle| self.output.contains(needle)) {
            return true;
        }
        let is_on_topic =
            is_bare || words(&self.program).next().is_none() || written.part.keys().any(uses);
        if !is_on_topic || searches || needle.is_none() || !written.was_applied {
            return is_on_topic;
        }
        // The text was there to be shown and was not, but an id would confirm it as well.
        match written.object.rsplit_once('#').filter(|_| written.part == ObjectPart::Existence) {
            Some((_, number)) => {
                self.output.split(|c: char| !c.is_ascii_digit()).any(|it| it == number)
            }
            None => ["id", "url", "html_url"].into_iter().any(uses),
        }
    }
}

fn words(program: &str) -> impl Iterator<Item = &str> {
    let words = program.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(char::is_alphabetic))
}

/// The start of a text, up to the first character that JSON or a table would change.
fn needle(text: &str) -> &str {
    let text = text.trim_start();
    let end = text.find(['"', '\\', '\n', '\r', '\t', '<', '>', '&']).unwrap_or(text.len());
    &text[..text.floor_char_boundary(end.min(16))]
}
