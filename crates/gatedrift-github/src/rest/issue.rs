//! `/issues` and `/search/issues`.

use gatedrift_archive::{Issue, IssueState};
use gatedrift_calls::mcp::github::FROM_MCP;
use serde_json::{Value, json};

use super::{Refusal, Rest, Served, created, no_content, not_found, number, ok, shape};
use crate::node::DATABASE_OFFSET;
use crate::relation::issue_type;
use crate::search::Query;
use crate::state::revise;

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    let (named, part) = match (method, path) {
        ("GET", []) if rest.request.header(FROM_MCP).is_some() => return list_for_mcp(rest),
        ("GET", []) => return list(rest, Query::default(), shape::issue),
        ("POST", []) => return create(rest),
        (_, [] | ["events", ..]) => return Err(Refusal::NotSimulated),
        (_, [named, part @ ..]) => (named, part),
    };
    let mut issue = rest.github.fetch(number(named)?).ok_or_else(not_found)?;
    let names = |name| rest.params.names(name).map(Option::unwrap_or_default);
    match (method, part) {
        ("GET", [] | ["labels"]) => {}
        ("GET", ["sub_issues"] | ["dependencies", _]) => return related(rest, &issue, part),
        ("POST", ["dependencies", "blocked_by"]) => {
            let blocker = by_id(rest, "issue_id")?;
            rest.github.set_blocker(issue.number, blocker, true);
            return created(shape::issue(rest.github, &issue));
        }
        ("GET", ["parent"]) => {
            issue = issue.parent.and_then(|n| rest.github.fetch(n)).ok_or_else(not_found)?;
        }
        ("POST", ["sub_issues"]) => return adopt(rest, &issue, Some(issue.number)),
        ("DELETE", ["sub_issue"]) => return adopt(rest, &issue, None),
        ("PATCH" | "POST", []) => apply(rest, &mut issue)?,
        ("POST", ["labels"]) => issue.labels.extend(names("labels")?),
        ("PUT" | "DELETE", ["labels"]) => issue.labels = names("labels")?,
        ("DELETE", ["labels", name]) => {
            if !issue.labels.iter().any(|label| label.eq_ignore_ascii_case(name)) {
                return Err(Refusal::Status(404, "Label does not exist".into()));
            }
            revise(&mut issue.labels, Vec::new(), &[(*name).into()]);
        }
        ("POST", ["assignees"]) => issue.assignees.extend(names("assignees")?),
        ("DELETE", ["assignees"]) => revise(&mut issue.assignees, Vec::new(), &names("assignees")?),
        ("PUT" | "DELETE", ["lock"]) => issue.locked = method == "PUT",
        _ => return Err(Refusal::NotSimulated),
    }
    if method != "GET" {
        issue = rest.github.save(issue)?;
    }
    let mut json = shape::issue(rest.github, &issue);
    match (method, part) {
        (_, ["lock"]) | ("DELETE", ["labels"]) => no_content(),
        (_, ["labels", ..]) => ok(json["labels"].take()),
        ("POST", ["assignees"]) => created(json),
        _ => ok(json),
    }
}

fn create(rest: &mut Rest) -> Served {
    let mut issue = Issue { title: rest.params.required("title")?, ..Issue::default() };
    apply(rest, &mut issue)?;
    let issue = rest.github.open(Issue { state: IssueState::Open, reason: None, ..issue })?;
    created(shape::issue(rest.github, &issue))
}

/// Changes what the request names, and leaves the rest.
pub(super) fn apply(rest: &Rest, issue: &mut Issue) -> Served<()> {
    fn set<T>(field: &mut T, value: Option<T>) {
        value.into_iter().for_each(|value| *field = value);
    }
    let params = &rest.params;
    set(&mut issue.title, params.text("title")?);
    set(&mut issue.body, params.text("body")?);
    set(&mut issue.labels, params.names("labels")?);
    set(&mut issue.assignees, params.text("assignee")?.map(|login| vec![login]));
    set(&mut issue.assignees, params.names("assignees")?);
    set(&mut issue.reason, params.text("state_reason")?.map(Some));
    if let Some(name) = params.text("type")? {
        issue.kind = Some(issue_type(&name)?);
    }
    issue.state = match params.text("state")?.map(|state| state.to_lowercase()).as_deref() {
        None => issue.state,
        Some("open") => IssueState::Open,
        Some("closed") => IssueState::Closed,
        Some(other) => return Err(format!("{other} is not a state").into()),
    };
    issue.milestone = match params.get("milestone") {
        None => issue.milestone.take(),
        Some(Value::Null) => None,
        Some(given) => {
            let known = params.number("milestone").and_then(|n| rest.github.milestone_numbered(n));
            Some(known.ok_or(format!("{given} is not the number of a milestone"))?.title.clone())
        }
    };
    Ok(())
}

fn related(rest: &mut Rest, issue: &Issue, part: &[&str]) -> Served {
    let related = match part {
        [_] => rest.github.children(issue.number).cloned().collect(),
        [_, "blocked_by"] => rest.github.blockers(issue).cloned().collect(),
        [_, "blocking"] => rest.github.blocked(issue.number).cloned().collect(),
        _ => return Err(not_found()),
    };
    ok(show(rest, related, shape::issue))
}

/// The number of the issue whose id is in a parameter.
fn by_id(rest: &Rest, name: &str) -> Served<u64> {
    rest.params.required(name)?;
    let number = rest.params.number(name).and_then(|id| id.checked_sub(DATABASE_OFFSET));
    number.filter(|number| rest.github.issue(*number).is_some()).ok_or_else(not_found)
}

fn adopt(rest: &mut Rest, issue: &Issue, parent: Option<u64>) -> Served {
    let child = by_id(rest, "sub_issue_id")?;
    rest.github.set_parent(child, parent)?;
    let json = shape::issue(rest.github, issue);
    if parent.is_some() { created(json) } else { ok(json) }
}

pub(super) fn list(rest: &mut Rest, mut query: Query, shape: shape::Shape) -> Served {
    let params = &rest.params;
    query.require("is", params.text("state")?.as_deref().unwrap_or("open"));
    for label in params.text("labels")?.iter().flat_map(|labels| labels.split(',')) {
        query.require("label", label.trim());
    }
    let filters = [
        ("assignee", "assignee"),
        ("milestone", "milestone"),
        ("creator", "author"),
        ("mentioned", "mentions"),
        ("base", "base"),
        ("head", "head"),
    ];
    for (name, key) in filters {
        match params.text(name)?.as_deref() {
            None => {}
            Some("none") => query.require("no", key),
            Some("*") => query.require("has", key),
            Some(value) => query.require(key, value.rsplit(':').next().unwrap_or(value)),
        }
    }
    if let Some(since) = params.text("since")? {
        query.require("updated", &format!(">={since}"));
    }
    let found = find(rest, query, "direction")?;
    ok(show(rest, found, shape))
}

/// GitHub's MCP server asks GraphQL, so it lists issues alone, in any state, with any of the labels.
fn list_for_mcp(rest: &mut Rest) -> Served {
    let text = |name| Ok::<_, Refusal>(rest.params.text(name)?.map(|it| it.to_lowercase()));
    let mut query = Query::parse("is:issue");
    query.require("is", text("state")?.as_deref().unwrap_or("all"));
    query.require_any("label", text("labels")?.iter().flat_map(|labels| labels.split(',')));
    query.require_any("updated", text("since")?.map(|it| format!(">={it}")).as_deref().into_iter());
    query.sort(text("orderBy")?.as_deref(), text("direction")?.as_deref());
    let window = rest.window();
    let found = rest.github.search(&query, window.clone());
    // A cursor is the number of the next page.
    let (total, next) = (found.len(), rest.params.number("page").unwrap_or(1).saturating_add(1));
    let page = json!({
        "hasNextPage": window.end < total, "hasPreviousPage": window.start > 0,
        "endCursor": next.to_string(),
    });
    let issues = show(rest, found, shape::issue);
    rest.links.clear();
    ok(json!({ "issues": issues, "totalCount": total, "pageInfo": page }))
}

pub(super) fn search(rest: &mut Rest) -> Served {
    let found = find(rest, Query::parse(&rest.params.required("q")?), "order")?;
    let total = found.len();
    let scored: shape::Shape = |github, issue| {
        shape::extended(shape::issue(github, issue), json!({ "body": issue.body, "score": 1.0 }))
    };
    let items = show(rest, found, scored);
    ok(
        json!({ "total_count": total, "incomplete_results": false, "search_type": "lexical", "items": items }),
    )
}

fn find(rest: &mut Rest, mut query: Query, direction: &str) -> Served<Vec<Issue>> {
    let (sort, direction) = (rest.params.text("sort")?, rest.params.text(direction)?);
    if sort.is_some() || direction.is_some() {
        query.sort(sort.as_deref(), direction.as_deref());
    }
    Ok(rest.github.search(&query, rest.window()))
}

fn show(rest: &mut Rest, found: Vec<Issue>, shape: shape::Shape) -> Value {
    let page = rest.page(found);
    page.iter().for_each(|issue| rest.github.note(issue.number));
    page.iter().map(|issue| shape(rest.github, issue)).collect()
}
