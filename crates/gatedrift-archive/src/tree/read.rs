//! Reads a folder into a tree.

use std::io;
use std::path::Path;

use camino::Utf8Path;
use walkdir::WalkDir;

use super::Tree;
use crate::file::STAGING_LIMIT;
use crate::{Error, File};

/// The most files, folders and links that a tree may have.
const ENTRY_LIMIT: usize = 500_000;

impl Tree {
    /// Reads everything under `root` but for the relative paths that `skip` names. Links are
    /// followed, so the tree holds a copy of what each leads to.
    pub fn read(root: &Utf8Path, skip: impl Fn(&Utf8Path) -> bool) -> Result<Self, Error> {
        Self::of_walk(root, WalkDir::new(root).follow_links(true), &skip)
    }

    /// The same, but a link stays a link, and what it leads to is never read.
    pub fn read_keeping_links(
        root: &Utf8Path,
        skip: impl Fn(&Utf8Path) -> bool,
    ) -> Result<Self, Error> {
        Self::of_walk(root, WalkDir::new(root), &skip)
    }

    fn of_walk(
        root: &Utf8Path,
        walk: WalkDir,
        skip: &dyn Fn(&Utf8Path) -> bool,
    ) -> Result<Self, Error> {
        let refusal = |why: String| Error::read(root)(io::Error::other(why));
        let relative = |path: &Path| {
            Utf8Path::from_path(path.strip_prefix(root).ok()?).map(Utf8Path::to_owned)
        };
        let is_wanted = |path: &Path| !relative(path).is_some_and(|path| skip(&path));
        let entries = walk.min_depth(1).into_iter().filter_entry(|entry| is_wanted(entry.path()));
        // A dangling link that is followed fails before the filter sees it.
        let entries =
            entries.filter(|it| it.as_ref().err().and_then(|it| it.path()).is_none_or(is_wanted));

        let (mut tree, mut size) = (Self::default(), 0);
        let contents = tree.edit();
        for (count, entry) in entries.enumerate() {
            let entry = entry.map_err(|error| refusal(error.to_string()))?;
            let path = relative(entry.path()).ok_or_else(|| {
                refusal(format!("rename {}, which is not UTF-8", entry.path().display()))
            })?;
            let (on_disk, kind) = (root.join(&path), entry.file_type());
            if count == ENTRY_LIMIT {
                return Err(refusal(format!(
                    "it holds more than {ENTRY_LIMIT} files; keep only those that the agent needs"
                )));
            } else if kind.is_dir() {
                contents.dirs.insert(path.into());
            } else if kind.is_symlink() {
                let target = on_disk.read_link_utf8().map_err(Error::read(&on_disk))?;
                contents.links.insert(path.into(), target.into());
            } else if kind.is_file() {
                size += entry.metadata().map_or(0, |metadata| metadata.len());
                if size > STAGING_LIMIT {
                    return Err(Error::TooLarge { path: root.into(), limit: STAGING_LIMIT });
                }
                contents.files.insert(path.into(), File::read(&on_disk)?);
            }
        }
        Ok(tree)
    }
}
