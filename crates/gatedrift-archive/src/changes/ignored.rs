//! Which of a workspace's files git would ignore. Git itself is never run on an agent's repository,
//! whose settings can name programs.

use std::collections::HashMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::scan::{Entry, Scan};
use crate::tree::parents;

/// A longer `.gitignore` is passed over.
const RULES_LIMIT: u64 = 1 << 20;

/// The rules of each folder that has a `.gitignore`.
pub(super) struct IgnoreRules(HashMap<String, Gitignore>);

impl IgnoreRules {
    pub(super) fn of(scan: &Scan) -> Self {
        let rules = scan.entries.iter().filter_map(|(path, entry)| {
            let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
            if name != ".gitignore" || !matches!(entry, Entry::File { .. }) {
                return None;
            }
            let mut rules = GitignoreBuilder::new(".");
            for line in String::from_utf8_lossy(&scan.read(path, RULES_LIMIT)?).lines() {
                // Git passes over a malformed line too.
                let _ = rules.add_line(None, line);
            }
            Some((dir.to_owned(), rules.build().ok()?))
        });
        Self(rules.collect())
    }

    pub(super) fn ignore(&self, file: &str) -> bool {
        let dirs: Vec<_> = [""].into_iter().chain(parents(file)).collect();
        let verdicts = dirs.into_iter().rev().filter_map(|dir| {
            let inside = file[dir.len()..].trim_start_matches('/');
            Some(self.0.get(dir)?.matched_path_or_any_parents(inside, false))
        });
        verdicts.into_iter().find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}
