//! The git side of the fake GitHub.
//!
//! Objects live in a private repository that no agent can write to. Refs live in memory, so a copy
//! of the fake that a fault throws away loses its branches' moves too. The recorder keeps the
//! trial's `origin` in step with both.

mod read;
mod seeded;
mod store;
mod write;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use gatedrift_calls::setup::tracker::is_ref_name;

pub(super) use self::read::{Commit, Signature, TreeEntry};
pub(super) use self::seeded::SeededPull;
pub use self::store::{ObjectStore, RepositorySeed};
pub(super) use self::write::{FileEdit, GitMergeError};

/// Object ids by full name, such as `refs/heads/main`.
pub type Refs = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Repository {
    pub objects: Arc<ObjectStore>,
    start: Arc<Start>,
    /// `None` until a ref moves.
    refs: Option<Refs>,
}

/// The repository as the trial found it. Most trials never look at it, so it is built on first use.
#[derive(Debug, Default)]
struct Start {
    default_branch: String,
    pulls: Vec<SeededPull>,
    tags: Vec<String>,
    refs: OnceLock<Refs>,
}

pub(super) fn branch_ref(name: &str) -> String {
    format!("refs/heads/{name}")
}

pub(super) fn tag_ref(name: &str) -> String {
    format!("refs/tags/{name}")
}

pub(super) fn pull_ref(number: u64) -> String {
    format!("refs/pull/{number}/head")
}

impl Repository {
    pub(super) fn new(default_branch: &str, pulls: Vec<SeededPull>, tags: Vec<String>) -> Self {
        let start =
            Start { default_branch: default_branch.into(), pulls, tags, refs: OnceLock::new() };
        Self { start: Arc::new(start), ..Self::default() }
    }

    pub(super) fn first_refs(&self) -> &Refs {
        self.start.refs.get_or_init(|| seeded::refs(&self.objects, &self.start))
    }

    pub fn refs(&self) -> &Refs {
        self.refs.as_ref().unwrap_or_else(|| self.first_refs())
    }

    /// Moves a ref, or with `None` deletes it, and does nothing else.
    pub(super) fn set(&mut self, name: &str, id: Option<&str>) {
        let mut refs = self.refs.take().unwrap_or_else(|| self.first_refs().clone());
        match id {
            Some(id) => refs.insert(name.into(), id.into()),
            None => refs.remove(name),
        };
        self.refs = Some(refs);
    }

    pub(super) fn get(&self, name: &str) -> Option<String> {
        self.refs().get(name).cloned()
    }

    pub(super) fn branch(&self, name: &str) -> Option<String> {
        self.get(&branch_ref(name))
    }

    /// The refs under a prefix such as `refs/heads/`, by the rest of their names.
    pub(super) fn under(&self, prefix: &str) -> Vec<(String, String)> {
        let named =
            |(name, id): (&String, &String)| Some((name.strip_prefix(prefix)?.into(), id.clone()));
        self.refs().iter().filter_map(named).collect()
    }

    /// The commit that a branch, a tag, a full ref or an id names.
    pub(super) fn resolve(&self, name: &str) -> Option<String> {
        let name = if name == "HEAD" { &self.start.default_branch } else { name };
        if let Some(id) = self.branch(name) {
            return Some(id);
        }
        let named =
            [name.into(), format!("refs/{name}"), tag_ref(name)].iter().find_map(|it| self.get(it));
        self.objects.peel(named.as_deref().unwrap_or(name), "commit")
    }

    /// Whether a ref of this name could be created. One ref's name cannot be a folder of another's.
    pub(super) fn can_create(&self, name: &str) -> bool {
        let is_within =
            |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with('/'));
        name.starts_with("refs/")
            && !name.starts_with("refs/pull/")
            && !self
                .refs()
                .keys()
                .any(|it| it == name || is_within(it, name) || is_within(name, it))
            && is_ref_name(name)
    }
}
