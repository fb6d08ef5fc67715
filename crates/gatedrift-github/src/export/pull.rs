//! The fields that only a pull request has.

use gatedrift_archive::{Issue, IssueState, Pull, Review};
use serde_json::{Value, json};

use super::go_time;
use crate::GitHub;
use crate::actions::WorkflowJob;
use crate::diff::{self, FileChange, FileStatus};
use crate::git::Commit;
use crate::node::{Node, NodeKind, user_id};
use crate::review::{latest_reviews, review_decision, review_state};

impl GitHub {
    pub(super) fn export_pull(&self, issue: &Issue, pull: &Pull, field: &str) -> Option<Value> {
        let merged = issue.state == IssueState::Merged;
        Some(match field {
            "headRefName" => json!(pull.head),
            "baseRefName" => json!(pull.base),
            "headRefOid" => self.head_of(issue).into(),
            "baseRefOid" => self.base_of(issue).into(),
            "headRepository" => {
                json!({ "id": Node::REPOSITORY.id(), "name": self.name(), "nameWithOwner": self.repo })
            }
            "headRepositoryOwner" => self.export_owner(),
            "isDraft" => pull.draft.into(),
            "isCrossRepository" => false.into(),
            "maintainerCanModify" => false.into(),
            "additions" => diff::totals(&self.diff_of(issue)).0.into(),
            "deletions" => diff::totals(&self.diff_of(issue)).1.into(),
            "changedFiles" => diff::files(&self.diff_of(issue)).len().into(),
            "files" => diff::files(&self.diff_of(issue)).iter().map(export_file).collect(),
            "commits" => self.commits_of(issue).iter().map(|it| self.export_commit(it)).collect(),
            "mergeable" => match issue.state {
                IssueState::Open if self.conflicts(issue) => "CONFLICTING".into(),
                IssueState::Open => "MERGEABLE".into(),
                _ => "UNKNOWN".into(),
            },
            "mergeStateStatus" => self.merge_state(issue).into(),
            "mergedAt" => json!(issue.closed_at.filter(|_| merged)),
            "mergedBy" => merged.then(|| self.export_author(&self.user)).into(),
            "mergeCommit" => self.merge_commit(issue).map(|id| json!({ "oid": id })).into(),
            "autoMergeRequest" | "potentialMergeCommit" => Value::Null,
            "reviewDecision" => review_decision(pull).into(),
            "reviewRequests" => {
                let request = |login| json!({ "__typename": "User", "login": login });
                pull.reviewers.iter().map(request).collect()
            }
            "reviews" => pull.reviews.iter().map(|r| self.export_review(issue, r)).collect(),
            "latestReviews" => latest_reviews(pull).map(|r| self.export_review(issue, r)).collect(),
            "statusCheckRollup" => self.jobs_of(issue).map(|job| self.export_check(job)).collect(),
            "closingIssuesReferences" => {
                self.closes(issue).iter().map(|closed| self.reference(closed)).collect()
            }
            _ => return None,
        })
    }

    pub(crate) fn export_review(&self, issue: &Issue, review: &Review) -> Value {
        let comment = &review.comment;
        json!({
            "id": Node(NodeKind::Review, comment.id).id(), "author": { "login": comment.author },
            "authorAssociation": self.association(&comment.author), "body": comment.body,
            "submittedAt": comment.created_at, "includesCreatedEdit": false, "reactionGroups": [],
            "state": review_state(review.state),
            "commit": { "oid": self.commit_commented_on(issue, comment) },
        })
    }

    pub(crate) fn export_commit(&self, commit: &Commit) -> Value {
        let (author, login) = (&commit.author, self.login_behind(&commit.author));
        let author = json!({
            "email": author.email, "id": login.map(user_id).unwrap_or_default(),
            "login": login.unwrap_or_default(), "name": author.name,
        });
        json!({
            "authoredDate": commit.author.date, "authors": [author],
            "committedDate": commit.committer.date, "messageBody": commit.body(),
            "messageHeadline": commit.subject(), "oid": commit.id,
        })
    }

    pub(crate) fn export_check(&self, job: WorkflowJob) -> Value {
        let (status, conclusion) = job.progress();
        json!({
            "__typename": "CheckRun", "completedAt": go_time(job.completed_at()),
            "conclusion": conclusion.unwrap_or_default().to_uppercase(),
            "detailsUrl": self.job_url(job), "name": job.check.name, "startedAt": job.run.created_at,
            "status": status.to_uppercase(), "workflowName": job.run.workflow.name,
        })
    }
}

fn export_file(file: &FileChange) -> Value {
    let change = match file.status {
        FileStatus::Added => "ADDED",
        FileStatus::Modified => "MODIFIED",
        FileStatus::Removed => "DELETED",
        FileStatus::Renamed => "RENAMED",
    };
    json!({
        "path": file.path, "additions": file.additions, "deletions": file.deletions,
        "changeType": change,
    })
}
