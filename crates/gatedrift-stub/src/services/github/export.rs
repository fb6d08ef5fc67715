//! Objects as `gh --json` prints them. Most fields have the same name and value in GraphQL.

use gatedrift_archive::{
    Comment, Issue, IssueState, Label, Milestone, Pull, Review, StatusCheck, StatusCheckState,
};
use serde_json::{Value, json};

use super::node::{DATABASE_OFFSET, Node, NodeKind, digest, user_id};
use super::project::status_id;
use super::review::{latest_reviews, review_decision, review_state};
use super::start::START;
use super::{GitHub, comment, diff, label};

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
        if login == self.user { "OWNER" } else { "CONTRIBUTOR" }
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

    fn export_pull(&self, issue: &Issue, pull: &Pull, field: &str) -> Option<Value> {
        let merged = issue.state == IssueState::Merged;
        Some(match field {
            "headRefName" => json!(pull.head),
            "baseRefName" => json!(pull.base),
            "headRefOid" => digest(&pull.head).into(),
            "baseRefOid" => digest(&pull.base).into(),
            "headRepository" => {
                json!({ "id": Node::REPOSITORY.id(), "name": self.name(), "nameWithOwner": self.repo })
            }
            "headRepositoryOwner" => self.export_owner(),
            "isDraft" => pull.draft.into(),
            "isCrossRepository" => false.into(),
            "maintainerCanModify" => false.into(),
            "additions" => diff::totals(&pull.diff).0.into(),
            "deletions" => diff::totals(&pull.diff).1.into(),
            "changedFiles" => diff::files(&pull.diff).len().into(),
            "files" => diff::files(&pull.diff).iter().map(export_file).collect(),
            "commits" => json!([self.export_commit(issue, pull)]),
            "mergeable" => json!(if merged { "UNKNOWN" } else { "MERGEABLE" }),
            "mergeStateStatus" => merge_state(issue, pull).into(),
            "mergedAt" => json!(issue.closed_at.filter(|_| merged)),
            "mergedBy" => merged.then(|| self.export_author(&self.user)).into(),
            "mergeCommit" => merged.then(|| json!({ "oid": merge_commit(issue) })).into(),
            "autoMergeRequest" | "potentialMergeCommit" => Value::Null,
            "reviewDecision" => review_decision(pull).into(),
            "reviewRequests" => {
                let request = |login| json!({ "__typename": "User", "login": login });
                pull.reviewers.iter().map(request).collect()
            }
            "reviews" => pull.reviews.iter().map(|r| self.export_review(pull, r)).collect(),
            "latestReviews" => latest_reviews(pull).map(|r| self.export_review(pull, r)).collect(),
            "statusCheckRollup" => {
                pull.checks.iter().map(|c| self.export_check(issue, c)).collect()
            }
            "closingIssuesReferences" => {
                self.closes(issue).iter().map(|closed| self.reference(closed)).collect()
            }
            _ => return None,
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

    fn reference(&self, issue: &Issue) -> Value {
        let (id, owner) = (Node::REPOSITORY.id(), self.export_owner());
        let repository = json!({ "id": id, "name": self.name(), "owner": owner });
        json!({
            "id": Node::of(issue).id(), "number": issue.number, "repository": repository,
            "url": self.url(issue),
        })
    }

    fn export_owner(&self) -> Value {
        json!({ "id": user_id(self.owner()), "login": self.owner() })
    }

    fn export_author(&self, login: &str) -> Value {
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
            "id": Node(NodeKind::Comment, comment.id).id(), "author": { "login": comment.author },
            "authorAssociation": self.association(&comment.author), "body": comment.body,
            "createdAt": comment.created_at, "includesCreatedEdit": comment.edited,
            "isMinimized": false, "minimizedReason": "", "reactionGroups": [],
            "url": self.comment_url(issue, comment), "viewerDidAuthor": comment.author == self.user,
        })
    }

    pub(super) fn export_review(&self, pull: &Pull, review: &Review) -> Value {
        let comment = &review.comment;
        json!({
            "id": Node(NodeKind::Review, comment.id).id(), "author": { "login": comment.author },
            "authorAssociation": self.association(&comment.author), "body": comment.body,
            "submittedAt": comment.created_at, "includesCreatedEdit": false, "reactionGroups": [],
            "state": review_state(review.state), "commit": { "oid": digest(&pull.head) },
        })
    }

    fn export_commit(&self, issue: &Issue, pull: &Pull) -> Value {
        json!({
            "authoredDate": issue.created_at, "authors": [self.export_user(&issue.author)],
            "committedDate": issue.created_at, "messageBody": "", "messageHeadline": issue.title,
            "oid": digest(&pull.head),
        })
    }

    pub(super) fn export_check(&self, issue: &Issue, check: &StatusCheck) -> Value {
        let (status, conclusion) = match check.state {
            StatusCheckState::Pass => ("COMPLETED", "SUCCESS"),
            StatusCheckState::Fail => ("COMPLETED", "FAILURE"),
            StatusCheckState::Pending => ("IN_PROGRESS", ""),
        };
        json!({
            "__typename": "CheckRun", "completedAt": issue.created_at, "conclusion": conclusion,
            "detailsUrl": format!("{}/checks", self.url(issue)), "name": check.name,
            "startedAt": issue.created_at, "status": status, "workflowName": "CI",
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

    pub(super) fn repo_field(&self, field: &str) -> Option<Value> {
        let open = |pulls: bool| {
            let issues = self.issues.iter().filter(|issue| issue.pull.is_some() == pulls);
            json!({ "totalCount": issues.filter(|issue| issue.state == IssueState::Open).count() })
        };
        Some(match field {
            "id" => Node::REPOSITORY.id().into(),
            "name" => self.name().into(),
            "nameWithOwner" => json!(self.repo),
            "owner" => self.export_owner(),
            "url" => self.repo_url().into(),
            "sshUrl" => format!("git@github.com:{}.git", self.repo).into(),
            "defaultBranchRef" => json!({ "name": self.default_branch }),
            "createdAt" | "pushedAt" | "updatedAt" => json!(START),
            "issues" => open(false),
            "pullRequests" => open(true),
            "labels" => self.labels.iter().map(export_label).collect(),
            "milestones" => self.milestones.iter().map(export_milestone).collect(),
            "assignableUsers" | "mentionableUsers" => json!([self.export_user(&self.user)]),
            "projectsV2" => {
                let projects = self.projects.iter().map(|project| {
                    let id = Node(NodeKind::Project, project.number).id();
                    json!({ "id": id, "title": project.title, "number": project.number })
                });
                json!({ "Nodes": projects.collect::<Value>() })
            }
            "isInOrganization" => self.is_organization(self.owner()).into(),
            "visibility" => "PRIVATE".into(),
            "viewerPermission" => "ADMIN".into(),
            "viewerDefaultMergeMethod" => "MERGE".into(),
            "viewerSubscription" => "SUBSCRIBED".into(),
            "watchers" => json!({ "totalCount": 1 }),
            _ => return repo_setting(field),
        })
    }
}

/// The fields of a repository that are the same in every scenario.
fn repo_setting(field: &str) -> Option<Value> {
    let among = |names: &str| names.split_whitespace().any(|name| name == field);
    let settings = [
        (
            "hasIssuesEnabled hasProjectsEnabled isBlankIssuesEnabled isPrivate
             mergeCommitAllowed rebaseMergeAllowed squashMergeAllowed viewerCanAdminister",
            json!(true),
        ),
        (
            "deleteBranchOnMerge hasDiscussionsEnabled hasWikiEnabled isArchived isEmpty isFork
             isMirror isSecurityPolicyEnabled isTemplate isUserConfigurationRepository
             usesCustomOpenGraphImage viewerHasStarred",
            json!(false),
        ),
        ("diskUsage forkCount stargazerCount", json!(0)),
        (
            "description homepageUrl mirrorUrl openGraphImageUrl securityPolicyUrl
             viewerDefaultCommitEmail",
            json!(""),
        ),
        (
            "contactLinks fundingLinks issueTemplates languages projects pullRequestTemplates
             viewerPossibleCommitEmails",
            json!([]),
        ),
        (
            "archivedAt codeOfConduct latestRelease licenseInfo parent primaryLanguage
             repositoryTopics templateRepository",
            Value::Null,
        ),
    ];
    settings.into_iter().find_map(|(names, value)| among(names).then_some(value))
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

fn export_file(file: &diff::FileChange) -> Value {
    json!({ "path": file.path, "additions": file.additions, "deletions": file.deletions, "changeType": "MODIFIED" })
}

pub(super) fn state(issue: &Issue) -> &'static str {
    match issue.state {
        IssueState::Open => "OPEN",
        IssueState::Closed => "CLOSED",
        IssueState::Merged => "MERGED",
    }
}

pub(super) fn merge_commit(issue: &Issue) -> String {
    digest(&format!("merge {}", issue.number))
}

pub(super) fn merge_state(issue: &Issue, pull: &Pull) -> &'static str {
    let green = pull.checks.iter().all(|check| check.state == StatusCheckState::Pass);
    match issue.state {
        IssueState::Open if pull.draft => "DRAFT",
        IssueState::Open if green => "CLEAN",
        IssueState::Open => "UNSTABLE",
        _ => "UNKNOWN",
    }
}
