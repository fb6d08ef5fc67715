//! Keeps how a workspace differs from its start.

mod ignored;
mod scan;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::ErrorKind;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

pub use self::ignored::IgnoreRules;
use self::scan::{Entry, Scan};
use crate::tree::{is_gits, parents, stored_name};
use crate::{Digest, Error, Redactor, Tree};

pub(crate) const CHANGES: &str = "changes";

/// The most that is kept of one changed file, and of all of them.
const FILE_LIMIT: u64 = 16 << 20;
const CHANGES_LIMIT: u64 = 128 << 20;

/// What became of one path of the workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The content is in the attempt's `changes` folder.
    Written {
        sha256: Digest,
        executable: bool,
    },
    /// A file exists, but it was too large, or could not be read, so its content is unknown.
    NotKept,
    /// A symbolic link, which is never followed.
    Link(String),
    Removed,
}

/// What became of the workspace's folders, where the changed files do not show it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FolderChanges {
    /// New folders with no file under them.
    pub made: BTreeSet<String>,
    pub removed: BTreeSet<String>,
    /// Folders that could not be listed, so any file may be in them. Empty text is the workspace.
    pub unreadable: BTreeSet<String>,
}

impl FolderChanges {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Stores the changed files under `attempt_dir`, and says what became of each path.
pub(crate) fn keep(
    start: &Tree,
    workspace: &Utf8Path,
    attempt_dir: &Utf8Path,
    redactor: &Redactor,
) -> Result<(BTreeMap<String, Change>, FolderChanges), Error> {
    let scan = Scan::of(workspace);
    let mut changes = BTreeMap::new();
    let mut written = Vec::new();
    for (path, entry) in &scan.entries {
        match entry {
            Entry::Link(target) if start.link(path) == Some(target) => {}
            Entry::Link(target) => {
                changes.insert(path.to_owned(), Change::Link(target.clone()));
            }
            Entry::File { size, executable } => {
                let is_same = start.get(path).is_some_and(|before| {
                    (before.bytes.len() as u64, before.executable) == (*size, *executable)
                        && scan.read(path, *size).is_some_and(|now| now == *before.bytes)
                });
                written.extend((!is_same).then_some((path.as_str(), *size, *executable)));
            }
            Entry::Special => {
                changes.insert(path.to_owned(), Change::NotKept);
            }
        }
    }
    for path in start.files().map(|(path, _)| path).chain(start.links().map(|(path, _)| path)) {
        if !is_gits(path) && !scan.entries.contains_key(path) {
            let change = if scan.hides(path) { Change::NotKept } else { Change::Removed };
            changes.insert(path.to_owned(), change);
        }
    }

    sort_edits_first(&mut written, start, &scan);
    let mut room = CHANGES_LIMIT;
    for (path, size, executable) in written {
        let limit = FILE_LIMIT.max(start.get(path).map_or(0, |file| file.bytes.len() as u64));
        let (name, mut change) = (redactor.text(path), Change::NotKept);
        if let Some(bytes) = scan.read(path, limit.min(room)) {
            room = room.saturating_sub(size);
            let bytes = redactor.bytes(&bytes);
            if store(&attempt_dir.join(CHANGES).join(stored_name(&name)), &bytes)? {
                change = Change::Written { sha256: Digest::of_bytes(&bytes), executable };
            }
        }
        changes.insert(name, change);
    }
    Ok((changes, folder_changes(start, &scan)))
}

/// There may be no room for every file. Those that git ignores go last, and otherwise the top
/// folders with the least to keep go first, so that an install or a build never crowds out an edit.
fn sort_edits_first(written: &mut [(&str, u64, bool)], start: &Tree, scan: &Scan) {
    if written.iter().map(|(_, size, _)| size).sum::<u64>() <= CHANGES_LIMIT {
        return;
    }
    let top = |path: &str| parents(path).next().unwrap_or(path).to_owned();
    let rules = IgnoreRules::of(scan);
    let is_ignored = |path: &str| start.get(path).is_none() && rules.ignore(path);
    let mut sizes = HashMap::new();
    for (path, size, _) in &*written {
        *sizes.entry((is_ignored(path), top(path))).or_insert(0) += size;
    }
    written.sort_by_cached_key(|(path, size, _)| {
        let group = (is_ignored(path), top(path));
        (group.0, start.get(path).is_none(), sizes[&group], *size)
    });
}

/// Says whether the file was stored. A name that the archive cannot hold must not lose the trial.
fn store(path: &Utf8Path, bytes: &[u8]) -> Result<bool, Error> {
    let stored = path.parent().map_or(Ok(()), fs::create_dir_all);
    match stored.and_then(|()| fs::write(path, bytes)) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::InvalidFilename => Ok(false),
        Err(error) => Err(Error::write(path)(error)),
    }
}

fn folder_changes(start: &Tree, scan: &Scan) -> FolderChanges {
    let before: BTreeSet<_> = start.dirs().filter(|dir| !is_gits(dir)).collect();
    let filled: BTreeSet<_> = scan.entries.keys().flat_map(|path| parents(path)).collect();
    let now = scan.dirs.iter().map(String::as_str);
    let made = now.filter(|dir| !before.contains(dir) && !filled.contains(dir));
    let removed = before.iter().filter(|dir| !scan.dirs.contains(**dir) && !scan.hides(dir));
    FolderChanges {
        made: made.map(Into::into).collect(),
        removed: removed.map(|dir| (*dir).into()).collect(),
        unreadable: scan.unreadable.clone(),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::File;

    const SECRET: &str = "hunter2-hunter2";

    /// Stages files and a link, lets `agent` work on them, and keeps the changes.
    fn after(agent: impl Fn(&Utf8Path)) -> (BTreeMap<String, Change>, FolderChanges) {
        let temp = tempfile::tempdir().unwrap();
        let root: &Utf8Path = temp.path().try_into().unwrap();
        let (mut start, workspace) = (Tree::default(), root.join("workspace"));
        for path in ["same", "gone", "edited", "old/file", ".git/HEAD"] {
            start.insert(path, File::plain("old"));
        }
        start.insert_link("alias", "same");
        start.write(&workspace).unwrap();
        agent(&workspace);
        keep(&start, &workspace, &root.join("attempt"), &Redactor::new([SECRET])).unwrap()
    }

    #[test]
    fn only_what_changed_is_kept_and_links_are_not_followed() {
        let (changes, _) = after(|workspace| {
            fs::remove_file(workspace.join("gone")).unwrap();
            fs::write(workspace.join("edited"), SECRET).unwrap();
            fs::write(workspace.join(".git/HEAD"), "new").unwrap();
            symlink("/etc/passwd", workspace.join("link")).unwrap();
        });
        let edited = Change::Written { sha256: Digest::of_bytes(b"[redacted]"), executable: false };
        let link = Change::Link("/etc/passwd".into());
        let expected = [("edited", edited), ("gone", Change::Removed), ("link", link)];
        assert_eq!(changes, expected.map(|(path, change)| (path.to_owned(), change)).into());
    }

    #[test]
    fn empty_and_removed_folders_are_noted() {
        let (_, folders) = after(|workspace| {
            fs::remove_dir_all(workspace.join("old")).unwrap();
            fs::create_dir_all(workspace.join("new/empty")).unwrap();
        });
        assert_eq!(Vec::from_iter(&folders.made), ["new", "new/empty"]);
        assert_eq!(Vec::from_iter(&folders.removed), ["old"]);
    }

    #[test]
    fn a_link_in_place_of_the_workspace_is_not_followed() {
        let (changes, folders) = after(|workspace| {
            fs::write(workspace.join("private"), "mine").unwrap();
            fs::rename(workspace, workspace.with_file_name("elsewhere")).unwrap();
            symlink("elsewhere", workspace).unwrap();
        });
        assert_eq!(Vec::from_iter(&folders.unreadable), [""]);
        assert_eq!((changes.get("private"), &changes["same"]), (None, &Change::NotKept));
    }
}
