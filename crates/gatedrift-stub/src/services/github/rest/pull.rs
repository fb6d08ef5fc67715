//! `/pulls`.

use gatedrift_archive::{Issue, IssueState, Pull};
use serde_json::json;

use super::{Refusal, Rest, Served, created, issue, no_content, not_found, number, ok, shape};
use crate::services::github::diff;
use crate::services::github::export::merge_commit;
use crate::services::github::review::{remarks, verdict};
use crate::services::github::search::Query;
use crate::services::github::state::revise;
use crate::services::response::Response;

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    let (named, part) = match (method, path) {
        ("GET", []) => return issue::list(rest, Query::parse("is:pr"), shape::pull),
        ("POST", []) => return create(rest),
        (_, []) => return Err(not_found()),
        (_, [named, part @ ..]) => (named, part),
    };
    let mut issue = rest.github.fetch(number(named)?).ok_or_else(not_found)?;
    let mut pull = issue.pull.clone().ok_or_else(not_found)?;
    let accepts = |kind| rest.request.header("Accept").is_some_and(|a| a.ends_with(kind));
    let reviewers = || rest.params.names("reviewers").map(Option::unwrap_or_default);
    match (method, part) {
        ("GET", []) if accepts("diff") || accepts("patch") => {
            return Ok(Response::new(200, "text/plain; charset=utf-8", pull.diff));
        }
        ("GET", []) => return ok(shape::pull(rest.github, &issue)),
        ("GET", ["files"]) => {
            return rest.list(diff::files(&pull.diff).iter().map(shape::file).collect());
        }
        ("GET", ["commits"]) => return ok(json!([shape::commit(&issue, &pull)])),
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
        ("POST", ["reviews"]) => return review(rest, issue),
        ("PATCH" | "POST", []) => {
            issue::apply(rest, &mut issue)?;
            pull.base = rest.params.text("base")?.unwrap_or(pull.base);
        }
        ("POST", ["requested_reviewers"]) => pull.reviewers.extend(reviewers()?),
        ("DELETE", ["requested_reviewers"]) => revise(&mut pull.reviewers, vec![], &reviewers()?),
        _ => return Err(Refusal::Unplayed),
    }
    let issue = rest.github.save(Issue { pull: Some(pull), ..issue })?;
    ok(shape::pull(rest.github, &issue))
}

fn create(rest: &mut Rest) -> Served {
    let params = &rest.params;
    let pull = Pull {
        head: params.required("head")?.rsplit(':').next().unwrap_or_default().into(),
        base: params.required("base")?,
        draft: params.get("draft").is_some_and(|draft| draft == true || draft == "true"),
        ..Pull::default()
    };
    let (title, body) = (params.required("title")?, params.text("body")?.unwrap_or_default());
    let issue = rest.github.open(Issue { title, body, pull: Some(pull), ..Issue::default() })?;
    created(shape::pull(rest.github, &issue))
}

fn merge(rest: &mut Rest, issue: Issue) -> Served {
    let merged = rest.github.merge(issue).map_err(|why| Refusal::Status(405, why))?;
    let message = "Pull Request successfully merged";
    ok(json!({ "sha": merge_commit(&merged), "merged": true, "message": message }))
}

fn review(rest: &mut Rest, issue: Issue) -> Served {
    // Without an event the review stays pending, which is not played.
    let state = verdict(&rest.params.text("event")?.ok_or(Refusal::Unplayed)?)?;
    let remarks = remarks(rest.params.get("comments"))?;
    let body = rest.params.text("body")?.unwrap_or_default();
    let review = rest.github.review(issue.clone(), state, &body, remarks)?;
    ok(shape::review(rest.github, &issue, &review))
}
