//! The workspace as an attempt left it: the fixture with the attempt's changes applied.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::{Change, Evidence, File, Tree};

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
