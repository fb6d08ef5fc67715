//! Which of a workspace's files git would ignore. Git itself is never run on an agent's repository,
//! whose settings can name programs.

use std::collections::{HashMap, HashSet};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::scan::{Entry, Scan};
use crate::tree::parents;

/// A longer `.gitignore` is passed over.
const RULES_LIMIT: u64 = 1 << 20;

/// The rules of each folder that has a `.gitignore`.
pub struct IgnoreRules(HashMap<String, Gitignore>);

impl IgnoreRules {
    /// The rules that bear on these files. `read` gives a file's content by its path.
    pub fn above<'a>(
        files: impl Iterator<Item = &'a str>,
        read: impl Fn(&str) -> Option<Vec<u8>>,
    ) -> Self {
        let dirs = HashSet::<&str>::from_iter(files.flat_map(parents).chain([""]));
        let rules = dirs.into_iter().filter_map(|dir| {
            let text = read(format!("{dir}/.gitignore").trim_start_matches('/'))?;
            let mut rules = GitignoreBuilder::new(".");
            for line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines() {
                // Git passes over a malformed line too.
                let _ = rules.add_line(None, line);
            }
            Some((dir.to_owned(), rules.build().ok()?))
        });
        Self(rules.collect())
    }

    pub(super) fn of(scan: &Scan) -> Self {
        Self::above(scan.entries.keys().map(String::as_str), |path| {
            matches!(scan.entries.get(path)?, Entry::File { .. })
                .then(|| scan.read(path, RULES_LIMIT))?
        })
    }

    pub fn ignore(&self, file: &str) -> bool {
        parents(file).any(|dir| self.name(dir, true)) || self.name(file, false)
    }

    /// Whether a rule ignores this very path, and not only a folder above it.
    pub fn name(&self, path: &str, is_dir: bool) -> bool {
        let dirs: Vec<_> = [""].into_iter().chain(parents(path)).collect();
        let verdicts = dirs.into_iter().rev().filter_map(|dir| {
            Some(self.0.get(dir)?.matched(path[dir.len()..].trim_start_matches('/'), is_dir))
        });
        verdicts.into_iter().find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}
