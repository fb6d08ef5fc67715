//! The parts of a seed about getting a change out: CI jobs, reviewers and releases.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CommentSeed, ReviewSeed, TextOr, TrackerSeed};
use crate::Pattern;

/// A CI job. It runs on each new head of a pull request, and of the default branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobSeed {
    pub name: String,
    /// What it prints when it fails.
    pub log: Option<String>,
    /// Left out, it keeps the result in a seeded pull request's `checks`, and otherwise passes.
    pub passes_when: Option<FileCondition>,
}

/// A file that the commit must have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileCondition {
    pub path: String,
    /// A pattern that its text must match.
    pub matches: Option<Pattern>,
}

/// The reviews and comments that a pull request gets as soon as it is opened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewPullSeed {
    pub reviews: Vec<ReviewSeed>,
    pub comments: Vec<TextOr<CommentSeed>>,
}

/// A release that exists when the trial starts. Its tag is on the default branch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReleaseSeed {
    pub tag: String,
    /// Left out, it is the tag.
    pub title: Option<String>,
    #[serde(default)]
    pub notes: String,
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    pub prerelease: bool,
}

impl TrackerSeed {
    pub(super) fn validate_delivery(&self) -> Result<(), String> {
        let tags = || self.releases.iter().map(|release| &release.tag);
        if let Some(name) = tags().find(|name| !is_ref_name(name)) {
            return Err(format!("`{name}` is not a name that git allows for a tag; change it"));
        }
        if let Some(name) = repeated(tags()).or(repeated(self.jobs.iter().map(|job| &job.name))) {
            return Err(format!(
                "`{name}` is used twice; give each job and each release its own name"
            ));
        }
        for TextOr(comment) in self.new_pull.iter().flat_map(|pull| &pull.comments) {
            if comment.author.is_none() {
                return Err(
                    "a comment in `new_pull` would be the agent's own; give it an `author`".into(),
                );
            }
            if comment.line.is_some() && comment.path.is_none() {
                return Err("a comment in `new_pull` has a `line`; give its `path` too".into());
            }
        }
        Ok(())
    }
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(*name))
}

/// The rules of `git check-ref-format`.
pub fn is_ref_name(name: &str) -> bool {
    let is_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    name.split('/').all(is_part)
        && !name.starts_with('-')
        && !name.ends_with('.')
        && !["..", "@{"].iter().any(|text| name.contains(text))
        && !name.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
}
