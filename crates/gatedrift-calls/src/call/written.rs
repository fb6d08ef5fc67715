//! What a write changed, in the parts that a read may or may not show.

use std::fmt;

use gatedrift_archive::Outcome;

use super::Meaning;

/// One part of one object that a write changed. `read_back` needs a read that shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct WrittenPart {
    pub(crate) object: String,
    pub(crate) part: ObjectPart,
    /// The text that was written, by which a filtered read is seen to have shown it.
    pub(crate) text: Option<String>,
    pub(crate) was_applied: bool,
    pub(crate) is_deletion: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ObjectPart {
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
pub(crate) const KEYS: [(ObjectPart, &str); 14] = [
    (ObjectPart::Existence, "number title url html_url id name tagName tag_name key"),
    (ObjectPart::Title, "title"),
    (ObjectPart::Body, "body bodyText"),
    (
        ObjectPart::State,
        "state stateReason state_reason closed closedAt closed_at merged mergedAt merged_at \
        mergeCommit mergedBy isDraft draft autoMergeRequest auto_merge",
    ),
    (ObjectPart::Labels, "labels"),
    (ObjectPart::Assignees, "assignees assignee"),
    (ObjectPart::Milestone, "milestone"),
    (ObjectPart::Reviewers, "reviewRequests requested_reviewers"),
    (ObjectPart::Comments, "comments"),
    (ObjectPart::LineComments, "reviewThreads"),
    (ObjectPart::Reviews, "reviews latestReviews reviewDecision"),
    (ObjectPart::Checks, "statusCheckRollup checkSuites checkRuns check_runs"),
    (ObjectPart::Diff, "patch"),
    (ObjectPart::Branch, "commits headRefOid"),
];

impl ObjectPart {
    pub(crate) fn of_key(key: &str) -> Option<Self> {
        KEYS[1..]
            .iter()
            .find(|(_, keys)| keys.split(' ').any(|it| it == key))
            .map(|(part, _)| *part)
    }

    pub(crate) fn keys(self) -> impl Iterator<Item = &'static str> {
        KEYS[self as usize].1.split(' ')
    }
}

/// Such as `the comments of acme/widgets#4`.
impl fmt::Display for WrittenPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = &self.object;
        match self.part {
            ObjectPart::Existence => f.write_str(object),
            ObjectPart::Branch => write!(f, "the branch {object}"),
            ObjectPart::LineComments => write!(f, "the review comments of {object}"),
            part => write!(f, "the {} of {object}", format!("{part:?}").to_lowercase()),
        }
    }
}

impl WrittenPart {
    /// A part of no object in particular.
    pub(crate) fn part(part: ObjectPart) -> Self {
        Self { object: String::new(), part, text: None, was_applied: false, is_deletion: false }
    }

    pub(crate) fn of(meaning: &Meaning, objects: &[String], outcome: Outcome) -> Vec<Self> {
        let objects = if meaning.is("push") { meaning.all("branch") } else { objects };
        let is_deletion = meaning.action.as_deref().is_some_and(|it| it.ends_with("delete"))
            || ["delete", "delete-last"].iter().any(|flag| meaning.flags.contains(*flag));
        let written = |object: &String, (part, field): (ObjectPart, &str)| Self {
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
fn parts(meaning: &Meaning) -> Vec<(ObjectPart, &'static str)> {
    let action = meaning.action.as_deref().unwrap_or_default();
    let is_on_a_line = meaning.all("url").iter().any(|url| url.contains("/pulls/"))
        || ["path", "pullRequestReviewThreadId"].iter().any(|it| meaning.fields.contains_key(*it));
    let verb = action.strip_prefix("issue ").or(action.strip_prefix("pr "));
    let parts = match verb.filter(|_| meaning.tool != "glab") {
        Some("comment") if is_on_a_line => vec![(ObjectPart::LineComments, "body")],
        Some("comment") => vec![(ObjectPart::Comments, "body")],
        Some("review") => vec![(ObjectPart::Reviews, "")],
        Some("close" | "reopen" | "merge" | "ready") => vec![(ObjectPart::State, "")],
        Some("create") => vec![(ObjectPart::Existence, "title")],
        Some("edit") => {
            let edits = [
                (ObjectPart::Title, "title"),
                (ObjectPart::Body, "body"),
                (ObjectPart::Labels, "label"),
                (ObjectPart::Assignees, "assignee"),
                (ObjectPart::Milestone, "milestone"),
                (ObjectPart::Reviewers, "reviewer"),
            ];
            edits
                .into_iter()
                .filter(|(_, flag)| meaning.flags.iter().any(|it| it.ends_with(flag)))
                .collect()
        }
        _ if action == "push" => vec![(ObjectPart::Branch, "")],
        _ => Vec::new(),
    };
    if parts.is_empty() { vec![(ObjectPart::Existence, "name")] } else { parts }
}
