//! Copies a folder as `cp -a` would. Build tools go by modes and times, which a `Tree` does not keep.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use walkdir::WalkDir;

use crate::Error;
use crate::system::scratch;

/// A folder as it was at one moment.
#[derive(Debug)]
pub struct SavedFolder(scratch::Dir);

impl SavedFolder {
    /// The copy is kept under `temp`.
    pub fn of(folder: &Utf8Path, temp: &Utf8Path) -> Result<Self, Error> {
        let copy = scratch::Dir::create(temp, "")?;
        let copied = copy_folder(folder.as_ref(), copy.path().as_ref(), Existing::Keep, Some);
        copied.map(|()| Self(copy)).map_err(Error::cannot(format!("copy {folder}")))
    }

    /// Replaces all that is at `folder`.
    pub fn restore_at(&self, folder: &Utf8Path) -> Result<(), Error> {
        scratch::remove(folder);
        copy_folder(self.0.path().as_ref(), folder.as_ref(), Existing::Replace, Some)
            .map_err(Error::cannot(format!("restore {folder}")))
    }
}

/// What to do about a path that the target already has.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Keep,
    Replace,
}

/// `link` gives the target for a copy of a link; `None` leaves
/// it out. Sockets and pipes are left out too.
pub(crate) fn copy_folder(
    from: &Path,
    to: &Path,
    existing: Existing,
    link: impl Fn(PathBuf) -> Option<PathBuf>,
) -> io::Result<()> {
    let mut modes = Vec::new();
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let (source, kind) = (entry.path(), entry.file_type());
        let target = to.join(source.strip_prefix(from).map_err(io::Error::other)?);
        if kind.is_dir() {
            fs::create_dir_all(&target)?;
            modes.push((target, source.metadata()?.permissions()));
            continue;
        }
        match (target.symlink_metadata(), existing) {
            (Ok(_), Existing::Keep) => continue,
            (Ok(_), Existing::Replace) => fs::remove_file(&target)?,
            (Err(_), _) => {}
        }
        if kind.is_symlink() {
            link(source.read_link()?).map_or(Ok(()), |it| symlink(it, &target))?;
        } else if kind.is_file() {
            fs::copy(source, &target)?;
            fs::File::open(&target)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    // Last, since a folder may be read-only.
    modes.into_iter().try_for_each(|(dir, mode)| fs::set_permissions(dir, mode))
}
