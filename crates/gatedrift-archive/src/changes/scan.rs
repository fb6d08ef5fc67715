//! Lists a workspace as the agent left it. No link is followed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use camino::Utf8Path;

use crate::file::{is_executable, read_at_most};
use crate::tree::parents;

pub(super) enum Entry {
    File {
        size: u64,
        executable: bool,
    },
    Link(String),
    /// A socket, a pipe, or something that could not be examined.
    Special,
}

/// Paths are relative to the workspace.
#[derive(Default)]
pub(super) struct Scan {
    root: PathBuf,
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) dirs: BTreeSet<String>,
    pub(super) unreadable: BTreeSet<String>,
}

impl Scan {
    pub(super) fn of(workspace: &Utf8Path) -> Self {
        let mut scan = Self { root: workspace.into(), ..Self::default() };
        let mut waiting = vec![PathBuf::new()];
        while let Some(dir) = waiting.pop() {
            match scan.list(&dir, &mut waiting) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    scan.unreadable.insert(dir.to_string_lossy().into());
                }
                _ => {}
            }
        }
        scan
    }

    fn list(&mut self, dir: &Path, waiting: &mut Vec<PathBuf>) -> io::Result<()> {
        // Joining an empty path would add a slash, which makes the system follow a link.
        let on_disk: PathBuf = self.root.components().chain(dir.components()).collect();
        let metadata = on_disk.symlink_metadata()?;
        if !metadata.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        unlock(&on_disk, &metadata, 0o500);
        for entry in fs::read_dir(&on_disk)? {
            let entry = entry?;
            if entry.file_name() == ".git" {
                continue;
            }
            let path = dir.join(entry.file_name());
            let name = path.to_string_lossy().into_owned();
            let found = match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => {
                    self.dirs.insert(name);
                    waiting.push(path);
                    continue;
                }
                Ok(metadata) if metadata.is_file() => {
                    unlock(&entry.path(), &metadata, 0o400);
                    Entry::File { size: metadata.len(), executable: is_executable(&metadata) }
                }
                _ => fs::read_link(entry.path())
                    .map_or(Entry::Special, |target| Entry::Link(target.to_string_lossy().into())),
            };
            self.entries.insert(name, found);
        }
        Ok(())
    }

    /// The content of a listed file, if it can be read and is within the limit.
    pub(super) fn read(&self, path: &str, limit: u64) -> Option<Vec<u8>> {
        read_at_most(self.root.join(path), limit).ok()
    }

    /// Whether `path` is under a folder that could not be listed.
    pub(super) fn hides(&self, path: &str) -> bool {
        parents(path).chain([""]).any(|dir| self.unreadable.contains(dir))
    }
}

/// The agent's files are our own, so `chmod 000` need not hide them.
fn unlock(path: &Path, metadata: &fs::Metadata, needed: u32) {
    let mode = metadata.permissions().mode();
    if mode & needed != needed {
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(mode | needed));
    }
}
