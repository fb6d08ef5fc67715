//! One trial's own folders: a workspace, a HOME, a temp folder and the shims.

use std::fs;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_host::Launch;
use gatedrift_stub::shim;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, mkdirat, openat, symlinkat, unlinkat};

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
    pub(super) root: Arc<scratch::Dir>,
    /// The same folder, as the trial's programs see it.
    pub(super) inner_root: Utf8PathBuf,
    /// For a second set of shims beside a running trial's, the folder that holds them.
    pub(super) aside: Option<scratch::Dir>,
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
        let is_fenced = self.inner_root != self.root();
        match self.aside.as_ref().filter(|aside| is_fenced && path.starts_with(aside.path())) {
            Some(aside) => rebase(path, aside.path(), &self.inner_root),
            None => rebase(path, self.root(), &self.inner_root),
        }
    }

    pub fn outside(&self, path: &Utf8Path) -> Utf8PathBuf {
        rebase(path, &self.inner_root, self.root())
    }

    pub(crate) fn socket(&self) -> Utf8PathBuf {
        self.aside.as_ref().map_or(self.root(), scratch::Dir::path).join(shim::SOCKET)
    }

    /// Where the shims keep their copy of `origin`.
    pub(crate) fn cache(&self) -> Utf8PathBuf {
        self.root().join(if self.aside.is_some() { ".cache-aside" } else { ".cache" })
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

    /// Writes a host's configuration, whose paths are as the trial sees them.
    pub fn prepare(&self, launch: &Launch) -> io::Result<()> {
        let cleared = |path| {
            let (parent, name) = self.parent_of(path)?;
            let _ = unlinkat(&parent, name, AtFlags::empty());
            io::Result::Ok((parent, name))
        };
        for (path, content) in &launch.files {
            cleared(path)?;
            let mut file = self.open(path, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
            file.write_all(content.as_bytes())?;
        }
        for (path, target) in &launch.links {
            let (parent, name) = cleared(path)?;
            symlinkat(target.as_std_path(), parent, name)?;
        }
        Ok(())
    }

    /// Opens a file of the trial's, by the path that the trial sees.
    pub(crate) fn open(&self, path: &Utf8Path, flags: OFlags) -> io::Result<fs::File> {
        let (parent, name) = self.parent_of(path)?;
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(openat(parent, name, flags, Mode::from_raw_mode(0o666))?.into())
    }

    /// Makes and opens the folder that holds `path`, and gives the file's name in it. What the agent
    /// left running can swap a folder for a link at any moment, so none is followed once the way
    /// has been checked.
    fn parent_of<'a>(&self, path: &'a Utf8Path) -> io::Result<(OwnedFd, &'a str)> {
        let leads_out = || io::Error::other(format!("{path} leads out of the trial"));
        let parent = self.outside(path.parent().unwrap_or(path));
        let existing =
            parent.ancestors().find(|dir| dir.symlink_metadata().is_ok()).unwrap_or(&parent);
        let real = rebase(&parent, existing, &existing.canonicalize_utf8()?);
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let mut folder = openat(CWD, self.root().as_std_path(), flags, Mode::empty())?;
        for name in real.strip_prefix(self.root()).map_err(|_| leads_out())? {
            if name == ".." {
                return Err(leads_out());
            }
            let _ = mkdirat(&folder, name, Mode::from_raw_mode(0o777));
            folder = openat(&folder, name, flags, Mode::empty())?;
        }
        Ok((folder, path.file_name().ok_or_else(leads_out)?))
    }
}

/// A path that is not under `from` stays as it is.
fn rebase(path: &Utf8Path, from: &Utf8Path, to: &Utf8Path) -> Utf8PathBuf {
    match path.strip_prefix(from) {
        Ok(rest) => to.components().chain(rest.components()).collect(),
        Err(_) => path.into(),
    }
}
