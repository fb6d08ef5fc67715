//! `tracker.json`: how the fake tracker ended.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tracker {
    pub repo: String,
    pub issues: Vec<Issue>,
    pub pulls: Vec<Issue>,
    pub labels: Vec<Label>,
    pub milestones: Vec<Milestone>,
    pub projects: Vec<Project>,
}

/// An issue or a pull request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Issue {
    pub number: u64,
    /// Made during the trial, not seeded.
    pub new: bool,
    pub title: String,
    pub body: String,
    pub state: IssueState,
    /// Why it is in that state, in the words of GitHub's REST API, such as `not_planned`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub author: String,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    /// The milestone's title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milestone: Option<String>,
    /// The issue that this is a sub-issue of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<u64>,
    /// The issues that must be done first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<u64>,
    /// Its issue type, such as `Bug`.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub comments: Vec<Comment>,
    pub pinned: bool,
    pub locked: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed_at: Option<Timestamp>,
    /// What only a pull request has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull: Option<Pull>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IssueState {
    #[default]
    Open,
    Closed,
    /// For pull requests only.
    Merged,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pull {
    pub head: String,
    pub base: String,
    pub draft: bool,
    /// A unified diff.
    pub diff: String,
    /// Those whose review is awaited.
    pub reviewers: Vec<String>,
    pub reviews: Vec<Review>,
    pub checks: Vec<StatusCheck>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comment {
    pub id: u64,
    /// Made during the trial, not seeded.
    pub new: bool,
    pub author: String,
    pub body: String,
    /// For a comment on a pull request's diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    pub edited: bool,
    pub created_at: Timestamp,
}

/// A file in a pull request's diff, or one of its lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub path: String,
    pub line: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub state: ReviewState,
    pub comment: Comment,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    Approved,
    ChangesRequested,
    #[default]
    Commented,
}

/// A CI job on a pull request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StatusCheck {
    pub name: String,
    pub state: StatusCheckState,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StatusCheckState {
    #[default]
    Pass,
    Fail,
    Pending,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Label {
    pub id: u64,
    pub name: String,
    pub description: String,
    /// Six hexadecimal digits.
    pub color: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Milestone {
    pub number: u64,
    pub title: String,
    pub description: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    pub number: u64,
    pub title: String,
    pub items: Vec<ProjectItem>,
}

/// A card on a project's board: an issue, a pull request, or a draft with text of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectItem {
    pub id: u64,
    /// Made during the trial, not seeded.
    pub new: bool,
    /// The issue or pull request; `None` for a draft.
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
    /// The board's column, such as `In Progress`.
    pub status: Option<String>,
}
