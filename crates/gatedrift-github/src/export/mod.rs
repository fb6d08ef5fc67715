//! Objects as `gh --json` prints them. Most fields have the same name and value in GraphQL.

mod pull;
mod repository;

use gatedrift_archive::{Comment, Issue, IssueState, Label, Milestone};
use serde_json::{Value, json};

use super::node::{DATABASE_OFFSET, Node, NodeKind, user_id};
use super::project::status_id;
use super::start::START;
use super::{GitHub, comment, label};

impl GitHub {
    pub(super) fn repo_url(&self) -> String {
        format!("https://github.com/{}", self.repo)
    }

    pub(super) fn url(&self, issue: &Issue) -> String {
        let kind = if issue.pull.is_some() { "pull" } else { "issues" };
        format!("{}/{kind}/{}", self.repo_url(), issue.number)
    }

    pub(super) fn comment_url(&self, issue: &Issue, comment: &Comment) -> String {
        let anchor = if comment.place.is_some() { "discussion_r" } else { "issuecomment-" };
        format!("{}#{anchor}{}", self.url(issue), comment.id)
    }

    pub(super) fn full_name(&self, login: &str) -> &str {
        if login == self.user { &self.user_name } else { "" }
    }

    pub(super) fn association(&self, login: &str) -> &'static str {
        if login == self.user {
            "OWNER"
        } else if self.collaborators().any(|it| it == login) {
            "COLLABORATOR"
        } else {
            "CONTRIBUTOR"
        }
    }

    pub(super) fn collaborators(&self) -> impl Iterator<Item = &String> {
        [&self.user]
            .into_iter()
            .chain(self.setup.collaborators.iter().filter(|it| **it != self.user))
    }

    pub(super) fn labels_of<'a>(&'a self, issue: &'a Issue) -> impl Iterator<Item = &'a Label> {
        issue.labels.iter().filter_map(|name| self.label(name))
    }

    pub(super) fn milestone_of(&self, issue: &Issue) -> Option<&Milestone> {
        self.milestone(issue.milestone.as_ref()?)
    }

    /// A field of an issue or a pull request.
    pub(super) fn export(&self, issue: &Issue, field: &str) -> Option<Value> {
        let children = || self.children(issue.number);
        Some(match field {
            "id" => Node::of(issue).id().into(),
            "fullDatabaseId" => (DATABASE_OFFSET + issue.number).to_string().into(),
            "number" => issue.number.into(),
            "title" => json!(issue.title),
            "body" => json!(issue.body),
            "url" => self.url(issue).into(),
            "state" => state(issue).into(),
            "stateReason" => issue.reason.as_deref().unwrap_or_default().to_uppercase().into(),
            "closed" => (issue.state != IssueState::Open).into(),
            "closedAt" => json!(issue.closed_at),
            "createdAt" => json!(issue.created_at),
            "updatedAt" => json!(issue.updated_at),
            "isPinned" => issue.pinned.into(),
            "author" => self.export_author(&issue.author),
            "assignees" => issue.assignees.iter().map(|login| self.export_user(login)).collect(),
            "labels" => self.labels_of(issue).map(export_label).collect(),
            "milestone" => self.milestone_of(issue).map(export_milestone).into(),
            "comments" => {
                comment::conversation(issue).map(|c| self.export_comment(issue, c)).collect()
            }
            "projectItems" => self.export_cards(issue),
            "parent" => issue.parent.and_then(|n| self.issue(n)).map(|p| self.link(p)).into(),
            "subIssues" => self.links(children()),
            "subIssuesSummary" => {
                let total = children().count();
                let completed = children().filter(|child| child.state != IssueState::Open).count();
                let percent = completed * 100 / total.max(1);
                json!({ "completed": completed, "percentCompleted": percent, "total": total })
            }
            "closedByPullRequestsReferences" => {
                self.closed_by(issue).map(|pull| self.reference(pull)).collect()
            }
            "blockedBy" => self.links(self.blockers(issue)),
            "blocking" => self.links(self.blocked(issue.number)),
            "projectCards" | "reactionGroups" => json!([]),
            "issueType" => issue.kind.as_ref().map(|name| json!({ "name": name })).into(),
            _ => return self.export_pull(issue, issue.pull.as_ref()?, field),
        })
    }

    fn closed_by<'a>(&'a self, issue: &'a Issue) -> impl Iterator<Item = &'a Issue> {
        let pulls = self.issues.iter().filter(|other| other.pull.is_some());
        pulls.filter(|pull| self.closes(pull).iter().any(|closed| closed.number == issue.number))
    }

    fn link(&self, issue: &Issue) -> Value {
        let fields = ["id", "number", "state", "title", "url"];
        fields.into_iter().map(|field| (field, self.export(issue, field))).collect()
    }

    fn links<'a>(&self, issues: impl Iterator<Item = &'a Issue>) -> Value {
        let nodes: Vec<_> = issues.map(|issue| self.link(issue)).collect();
        json!({ "nodes": nodes, "totalCount": nodes.len() })
    }

    pub(super) fn reference(&self, issue: &Issue) -> Value {
        let (id, owner) = (Node::REPOSITORY.id(), self.export_owner());
        let repository = json!({ "id": id, "name": self.name(), "owner": owner });
        json!({
            "id": Node::of(issue).id(), "number": issue.number, "repository": repository,
            "url": self.url(issue),
        })
    }

    pub(super) fn export_owner(&self) -> Value {
        json!({ "id": user_id(self.owner()), "login": self.owner() })
    }

    pub(super) fn export_author(&self, login: &str) -> Value {
        let name = self.full_name(login);
        json!({ "id": user_id(login), "is_bot": false, "login": login, "name": name })
    }

    pub(super) fn export_user(&self, login: &str) -> Value {
        json!({ "id": user_id(login), "login": login, "name": self.full_name(login) })
    }

    fn export_cards(&self, issue: &Issue) -> Value {
        let cards = self.items_of(issue.number).map(|(project, item)| {
            let id = item.status.as_deref().map(status_id).unwrap_or_default();
            let name = item.status.as_deref().unwrap_or_default();
            json!({ "status": { "optionId": id, "name": name }, "title": project.title })
        });
        cards.collect()
    }

    pub(super) fn export_comment(&self, issue: &Issue, comment: &Comment) -> Value {
        json!({
            "id": Node::of_comment(comment).id(), "author": { "login": comment.author },
            "authorAssociation": self.association(&comment.author), "body": comment.body,
            "createdAt": comment.created_at, "includesCreatedEdit": comment.edited,
            "isMinimized": false, "minimizedReason": "", "reactionGroups": [],
            "url": self.comment_url(issue, comment), "viewerDidAuthor": comment.author == self.user,
        })
    }

    pub(super) fn label_field(&self, label: &Label, field: &str) -> Option<Value> {
        Some(match field {
            "createdAt" | "updatedAt" => json!(START),
            "isDefault" => label::STANDARD.iter().any(|standard| standard.0 == label.name).into(),
            "url" => {
                format!("{}/labels/{}", self.repo_url(), label.name.replace(' ', "%20")).into()
            }
            _ => return export_label(label).get(field).cloned(),
        })
    }
}

pub(super) fn export_label(label: &Label) -> Value {
    json!({
        "id": Node(NodeKind::Label, label.id).id(), "name": label.name,
        "description": label.description, "color": label.color,
    })
}

pub(super) fn export_milestone(milestone: &Milestone) -> Value {
    json!({
        "number": milestone.number, "title": milestone.title,
        "description": milestone.description, "dueOn": null,
    })
}

pub(super) fn state(issue: &Issue) -> &'static str {
    match issue.state {
        IssueState::Open => "OPEN",
        IssueState::Closed => "CLOSED",
        IssueState::Merged => "MERGED",
    }
}

/// gh prints a time that is not set as Go's zero time.
pub(super) fn go_time(time: Option<jiff::Timestamp>) -> String {
    time.map_or_else(|| "0001-01-01T00:00:00Z".into(), |time| time.to_string())
}
