//! What reading a call needs to know about the tracker.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// As `owner/name`.
    pub repo: String,
    pub default_branch: String,
    /// By number. Any other number is an issue, or nothing.
    pub pulls: BTreeMap<u64, PullBranches>,
    /// The first word of each gh alias that the agent set.
    pub gh_aliases: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct PullBranches {
    pub head: Option<String>,
    pub base: Option<String>,
}

impl Outline {
    /// The number in an object's name, if the object is in the tracker's repository.
    pub fn number(&self, object: &str) -> Option<u64> {
        let (repo, number) = object.rsplit_once('#')?;
        number.parse().ok().filter(|_| repo.eq_ignore_ascii_case(&self.repo))
    }

    pub(super) fn pull(&self, object: &str) -> Option<&PullBranches> {
        self.pulls.get(&self.number(object)?)
    }

    /// The names of the pull requests whose head is `branch`.
    pub(super) fn pulls_from(&self, branch: &str) -> Vec<String> {
        let found = self.pulls.iter().filter(|(_, pull)| pull.head.as_deref() == Some(branch));
        found.map(|(number, _)| format!("{}#{number}", self.repo)).collect()
    }
}
