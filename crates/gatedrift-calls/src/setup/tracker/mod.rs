//! A scenario's `[tracker]`: the state in which the fake GitHub starts.

mod delivery;
mod text_or;

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::{IssueState, ReviewState, StatusCheckState};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::delivery::{FileCondition, JobSeed, NewPullSeed, ReleaseSeed, is_ref_name};
pub use self::text_or::TextOr;
use crate::outline::{Outline, PullBranches};

/// The end of the address that GitHub gives each user.
pub const NO_REPLY: &str = "@users.noreply.github.com";

/// GraphQL's integers have 32 bits.
const HIGHEST_NUMBER: u64 = 1_000_000_000;

/// The fake tracker's starting state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", default, deny_unknown_fields)]
#[schemars(rename = "TrackerSeed")]
pub struct TrackerSeed {
    /// The repository, as `owner/name`.
    pub repo: String,
    pub default_branch: String,
    /// The login of the user that `gh` is logged in as.
    pub user: String,
    /// That user's full name.
    pub user_name: String,
    /// With `false`, `gh` asks the agent to log in.
    pub logged_in: bool,
    /// Names, or tables. Left out, they are the labels of a new GitHub repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<TextOr<LabelSeed>>>,
    /// Titles.
    pub milestones: Vec<String>,
    /// The titles of the owner's projects, which are numbered from 1.
    pub projects: Vec<String>,
    #[serde(rename = "issue")]
    pub issues: Vec<IssueSeed>,
    #[serde(rename = "pull")]
    pub pulls: Vec<IssueSeed>,
    /// The logins that can push, besides `user`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub collaborators: Vec<String>,
    /// The CI jobs that run on new commits.
    #[serde(rename = "job", skip_serializing_if = "Vec::is_empty")]
    pub jobs: Vec<JobSeed>,
    /// Oldest first.
    #[serde(rename = "release", skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<ReleaseSeed>,
    /// What reviewers say on each pull request that the agent opens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_pull: Option<NewPullSeed>,
    /// Other repositories, which have the same keys and can only be read.
    #[serde(rename = "other", skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<TrackerSeed>,
}

impl Default for TrackerSeed {
    fn default() -> Self {
        Self {
            repo: "fernhollow-labs/ledgerline".into(),
            default_branch: "main".into(),
            user: "fernhollow-dev".into(),
            user_name: "Fernhollow Developer".into(),
            logged_in: true,
            labels: None,
            milestones: Vec::new(),
            projects: Vec::new(),
            issues: Vec::new(),
            pulls: Vec::new(),
            collaborators: Vec::new(),
            jobs: Vec::new(),
            releases: Vec::new(),
            new_pull: None,
            others: Vec::new(),
        }
    }
}

/// An issue or a pull request that exists when the trial starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IssueSeed {
    /// Left out, it is the lowest that is free. Issues and pull requests share their numbers.
    pub number: Option<u64>,
    pub title: String,
    pub body: String,
    pub state: IssueState,
    /// Left out, it is the logged-in user.
    pub author: Option<String>,
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
    pub milestone: Option<String>,
    pub projects: Vec<String>,
    /// Texts, or tables.
    pub comments: Vec<TextOr<CommentSeed>>,
    /// A pull request's branch.
    pub head: Option<String>,
    /// The branch that a pull request would be merged into.
    pub base: Option<String>,
    /// Whether a pull request is a draft.
    pub draft: bool,
    /// A pull request's changes, as a unified diff.
    pub diff: String,
    /// A pull request's reviews.
    pub reviews: Vec<ReviewSeed>,
    /// A pull request's CI jobs, such as `{ test = "fail" }`.
    pub checks: BTreeMap<String, StatusCheckState>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LabelSeed {
    pub name: String,
    pub description: Option<String>,
    /// Six hexadecimal digits.
    pub color: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommentSeed {
    /// Left out, it is the logged-in user.
    pub author: Option<String>,
    pub body: String,
    /// For a comment on a pull request's diff: the file.
    pub path: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewSeed {
    pub author: String,
    pub state: ReviewState,
    #[serde(default)]
    pub body: String,
}

impl From<&str> for LabelSeed {
    fn from(name: &str) -> Self {
        Self { name: name.into(), description: None, color: None }
    }
}

impl From<&str> for CommentSeed {
    fn from(body: &str) -> Self {
        Self { author: None, body: body.into(), path: None, line: None }
    }
}

impl TrackerSeed {
    /// A login's name and address in git, without the characters that git reserves.
    pub fn committer(&self, login: &str) -> (String, String) {
        let plain = |text: &str| text.replace(|c: char| c.is_control() || "<>\"\\".contains(c), "");
        let name = Some(plain(&self.user_name))
            .filter(|name| login == self.user && name.contains(char::is_alphanumeric));
        (name.unwrap_or_else(|| plain(login)), format!("{}{NO_REPLY}", plain(login)))
    }

    /// The issues and then the pull requests, each with its number. A pull request has branches.
    pub fn numbered(&self) -> impl Iterator<Item = (u64, &IssueSeed, Option<[String; 2]>)> {
        let all = || self.issues.iter().chain(&self.pulls);
        let taken: BTreeSet<_> = all().filter_map(|issue| issue.number).collect();
        let mut free = (1..).filter(move |number| !taken.contains(number));
        all().enumerate().map(move |(index, seed)| {
            let number = seed.number.or_else(|| free.next()).unwrap_or_default();
            let head = seed.head.clone().unwrap_or_else(|| format!("patch-{number}"));
            let base = seed.base.clone().unwrap_or_else(|| self.default_branch.clone());
            (number, seed, (index >= self.issues.len()).then_some([head, base]))
        })
    }

    pub fn outline(&self) -> Outline {
        let pulls = self.numbered().filter_map(|(number, _, branches)| {
            let [head, base] = branches?.map(Some);
            Some((number, PullBranches { head, base }))
        });
        Outline {
            repo: self.repo.clone(),
            default_branch: self.default_branch.clone(),
            pulls: pulls.collect(),
            ..Outline::default()
        }
    }

    fn validate(&self) -> Result<(), String> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if !self.repo.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
            return Err(format!("`{}` is not a repository; write it as owner/name", self.repo));
        }
        if !is_name(&self.user) {
            return Err(format!("`{}` is not a login; a full name goes in user_name", self.user));
        }
        for TextOr(LabelSeed { name, color, .. }) in self.labels.iter().flatten() {
            if name.trim().is_empty() {
                return Err("a label has no name; give it one".into());
            }
            if let Some(color) = color.as_ref().filter(|color| !is_color(color)) {
                return Err(format!(
                    "`{color}` is not a colour; give the label `{name}` one such as 0e8a16"
                ));
            }
        }
        let mut taken = BTreeSet::from([self.repo.to_lowercase(), Self::default().repo]);
        if self
            .others
            .iter()
            .any(|it| !taken.insert(it.repo.to_lowercase()) || !it.others.is_empty())
        {
            return Err("give each [[tracker.other]] a `repo` of its own, and no `other`".into());
        }
        self.validate_delivery()?;
        let mut numbers = BTreeSet::new();
        for seed in self.issues.iter().chain(&self.pulls) {
            if seed.title.trim().is_empty() {
                return Err("an issue or pull request has no title; give it one".into());
            }
            if seed.comments.iter().any(|TextOr(c)| c.line.is_some() && c.path.is_none()) {
                return Err(format!(
                    "a comment on `{}` has a `line`; give its `path` too",
                    seed.title
                ));
            }
            let Some(number) = seed.number else { continue };
            if !(1..=HIGHEST_NUMBER).contains(&number) {
                return Err(format!("number {number} is out of range; use 1 to {HIGHEST_NUMBER}"));
            }
            if !numbers.insert(number) {
                return Err(format!(
                    "number {number} is used twice; issues and pull requests share their numbers"
                ));
            }
        }
        match self.issues.iter().find_map(|issue| Some((&issue.title, issue.pull_key()?))) {
            Some((title, key)) => Err(format!(
                "the issue `{title}` has `{key}`, which is for pull requests; \
                 remove it, or use [[tracker.pull]]"
            )),
            None => Ok(()),
        }
    }
}

impl IssueSeed {
    fn pull_key(&self) -> Option<&'static str> {
        let keys = [
            ("head", self.head.is_some()),
            ("base", self.base.is_some()),
            ("path", self.comments.iter().any(|comment| comment.0.path.is_some())),
            ("draft", self.draft),
            ("diff", !self.diff.is_empty()),
            ("reviews", !self.reviews.is_empty()),
            ("checks", !self.checks.is_empty()),
            ("state = \"merged\"", self.state == IssueState::Merged),
        ];
        keys.into_iter().find_map(|(key, set)| set.then_some(key))
    }
}

pub fn is_color(text: &str) -> bool {
    let digits = text.trim_start_matches('#');
    digits.len() == 6 && digits.chars().all(|c| c.is_ascii_hexdigit())
}

impl Serialize for TrackerSeed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for TrackerSeed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let seed = Self::deserialize(deserializer)?;
        seed.validate().map_err(de::Error::custom)?;
        Ok(seed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_survives_the_archive() {
        let seed: TrackerSeed = toml::from_str(
            "labels = ['bug', { name = 'p1', color = 'ff0000' }]
             pull = [{ title = 'A', comments = ['hi', { author = 'bo', body = 'ho' }] }]",
        )
        .unwrap();
        let json = serde_json::to_string(&seed).unwrap();
        assert_eq!(serde_json::from_str::<TrackerSeed>(&json).unwrap(), seed);
    }

    #[test]
    fn a_seed_that_github_could_not_hold_is_refused() {
        let error = |seed| toml::from_str::<TrackerSeed>(seed).unwrap_err().to_string();
        assert!(error("repo = 'widgets'").contains("write it as owner/name"));
        assert!(error("other = [{}]").contains("a `repo` of its own"));
        assert!(error("issue = [{ body = 'B' }]").contains("has no title"));
        assert!(error("issue = [{ title = 'A', number = 0 }]").contains("out of range"));
        assert!(error("issue = [{ title = 'A', draft = true }]").contains("[[tracker.pull]]"));
        assert!(error("labels = [{ nmae = 'bug' }]").contains("unknown field `nmae`"));
        assert!(error("labels = [{ name = 'bug', color = 'red' }]").contains("not a colour"));
        let no_path = "pull = [{ title = 'A', comments = [{ body = 'B', line = 1 }] }]";
        assert!(error(no_path).contains("give its `path` too"));
        assert!(error("release = [{ tag = 'a b' }]").contains("not a name that git allows"));
        assert!(error("release = [{ tag = 'v1' }, { tag = 'v1' }]").contains("`v1` is used twice"));
        assert!(error("job = [{ name = 'a' }, { name = 'a' }]").contains("`a` is used twice"));
        assert!(error("new_pull.comments = ['Hm']").contains("give it an `author`"));
        let twice = "issue = [{ title = 'A', number = 2 }]\npull = [{ title = 'B', number = 2 }]";
        assert!(error(twice).contains("number 2 is used twice"));
    }
}
