//! `/pulls`.

use gatedrift_archive::{Issue, IssueState, Pull};
use gatedrift_calls::http::HttpResponse;
use gatedrift_calls::mcp::github::FROM_MCP;
use serde_json::{Value, json};

use super::{Refusal, Rest, Served, created, issue, no_content, not_found, number, ok, shape};
use crate::diff;
use crate::merge::{MergeMethod, MergeRefusal, MergeRequest};
use crate::review::{remarks, verdict};
use crate::search::Query;
use crate::state::revise;

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    let (named, part) = match (method, path) {
        ("GET", []) => return issue::list(rest, Query::parse("is:pr"), shape::pull_summary),
        ("POST", []) => return create(rest),
        (_, []) => return Err(not_found()),
        (_, [named, part @ ..]) => (named, part),
    };
    let mut issue = rest.github.fetch(number(named)?).ok_or_else(not_found)?;
    let mut pull = issue.pull.clone().ok_or_else(not_found)?;
    let reviewers = || rest.params.names("reviewers").map(Option::unwrap_or_default);
    match (method, part) {
        ("GET", []) if rest.wants_diff() => {
            return Ok(HttpResponse::text(rest.github.diff_of(&issue)));
        }
        ("GET", []) => return ok(shape::pull(rest.github, &issue)),
        ("GET", ["files"]) => {
            let (head, files) =
                (rest.github.head_of(&issue), diff::files(&rest.github.diff_of(&issue)));
            return rest
                .list(files.iter().map(|file| shape::file(rest.github, &head, file)).collect());
        }
        ("GET", ["commits"]) => {
            let commits = rest.github.commits_of(&issue);
            return rest.list(commits.iter().map(|it| shape::commit(rest.github, it)).collect());
        }
        ("GET", ["reviews"]) => {
            let reviews = pull.reviews.iter().map(|r| shape::review(rest.github, &issue, r));
            return rest.list(reviews.collect());
        }
        ("GET", ["requested_reviewers"]) => {
            return ok(json!({ "users": shape::users(&pull.reviewers), "teams": [] }));
        }
        ("GET", ["merge"]) if issue.state == IssueState::Merged => return no_content(),
        ("GET", ["merge"]) => return Err(not_found()),
        ("PUT", ["merge"]) => return merge(rest, issue),
        ("PUT", ["update-branch"]) => {
            if !rest
                .github
                .update_branch(&issue, MergeMethod::Merge)
                .map_err(|why| Refusal::Status(422, why))?
            {
                return Err(Refusal::Status(
                    422,
                    "There are no new commits on the base branch.".into(),
                ));
            }
            let started = json!({ "message": "Updating pull request branch.", "url": rest.github.url(&issue) });
            return Ok(HttpResponse::json(202, &started));
        }
        (_, ["reviews", part @ ..]) => return review(rest, method, issue, part),
        ("POST", ["files" | "commits"]) => return Err(not_found()),
        ("PATCH" | "POST", []) => {
            issue::apply(rest, &mut issue)?;
            pull.base = rest.params.text("base")?.unwrap_or(pull.base);
            if rest.request.header(FROM_MCP).is_some() {
                pull.draft = rest.params.get("draft").map_or(pull.draft, |draft| draft == true);
                pull.reviewers.extend(reviewers()?);
            }
        }
        ("POST", ["requested_reviewers"]) => pull.reviewers.extend(reviewers()?),
        ("DELETE", ["requested_reviewers"]) => revise(&mut pull.reviewers, vec![], &reviewers()?),
        _ => return Err(Refusal::NotSimulated),
    }
    let issue = rest.github.save(Issue { pull: Some(pull), ..issue })?;
    let json = shape::pull(rest.github, &issue);
    if (method, part) == ("POST", &["requested_reviewers"]) { created(json) } else { ok(json) }
}

fn create(rest: &mut Rest) -> Served {
    let params = &rest.params;
    let pull = Pull {
        head: params.required("head")?.rsplit(':').next().unwrap_or_default().into(),
        base: params.required("base")?,
        draft: params.is_true("draft"),
        ..Pull::default()
    };
    let (title, body) = (params.required("title")?, params.text("body")?.unwrap_or_default());
    let issue = rest.github.open(Issue { title, body, pull: Some(pull), ..Issue::default() })?;
    created(shape::pull(rest.github, &issue))
}

fn merge(rest: &mut Rest, issue: Issue) -> Served {
    let [method, subject, body, head] = ["merge_method", "commit_title", "commit_message", "sha"]
        .map(|name| rest.params.get(name).and_then(Value::as_str));
    let request =
        MergeRequest { method: MergeMethod::parse(method)?, subject, body, expected_head: head };
    let merged = rest.github.merge(issue, &request).map_err(|why| {
        Refusal::Status(
            if matches!(why, MergeRefusal::HeadMoved) { 409 } else { 405 },
            why.to_string(),
        )
    })?;
    let message = "Pull Request successfully merged";
    ok(json!({ "sha": rest.github.merge_commit(&merged), "merged": true, "message": message }))
}

/// A user has at most one pending review of a pull request, so its id is not needed to find it.
fn review(rest: &mut Rest, method: &str, issue: Issue, part: &[&str]) -> Served {
    let state = rest.params.text("event")?.map(|event| verdict(&event)).transpose()?;
    let (remarks, body) =
        (remarks(rest.params.get("comments"))?, rest.params.text("body")?.unwrap_or_default());
    let github = &mut *rest.github;
    let review = match (method, part, state) {
        ("POST", [], Some(state)) => github.review(issue.clone(), state, &body, remarks)?,
        ("POST", [_, "events"], Some(state)) => {
            github.submit_review(issue.clone(), state, &body)?
        }
        ("POST", [], None) | ("DELETE", [_], _) => {
            let review = github.start_review(issue.number, remarks);
            if method == "DELETE" {
                github.pending_reviews.remove(&issue.number);
            }
            return ok(shape::extended(
                shape::review(github, &issue, &review),
                json!({ "state": "PENDING" }),
            ));
        }
        ("GET", [id], _) => {
            let mut reviews = issue.pull.iter().flat_map(|pull| &pull.reviews);
            reviews
                .find(|review| id.parse() == Ok(review.comment.id))
                .cloned()
                .ok_or_else(not_found)?
        }
        _ => return Err(Refusal::NotSimulated),
    };
    ok(shape::review(github, &issue, &review))
}
