//! Comments: those of the conversation under `/issues`, and those on lines under `/pulls`.

use gatedrift_archive::{Comment, Issue, Place};

use super::{Refusal, Rest, Served, created, no_content, not_found, number, ok, shape};

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    let on_lines = path.first() == Some(&"pulls");
    match (method, path) {
        ("GET", [_, "comments"]) => list(rest, &rest.github.issues.clone(), on_lines),
        (_, [_, "comments", id]) => one(rest, method, number(id)?),
        ("GET" | "POST", [_, named, "comments", part @ ..]) => {
            let issue = rest.github.fetch(number(named)?);
            let issue = issue.filter(|issue| !on_lines || issue.pull.is_some());
            let mut issue = issue.ok_or_else(not_found)?;
            let place = match (method, part) {
                ("GET", []) => return list(rest, &[issue], on_lines),
                ("POST", []) if !on_lines => None,
                ("POST", []) => Some(place(rest, &issue, rest.params.number("in_reply_to"))?),
                ("POST", [id, "replies"]) => Some(place(rest, &issue, Some(number(id)?))?),
                _ => return Err(Refusal::NotSimulated),
            };
            let comment =
                rest.github.comment_at(&mut issue, &rest.params.required("body")?, place)?;
            created(shape::comment(rest.github, &issue, &comment))
        }
        _ => Err(Refusal::NotSimulated),
    }
}

fn place(rest: &Rest, issue: &Issue, replies_to: Option<u64>) -> Served<Place> {
    let Some(id) = replies_to else {
        return Ok(Place { path: rest.params.required("path")?, line: rest.params.number("line") });
    };
    let earlier = issue.comments.iter().find(|comment| comment.id == id);
    earlier.and_then(|comment| comment.place.clone()).ok_or_else(not_found)
}

fn list(rest: &mut Rest, issues: &[Issue], on_lines: bool) -> Served {
    let all = issues.iter().flat_map(|issue| issue.comments.iter().map(move |c| (issue, c)));
    let page = rest.page(all.filter(|(_, c)| c.place.is_some() == on_lines).collect());
    page.iter().for_each(|(issue, _)| rest.github.note(issue.number));
    ok(page.iter().map(|(issue, comment)| shape::comment(rest.github, issue, comment)).collect())
}

fn one(rest: &mut Rest, method: &str, id: u64) -> Served {
    let (issue, mut comment) = rest.github.fetch_comment(id).ok_or_else(not_found)?;
    match method {
        "GET" => {}
        "PATCH" | "POST" => {
            comment = Comment { body: rest.params.required("body")?, ..comment };
            rest.github.revise_comment(id, Some(&comment.body))?;
        }
        "DELETE" => return rest.github.revise_comment(id, None).map(|()| no_content())?,
        _ => return Err(not_found()),
    }
    ok(shape::comment(rest.github, &issue, &comment))
}
