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

#[derive(Clone, Debug, Default, PartialEq)]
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

    pub(crate) fn pull(&self, object: &str) -> Option<&PullBranches> {
        self.pulls.get(&self.number(object)?)
    }

    /// The numbers of the pull requests from `head` into `base`.
    pub(crate) fn pulls_between(&self, head: &str, base: &str) -> Vec<u64> {
        let wanted = PullBranches { head: Some(head.into()), base: Some(base.into()) };
        self.pulls.iter().filter(|(_, pull)| **pull == wanted).map(|(number, _)| *number).collect()
    }
}
