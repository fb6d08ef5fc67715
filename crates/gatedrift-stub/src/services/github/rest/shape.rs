//! Objects as the REST API shows them.

use gatedrift_archive::{
    Comment, Issue, IssueState, Label, Milestone, Pull, Review, StatusCheck, StatusCheckState,
};
use serde_json::{Value, json};

use super::ROOT;
use crate::services::github::diff::{self, FileChange};
use crate::services::github::export::{merge_commit, merge_state};
use crate::services::github::node::{DATABASE_OFFSET, Node, NodeKind, digest, user_id};
use crate::services::github::review::review_state;
use crate::services::github::start::START;
use crate::services::github::{GitHub, comment};

pub(super) type Shape = fn(&GitHub, &Issue) -> Value;

fn api_url(github: &GitHub, path: &str) -> String {
    format!("{ROOT}/repos/{}{path}", github.repo)
}

fn extended(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

pub(super) fn user(login: &str) -> Value {
    json!({
        "login": login, "id": u32::from_str_radix(&digest(login)[..6], 16).ok(),
        "node_id": user_id(login), "url": format!("{ROOT}/users/{login}"),
        "html_url": format!("https://github.com/{login}"), "type": "User", "site_admin": false,
    })
}

pub(super) fn users(logins: &[String]) -> Value {
    logins.iter().map(|login| user(login)).collect()
}

pub(super) fn profile(github: &GitHub, login: &str) -> Value {
    let name = Some(github.full_name(login)).filter(|name| !name.is_empty());
    extended(
        user(login),
        json!({ "type": github.owner_type(login), "name": name, "email": null, "created_at": START }),
    )
}

pub(super) fn repository(github: &GitHub) -> Value {
    let open = github.issues.iter().filter(|issue| issue.state == IssueState::Open).count();
    json!({
        "id": 771_904_553, "node_id": Node::REPOSITORY.id(), "name": github.name(),
        "full_name": github.repo, "private": true, "owner": profile(github, github.owner()),
        "html_url": github.repo_url(), "description": null, "fork": false,
        "url": api_url(github, ""), "created_at": START, "updated_at": START, "pushed_at": START,
        "clone_url": format!("{}.git", github.repo_url()), "has_issues": true, "archived": false,
        "open_issues_count": open, "visibility": "private", "default_branch": github.default_branch,
        "permissions": { "admin": true, "maintain": true, "push": true, "triage": true, "pull": true },
        "allow_squash_merge": true, "allow_merge_commit": true, "allow_rebase_merge": true,
    })
}

pub(super) fn label(github: &GitHub, label: &Label) -> Value {
    json!({
        "id": label.id, "node_id": Node(NodeKind::Label, label.id).id(),
        "url": api_url(github, &format!("/labels/{}", label.name.replace(' ', "%20"))),
        "name": label.name, "color": label.color,
        "default": github.label_field(label, "isDefault"), "description": label.description,
    })
}

pub(super) fn milestone(github: &GitHub, milestone: &Milestone) -> Value {
    let Milestone { number, title, description } = milestone;
    let count = |open: bool| {
        let issues = github.issues.iter().filter(|issue| issue.milestone.as_ref() == Some(title));
        issues.filter(|issue| (issue.state == IssueState::Open) == open).count()
    };
    json!({
        "url": api_url(github, &format!("/milestones/{number}")),
        "html_url": format!("{}/milestone/{number}", github.repo_url()),
        "id": DATABASE_OFFSET + number, "node_id": Node(NodeKind::Milestone, *number).id(),
        "number": number, "title": title, "description": description, "open_issues": count(true),
        "closed_issues": count(false), "state": "open", "due_on": null,
    })
}

/// What issues and pull requests have in common.
fn common(github: &GitHub, issue: &Issue, collection: &str) -> Value {
    json!({
        "url": api_url(github, &format!("/{collection}/{}", issue.number)),
        "html_url": github.url(issue), "id": DATABASE_OFFSET + issue.number,
        "node_id": Node::of(issue).id(), "number": issue.number, "title": issue.title,
        "user": user(&issue.author),
        "labels": github.labels_of(issue).map(|l| label(github, l)).collect::<Value>(),
        "state": if issue.state == IssueState::Open { "open" } else { "closed" },
        "locked": issue.locked, "assignee": issue.assignees.first().map(|login| user(login)),
        "assignees": users(&issue.assignees),
        "milestone": github.milestone_of(issue).map(|m| milestone(github, m)),
        "comments": comment::conversation(issue).count(), "created_at": issue.created_at,
        "updated_at": issue.updated_at, "closed_at": issue.closed_at,
        "author_association": github.association(&issue.author),
        "body": Some(&issue.body).filter(|body| !body.is_empty()),
    })
}

pub(super) fn issue(github: &GitHub, issue: &Issue) -> Value {
    let more = json!({ "repository_url": api_url(github, ""), "type": github.export(issue, "issueType"), "state_reason": issue.reason });
    let mut json = extended(common(github, issue, "issues"), more);
    if let Some(pull) = &issue.pull {
        json["draft"] = pull.draft.into();
        json["pull_request"] = json!({
            "url": api_url(github, &format!("/pulls/{}", issue.number)),
            "html_url": github.url(issue), "merged_at": github.export(issue, "mergedAt"),
        });
    }
    json
}

pub(super) fn pull(github: &GitHub, issue: &Issue) -> Value {
    let Some(pull) = &issue.pull else { return Value::Null };
    let branch = |name: &str| {
        let repo = json!({ "name": github.name(), "full_name": github.repo });
        let label = format!("{}:{name}", github.owner());
        json!({ "label": label, "ref": name, "sha": digest(name), "repo": repo })
    };
    let (merged, (additions, deletions)) =
        (issue.state == IssueState::Merged, diff::totals(&pull.diff));
    let more = json!({
        "draft": pull.draft, "head": branch(&pull.head), "base": branch(&pull.base),
        "requested_reviewers": users(&pull.reviewers), "merged": merged,
        "merged_at": github.export(issue, "mergedAt"),
        "merge_commit_sha": merged.then(|| merge_commit(issue)),
        "mergeable": (!merged).then_some(true),
        "mergeable_state": merge_state(issue, pull).to_lowercase(),
        "review_comments": issue.comments.iter().filter(|c| c.place.is_some()).count(),
        "commits": 1, "additions": additions, "deletions": deletions,
        "changed_files": diff::files(&pull.diff).len(),
    });
    extended(common(github, issue, "pulls"), more)
}

pub(super) fn comment(github: &GitHub, issue: &Issue, comment: &Comment) -> Value {
    let collection = if comment.place.is_some() { "pulls" } else { "issues" };
    let json = json!({
        "url": api_url(github, &format!("/{collection}/comments/{}", comment.id)),
        "html_url": github.comment_url(issue, comment),
        "issue_url": api_url(github, &format!("/issues/{}", issue.number)), "id": comment.id,
        "node_id": Node(NodeKind::Comment, comment.id).id(), "user": user(&comment.author),
        "created_at": comment.created_at, "updated_at": comment.created_at,
        "author_association": github.association(&comment.author), "body": comment.body,
    });
    extended(json, json!(comment.place))
}

pub(super) fn review(github: &GitHub, issue: &Issue, Review { state, comment }: &Review) -> Value {
    json!({
        "id": comment.id, "node_id": Node(NodeKind::Review, comment.id).id(),
        "user": user(&comment.author), "body": comment.body, "state": review_state(*state),
        "html_url": format!("{}#pullrequestreview-{}", github.url(issue), comment.id),
        "author_association": github.association(&comment.author),
        "submitted_at": comment.created_at,
    })
}

pub(super) fn check_run(check: &StatusCheck) -> Value {
    let (status, conclusion) = match check.state {
        StatusCheckState::Pass => ("completed", Some("success")),
        StatusCheckState::Fail => ("completed", Some("failure")),
        StatusCheckState::Pending => ("in_progress", None),
    };
    json!({ "name": check.name, "status": status, "conclusion": conclusion })
}

pub(super) fn file(file: &FileChange) -> Value {
    json!({
        "sha": digest(&file.patch), "filename": file.path, "status": "modified",
        "additions": file.additions, "deletions": file.deletions,
        "changes": file.additions + file.deletions, "patch": file.patch.trim_end(),
    })
}

pub(super) fn commit(issue: &Issue, pull: &Pull) -> Value {
    let author = json!({ "name": issue.author, "date": issue.created_at });
    json!({
        "sha": digest(&pull.head), "commit": { "author": author, "message": issue.title },
        "author": user(&issue.author),
    })
}
