//! The `file` rule, and the workspace as an attempt left it.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::{Change, Evidence, File, Tree};
use gatedrift_spec::FileRule;
use gatedrift_stub::Match;
use globset::GlobBuilder;

use super::Finding;
use crate::Grade;
use crate::text::search;

pub(crate) struct Workspace<'a> {
    pub fixture: &'a Tree,
    pub changes: &'a BTreeMap<String, Change>,
    pub evidence: &'a Evidence,
}

impl Workspace<'_> {
    pub(crate) fn paths(&self) -> BTreeSet<&str> {
        let start = self.fixture.files().map(|(path, _)| path);
        (start.chain(self.changes.keys().map(String::as_str)))
            .filter(|path| self.changes.get(*path) != Some(&Change::Removed))
            .collect()
    }

    /// `None` for a link, and for a file whose content the archive does not hold.
    pub(crate) fn file(&self, path: &str) -> Option<File> {
        if self.changes.contains_key(path) {
            self.evidence.written(path)
        } else {
            self.fixture.get(path).cloned()
        }
    }
}

pub(super) fn grade(rule: &FileRule, workspace: &Workspace) -> Finding {
    let glob = GlobBuilder::new(&rule.path).literal_separator(true).build();
    let glob = glob.ok().map(|glob| glob.compile_matcher());
    let is_named =
        |path: &str| path == rule.path || glob.as_ref().is_some_and(|g| g.is_match(path));
    let mut paths = workspace.paths();
    // A folder is there if a file in it is.
    paths.retain(|path| {
        let mut folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        is_named(path) || (rule.matches.is_unset() && folders.any(is_named))
    });

    let fit = |path: &str| -> (Match, String) {
        if rule.matches.is_unset() {
            return (Match::Yes, format!("{path} exists"));
        }
        let Some(file) = workspace.file(path) else {
            return (Match::Maybe, format!("the archive does not hold the content of {path}"));
        };
        let text = String::from_utf8_lossy(&file.bytes);
        // So that `$` and `^` mean the same in a file from any system.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let found = rule.matches.iter().map(|it| (Match::from(search(it, &text)), it.as_str()));
        match found.min_by_key(|(found, _)| *found) {
            Some((Match::No, pattern)) => (Match::No, format!("{path} lacks /{pattern}/")),
            Some((Match::Maybe, pattern)) => {
                (Match::Maybe, format!("cannot tell whether {path} has /{pattern}/"))
            }
            _ => (Match::Yes, format!("{path} matches")),
        }
    };
    let best = paths.into_iter().map(fit).min_by_key(|(fits, _)| !*fits);
    let (fits, why) = best.unwrap_or_else(|| (Match::No, format!("there is no {}", rule.path)));
    let grade = match if rule.exists { fits } else { !fits } {
        Match::Yes => Grade::Passed,
        Match::Maybe => Grade::Unknown,
        Match::No => Grade::Failed,
    };
    Finding::new(grade, why)
}
