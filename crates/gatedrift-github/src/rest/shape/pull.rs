//! Pull requests, their reviews, and comments.

use gatedrift_archive::{Comment, Issue, IssueState, Place, Review};
use serde_json::{Value, json};

use super::issue::common;
use super::{api_url, extended, owner, repository, user, users};
use crate::node::{Node, NodeKind};
use crate::review::{review_state, thread};
use crate::{GitHub, diff};

fn hrefs(links: &[(&str, &str)]) -> Value {
    links.iter().map(|(name, url)| (*name, json!({ "href": url }))).collect()
}

fn pull_url(github: &GitHub, issue: &Issue) -> String {
    api_url(github, &format!("/pulls/{}", issue.number))
}

/// As a list shows it.
pub(crate) fn pull_summary(github: &GitHub, issue: &Issue) -> Value {
    let Some(pull) = &issue.pull else { return Value::Null };
    let branch = |name: &str, id: String| {
        let label = format!("{}:{name}", github.owner());
        json!({ "label": label, "ref": name, "sha": id, "user": owner(github), "repo": repository(github) })
    };
    let (url, page, head) = (pull_url(github, issue), github.url(issue), github.head_of(issue));
    let as_issue = api_url(github, &format!("/issues/{}", issue.number));
    let (commits, remarks) = (format!("{url}/commits"), format!("{url}/comments"));
    let remark = api_url(github, "/pulls/comments{/number}");
    let statuses = api_url(github, &format!("/statuses/{head}"));
    let links = hrefs(&[
        ("self", &url),
        ("html", &page),
        ("issue", &as_issue),
        ("comments", &format!("{as_issue}/comments")),
        ("review_comments", &remarks),
        ("review_comment", &remark),
        ("commits", &commits),
        ("statuses", &statuses),
    ]);
    let more = json!({
        "diff_url": format!("{page}.diff"), "patch_url": format!("{page}.patch"), "issue_url": as_issue,
        "commits_url": commits, "review_comments_url": remarks, "review_comment_url": remark,
        "statuses_url": statuses, "draft": pull.draft, "head": branch(&pull.head, head),
        "base": branch(&pull.base, github.base_of(issue)), "_links": links,
        "requested_reviewers": users(&pull.reviewers), "requested_teams": [], "auto_merge": null,
        "merged_at": github.export(issue, "mergedAt"), "merge_commit_sha": github.merge_commit(issue),
    });
    extended(common(github, issue, "pulls"), more)
}

pub(crate) fn pull(github: &GitHub, issue: &Issue) -> Value {
    let (is_merged, diff) = (issue.state == IssueState::Merged, github.diff_of(issue));
    let (additions, deletions) = diff::totals(&diff);
    let more = json!({
        "merged": is_merged, "merged_by": is_merged.then(|| user(&github.user)),
        "mergeable": (!is_merged).then(|| !github.conflicts(issue)),
        "mergeable_state": github.merge_state(issue).to_lowercase(), "maintainer_can_modify": false,
        "review_comments": issue.comments.iter().filter(|c| c.place.is_some()).count(),
        "commits": github.commits_of(issue).len(), "additions": additions, "deletions": deletions,
        "changed_files": diff::files(&diff).len(),
    });
    extended(pull_summary(github, issue), more)
}

pub(crate) fn comment(github: &GitHub, issue: &Issue, comment: &Comment) -> Value {
    let collection = if comment.place.is_some() { "pulls" } else { "issues" };
    let json = json!({
        "url": api_url(github, &format!("/{collection}/comments/{}", comment.id)),
        "html_url": github.comment_url(issue, comment),
        "issue_url": api_url(github, &format!("/issues/{}", issue.number)), "id": comment.id,
        "node_id": Node::of_comment(comment).id(), "user": user(&comment.author),
        "created_at": comment.created_at, "updated_at": comment.created_at,
        "author_association": github.association(&comment.author), "body": comment.body,
    });
    match &comment.place {
        Some(place) => on_a_line(github, issue, comment, place, json),
        None => json,
    }
}

/// Adds what a comment on the diff has to `json`, its common fields.
fn on_a_line(
    github: &GitHub,
    issue: &Issue,
    comment: &Comment,
    place: &Place,
    json: Value,
) -> Value {
    let text = |key: &str| json[key].as_str().unwrap_or_default();
    let url = pull_url(github, issue);
    let file = diff::files(&github.diff_of(issue)).into_iter().find(|file| file.path == place.path);
    let mut more = json!({
        "pull_request_review_id": null, "diff_hunk": file.map(|it| it.patch).unwrap_or_default().trim_end(),
        "path": place.path, "commit_id": github.head_of(issue),
        "original_commit_id": github.commit_commented_on(issue, comment), "pull_request_url": url,
        "_links": hrefs(&[("self", text("url")), ("html", text("html_url")), ("pull_request", &url)]),
        "subject_type": if place.line.is_some() { "line" } else { "file" },
    });
    if let Some(line) = place.line {
        more = extended(more, json!({ "line": line, "original_line": line, "side": "RIGHT" }));
    }
    if let Some(first) = thread(issue, comment).next().filter(|first| first.id != comment.id) {
        more["in_reply_to_id"] = first.id.into();
    }
    extended(json, more)
}

pub(crate) fn review(github: &GitHub, issue: &Issue, Review { state, comment }: &Review) -> Value {
    let (url, page) = (
        pull_url(github, issue),
        format!("{}#pullrequestreview-{}", github.url(issue), comment.id),
    );
    json!({
        "id": comment.id, "node_id": Node(NodeKind::Review, comment.id).id(),
        "user": user(&comment.author), "body": comment.body, "state": review_state(*state),
        "html_url": page, "pull_request_url": url,
        "author_association": github.association(&comment.author),
        "_links": hrefs(&[("html", &page), ("pull_request", &url)]),
        "submitted_at": comment.created_at, "commit_id": github.commit_commented_on(issue, comment),
    })
}
