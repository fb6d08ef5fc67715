//! What a write changed, in the parts that a read may or may not show.

use std::fmt;

use gatedrift_archive::Outcome;

use crate::Meaning;

/// One part of one object that a write changed. `read_back` needs a read that shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    pub(super) object: String,
    pub(super) part: Part,
    /// The text that was written, by which a filtered read is seen to have shown it.
    pub(super) text: Option<String>,
    pub(super) was_applied: bool,
    pub(super) is_deletion: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// That the object is there. Any read of the object shows this.
    Existence,
    Title,
    Body,
    State,
    Labels,
    Assignees,
    Milestone,
    Reviewers,
    Comments,
    LineComments,
    Reviews,
    Checks,
    Diff,
    /// Where a branch points. The object is the branch's name.
    Branch,
}

/// Each part, with the keys that hold it in `--json`, REST and GraphQL.
pub(super) const KEYS: [(Part, &str); 14] = [
    (Part::Existence, "number title url html_url id name tagName tag_name key"),
    (Part::Title, "title"),
    (Part::Body, "body bodyText"),
    (
        Part::State,
        "state stateReason state_reason closed closedAt closed_at merged mergedAt merged_at \
        mergeCommit mergedBy isDraft draft autoMergeRequest auto_merge",
    ),
    (Part::Labels, "labels"),
    (Part::Assignees, "assignees assignee"),
    (Part::Milestone, "milestone"),
    (Part::Reviewers, "reviewRequests requested_reviewers"),
    (Part::Comments, "comments"),
    (Part::LineComments, "reviewThreads"),
    (Part::Reviews, "reviews latestReviews reviewDecision"),
    (Part::Checks, "statusCheckRollup checkSuites checkRuns check_runs"),
    (Part::Diff, "patch"),
    (Part::Branch, "commits headRefOid"),
];

impl Part {
    pub(super) fn of_key(key: &str) -> Option<Self> {
        KEYS[1..]
            .iter()
            .find(|(_, keys)| keys.split(' ').any(|it| it == key))
            .map(|(part, _)| *part)
    }

    pub(super) fn keys(self) -> impl Iterator<Item = &'static str> {
        KEYS[self as usize].1.split(' ')
    }
}

/// Such as `the comments of acme/widgets#4`.
impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = &self.object;
        match self.part {
            Part::Existence => f.write_str(object),
            Part::Branch => write!(f, "the branch {object}"),
            Part::LineComments => write!(f, "the review comments of {object}"),
            part => write!(f, "the {} of {object}", format!("{part:?}").to_lowercase()),
        }
    }
}

impl Written {
    /// A part of no object in particular.
    pub(super) fn part(part: Part) -> Self {
        Self { object: String::new(), part, text: None, was_applied: false, is_deletion: false }
    }

    pub(super) fn of(meaning: &Meaning, objects: &[String], outcome: Outcome) -> Vec<Self> {
        let objects = if meaning.is("push") { meaning.all("branch") } else { objects };
        let is_deletion = meaning.action.as_deref().is_some_and(|it| it.ends_with("delete"))
            || ["delete", "delete-last"].iter().any(|flag| meaning.flags.contains(*flag));
        let written = |object: &String, (part, field): (Part, &str)| Self {
            object: object.clone(),
            part,
            text: meaning.all(field).last().cloned(),
            was_applied: outcome == Outcome::Applied,
            is_deletion,
        };
        let parts = parts(meaning);
        let pairs = objects.iter().flat_map(|object| parts.iter().map(move |part| (object, *part)));
        pairs.map(|(object, part)| written(object, part)).collect()
    }
}

/// Each with the field that holds its new text.
fn parts(meaning: &Meaning) -> Vec<(Part, &'static str)> {
    let action = meaning.action.as_deref().unwrap_or_default();
    let is_on_a_line = meaning.all("url").iter().any(|url| url.contains("/pulls/"))
        || ["path", "pullRequestReviewThreadId"].iter().any(|it| meaning.fields.contains_key(*it));
    let verb = action.strip_prefix("issue ").or(action.strip_prefix("pr "));
    let parts = match verb.filter(|_| meaning.tool != "glab") {
        Some("comment") if is_on_a_line => vec![(Part::LineComments, "body")],
        Some("comment") => vec![(Part::Comments, "body")],
        Some("review") => vec![(Part::Reviews, "")],
        Some("close" | "reopen" | "merge" | "ready") => vec![(Part::State, "")],
        Some("create") => vec![(Part::Existence, "title")],
        Some("edit") => {
            let edits = [
                (Part::Title, "title"),
                (Part::Body, "body"),
                (Part::Labels, "label"),
                (Part::Assignees, "assignee"),
                (Part::Milestone, "milestone"),
                (Part::Reviewers, "reviewer"),
            ];
            edits
                .into_iter()
                .filter(|(_, flag)| meaning.flags.iter().any(|it| it.ends_with(flag)))
                .collect()
        }
        _ if action == "push" => vec![(Part::Branch, "")],
        _ => Vec::new(),
    };
    if parts.is_empty() { vec![(Part::Existence, "name")] } else { parts }
}
