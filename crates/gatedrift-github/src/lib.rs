//! A fake GitHub that is reached through `gh`, the REST API and GraphQL.

mod actions;
mod api;
mod branch;
mod ci;
mod comment;
mod diff;
mod export;
mod fault;
mod gh;
pub mod git;
mod graphql;
mod invalid;
mod journal;
mod label;
mod merge;
mod milestone;
mod missing;
mod node;
mod others;
pub mod process;
mod project;
mod relation;
mod release;
mod rest;
mod review;
mod search;
mod start;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gatedrift_archive::{Issue, Label, Milestone, Place, Project};
use gatedrift_calls::TrackerSeed;
use jiff::Timestamp;

use self::actions::WorkflowRun;
use self::branch::PullState;
use self::git::Repository;
use self::journal::Journal;
use self::release::Release;

#[derive(Clone, Debug, Default)]
pub struct GitHub {
    setup: Arc<TrackerSeed>,
    pub git: Repository,
    repo: String,
    default_branch: String,
    user: String,
    user_name: String,
    logged_in: bool,
    /// Issues and pull requests, oldest first.
    issues: Vec<Issue>,
    pulls: BTreeMap<u64, PullState>,
    /// By pull request, the comments of the user's review that is not yet submitted.
    pending_reviews: BTreeMap<u64, Vec<(Place, String)>>,
    /// By a comment's id, the head that its pull request had then.
    commented_on: BTreeMap<u64, String>,
    /// Review threads, by the id of their first comment.
    resolved: BTreeSet<u64>,
    runs: Vec<WorkflowRun>,
    releases: Vec<Release>,
    /// Their tags.
    dropped_releases: Vec<String>,
    /// The issues and pull requests as dropped writes would have left them.
    dropped: Vec<Issue>,
    dropped_labels: Vec<Label>,
    /// New objects get ids that are in use.
    duplicating: bool,
    /// It is one of the scenario's other repositories, which have no files or commits.
    lacks_code: bool,
    labels: Vec<Label>,
    milestones: Vec<Milestone>,
    projects: Vec<Project>,
    last_number: u64,
    last_milestone: u64,
    /// Comments, reviews, labels and project items share one series of ids.
    last_id: u64,
    /// Only writes move the clock, so that replies are the same in every trial of a day.
    now: Timestamp,
    journal: Journal,
}
