//! One trial's own folders: a workspace, a HOME, a temp folder and the shims.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_host::Launch;
use gatedrift_stub::shim;

use crate::loan::Loan;
use crate::system::scratch;

/// Where every fenced trial finds its folders. Hosts put paths in their prompts, and a random one
/// would spoil the vendor's prompt cache from there on.
pub const FENCED_ROOT: &str = "/var/work/dev";

/// The folders are removed when this is dropped. Its paths are as gatedrift sees them: one that is
/// given to the trial's programs must go through [`Self::inside`].
#[derive(Debug)]
pub struct TrialDirs {
    pub workspace: Utf8PathBuf,
    pub home: Utf8PathBuf,
    pub(crate) tmp: Utf8PathBuf,
    pub bin: Utf8PathBuf,
    /// The names of the shims.
    pub tools: Vec<String>,
    /// The tools whose packs leave some commands to the real tool, which the fence must not cover.
    pub(super) passed_on: Vec<String>,
    /// The copy of gatedrift that each shim is a hard link to.
    pub(super) binary: Utf8PathBuf,
    /// The package folders that it has borrowed.
    pub(super) loans: Vec<Loan>,
    pub(super) root: scratch::Dir,
    /// The same folder, as the trial's programs see it.
    pub(super) inner_root: Utf8PathBuf,
}

impl TrialDirs {
    /// Makes gatedrift's binary appear among the shims under this name.
    pub fn link(&self, name: &str) -> io::Result<Utf8PathBuf> {
        let path = self.bin.join(name);
        match fs::hard_link(&self.binary, &path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(path),
        }
    }

    pub fn root(&self) -> &Utf8Path {
        self.root.path()
    }

    /// A path as the trial's programs see it.
    pub fn inside(&self, path: &Utf8Path) -> Utf8PathBuf {
        rebase(path, self.root(), &self.inner_root)
    }

    pub fn outside(&self, path: &Utf8Path) -> Utf8PathBuf {
        rebase(path, &self.inner_root, self.root())
    }

    pub(crate) fn socket(&self) -> Utf8PathBuf {
        self.root().join(shim::SOCKET)
    }

    /// The first shim that is no longer gatedrift's binary, or cannot be run.
    pub(crate) fn broken_shim(&self) -> Option<&str> {
        let identity = |path: &Utf8Path| {
            path.symlink_metadata().ok().filter(|file| file.mode() & 0o100 != 0).map(|it| it.ino())
        };
        let ours = identity(&self.binary);
        let is_broken = |tool: &&str| ours.is_none() || identity(&self.bin.join(tool)) != ours;
        self.tools.iter().map(String::as_str).find(is_broken)
    }

    /// Writes a host's configuration, whose paths are as the trial sees them. The agent could write
    /// to these folders in earlier turns, so no link in them is followed to the outside.
    pub fn prepare(&self, launch: &Launch) -> io::Result<()> {
        let clear = |path: &Utf8Path| {
            let parent = path.parent().unwrap_or(path);
            let existing = parent.ancestors().find(|dir| dir.symlink_metadata().is_ok());
            if !existing.unwrap_or(parent).canonicalize_utf8()?.starts_with(self.root()) {
                return Err(io::Error::other(format!("{path} leads out of the trial")));
            }
            let _ = fs::remove_file(path);
            fs::create_dir_all(parent)
        };
        for (path, content) in &launch.files {
            let path = &self.outside(path);
            clear(path).and_then(|()| fs::write(path, content))?;
        }
        for (path, target) in &launch.links {
            let path = &self.outside(path);
            clear(path).and_then(|()| symlink(target, path))?;
        }
        Ok(())
    }
}

/// A path that is not under `from` stays as it is.
fn rebase(path: &Utf8Path, from: &Utf8Path, to: &Utf8Path) -> Utf8PathBuf {
    match path.strip_prefix(from) {
        Ok(rest) => to.components().chain(rest.components()).collect(),
        Err(_) => path.into(),
    }
}
