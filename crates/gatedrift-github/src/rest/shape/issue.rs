//! Issues, and what they share with pull requests: labels and milestones.

use gatedrift_archive::{Issue, IssueState, Label, Milestone};
use serde_json::{Value, json};

use super::{api_url, extended, links, user, users};
use crate::node::{DATABASE_OFFSET, Node, NodeKind, digest};
use crate::start::START;
use crate::{GitHub, comment};

pub(crate) fn label(github: &GitHub, label: &Label) -> Value {
    json!({
        "id": label.id, "node_id": Node(NodeKind::Label, label.id).id(),
        "url": api_url(github, &format!("/labels/{}", label.name.replace(' ', "%20"))),
        "name": label.name, "color": label.color, "default": github.label_field(label, "isDefault"),
        "description": label.description, "archived_at": null, "archived_by": null,
    })
}

pub(crate) fn milestone(github: &GitHub, milestone: &Milestone) -> Value {
    let Milestone { number, title, description } = milestone;
    let count = |open: bool| {
        let issues = github.issues.iter().filter(|issue| issue.milestone.as_ref() == Some(title));
        issues.filter(|issue| (issue.state == IssueState::Open) == open).count()
    };
    let url = api_url(github, &format!("/milestones/{number}"));
    json!({
        "url": url, "html_url": format!("{}/milestone/{number}", github.repo_url()),
        "labels_url": format!("{url}/labels"), "id": DATABASE_OFFSET + number,
        "node_id": Node(NodeKind::Milestone, *number).id(), "number": number, "title": title,
        "description": description, "creator": user(&github.user), "open_issues": count(true),
        "closed_issues": count(false), "state": "open", "created_at": START, "updated_at": START,
        "due_on": null, "closed_at": null,
    })
}

/// What issues and pull requests have in common.
pub(super) fn common(github: &GitHub, issue: &Issue, collection: &str) -> Value {
    json!({
        "url": api_url(github, &format!("/{collection}/{}", issue.number)),
        "comments_url": api_url(github, &format!("/issues/{}/comments", issue.number)),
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

pub(crate) fn issue(github: &GitHub, issue: &Issue) -> Value {
    let kind = issue.kind.as_ref().map(|name| {
        let id = u32::from_str_radix(&digest(name)[..6], 16).ok();
        json!({ "id": id, "node_id": format!("IT_kwDO{:.8}", digest(name)), "name": name, "description": null })
    });
    let more = json!({ "repository_url": api_url(github, ""), "type": kind, "state_reason": issue.reason });
    let links =
        links(&api_url(github, &format!("/issues/{}", issue.number)), "labels{/name} events");
    let mut json = extended(extended(common(github, issue, "issues"), links), more);
    if let Some(pull) = &issue.pull {
        let page = github.url(issue);
        json["draft"] = pull.draft.into();
        json["pull_request"] = json!({
            "url": api_url(github, &format!("/pulls/{}", issue.number)), "html_url": page,
            "diff_url": format!("{page}.diff"), "patch_url": format!("{page}.patch"),
            "merged_at": github.export(issue, "mergedAt"),
        });
    }
    json
}
