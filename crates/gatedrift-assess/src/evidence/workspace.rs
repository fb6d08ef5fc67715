//! The workspace as an attempt left it: the fixture with the attempt's changes applied.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::{Change, Evidence, File, FolderChanges, Tree};

use crate::reason::OmissionCause;

pub(crate) struct Workspace<'a> {
    /// With what the scenario's `setup` did to it.
    pub fixture: Tree,
    pub changes: &'a BTreeMap<String, Change>,
    pub folders: &'a FolderChanges,
    pub evidence: &'a Evidence,
}

impl Workspace<'_> {
    /// Its files and links.
    pub(crate) fn paths(&self) -> BTreeSet<&str> {
        let start = self.fixture.files().map(|(path, _)| path);
        let start = start.chain(self.fixture.links().map(|(path, _)| path));
        (start.chain(self.changes.keys().map(String::as_str)))
            .filter(|path| self.changes.get(*path) != Some(&Change::Removed))
            .collect()
    }

    /// `None` for a file whose content the archive does not hold, and for a link that does not lead
    /// to a file of the workspace.
    pub(crate) fn file(&self, path: &str) -> Option<File> {
        let path = match self.changes.get(path) {
            None if self.fixture.link(path).is_some() => &self.fixture.follow(path)?,
            _ => path,
        };
        if self.changes.contains_key(path) {
            self.evidence.written(path)
        } else {
            self.fixture.get(path).cloned()
        }
    }

    /// The whole workspace, but for the links that the agent made.
    pub(crate) fn tree(&self) -> Result<Tree, OmissionCause> {
        let mut tree = self.fixture.clone();
        self.folders.removed.iter().for_each(|folder| tree.remove_all(folder));
        self.changes.keys().for_each(|path| tree.remove(path));
        self.folders.made.iter().for_each(|folder| tree.insert_dir(folder));
        for (path, change) in self.changes {
            if !matches!(change, Change::Removed | Change::Link(_)) {
                let not_kept = || OmissionCause::ContentNotKept(path.clone());
                tree.insert(path, self.evidence.written(path).ok_or_else(not_kept)?);
            }
        }
        Ok(tree)
    }
}
