//! `tracker.json`: how the fake tracker ended.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tracker {
    pub repo: String,
    pub issues: Vec<Issue>,
    pub pulls: Vec<Issue>,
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
    pub labels: Vec<String>,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Comment {
    /// Made during the trial, not seeded.
    pub new: bool,
    pub body: String,
}
