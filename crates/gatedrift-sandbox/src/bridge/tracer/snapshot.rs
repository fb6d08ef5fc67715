//! A file's state at one moment, to tell later whether it really changed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gatedrift_archive::Digest;
use gatedrift_archive::trace::EditKind;

/// A larger file is compared by its size and time alone.
const LARGEST_HASHED: u64 = 8 << 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Snapshot {
    /// There is no file here. A folder, a pipe or a socket counts as none.
    Absent,
    Link(PathBuf),
    File {
        size: u64,
        executable: bool,
        /// The inode, and the time of the last write.
        stamp: (u64, i64, i64),
        content: Option<Digest>,
    },
}

impl Snapshot {
    /// Without the content, so that any write will count as a change.
    pub(super) fn quick(path: &Path) -> Self {
        match fs::symlink_metadata(path) {
            Ok(file) if file.is_file() => Self::File {
                size: file.len(),
                executable: file.mode() & 0o100 != 0,
                stamp: (file.ino(), file.mtime(), file.mtime_nsec()),
                content: None,
            },
            Ok(file) if file.is_symlink() => Self::Link(fs::read_link(path).unwrap_or_default()),
            _ => Self::Absent,
        }
    }

    /// With the content, so that writing the same bytes again will be no change.
    pub(super) fn full(path: &Path) -> Self {
        let mut snapshot = Self::quick(path);
        if let Self::File { size: ..=LARGEST_HASHED, content, .. } = &mut snapshot {
            *content = digest(path);
        }
        snapshot
    }

    pub(super) fn is_empty_file(&self) -> bool {
        matches!(self, Self::File { size: 0, .. })
    }

    /// What became of the file at `path`, whose state is `now`.
    pub(super) fn change(&self, now: &Self, path: &Path) -> Option<EditKind> {
        let is_same = match (self, now) {
            (Self::Absent, Self::Absent) => true,
            (Self::Absent, _) => return Some(EditKind::Created),
            (_, Self::Absent) => return Some(EditKind::Deleted),
            (
                Self::File { size, executable, content: content @ Some(_), .. },
                Self::File { size: new_size, executable: is_executable, .. },
            ) => (size, executable) == (new_size, is_executable) && *content == digest(path),
            _ => self == now,
        };
        (!is_same).then_some(EditKind::Changed)
    }
}

fn digest(path: &Path) -> Option<Digest> {
    fs::read(path).ok().map(|bytes| Digest::of_bytes(&bytes))
}
