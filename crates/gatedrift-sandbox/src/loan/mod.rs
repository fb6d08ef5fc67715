//! Lends the user's package folders to a trial, which may write to them without changing the user's
//! copy. In the fence that is an overlay, and costs almost nothing. Elsewhere it is a copy.
//!
//! Before a loan and after it, its place in the trial holds only what differs from the user's folder.

#[cfg(target_os = "linux")]
pub(crate) mod overlay;
mod packages;
mod reclaim;

use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Tree;

pub use self::packages::PackageFolder;
use crate::Error;
use crate::copy::{Existing, copy_folder};
use crate::system::process::OutputWithin;
use crate::system::scratch;

/// The name under which the binary mounts overlays.
pub(crate) const LENDER: &str = ".lend";

const LOWER: &str = "lower";
const UPPER: &str = "upper";
const MERGED: &str = "merged";

/// What a loan needs of the machine.
#[derive(Clone, Copy)]
pub(crate) struct Lender<'a> {
    pub(crate) temp: &'a Utf8Path,
    pub(crate) binary: &'a Utf8Path,
    pub(crate) has_fence: bool,
}

#[derive(Debug)]
pub(crate) struct Loan {
    pub(crate) folder: Arc<PackageFolder>,
    /// Its place in the trial, as gatedrift sees it.
    pub(crate) at: Utf8PathBuf,
    /// The files that were rewritten for that place.
    moved: Tree,
    /// An overlay's folders, which lie outside the trial. `None` for a copy.
    layers: Option<scratch::Dir>,
    /// It stands for an overlay that another fence has, and shows only the user's own folder.
    is_a_view: bool,
}

impl Loan {
    /// `project` is the trial's copy of what holds the folder, and `inside` is that path as the
    /// trial sees it. The `removed` paths, as gatedrift sees them, are left out.
    pub(crate) fn start(
        lender: Lender,
        folder: &Arc<PackageFolder>,
        [project, inside]: [&Utf8Path; 2],
        removed: &[Utf8PathBuf],
    ) -> Result<Self, Error> {
        let (at, mut moved) = (project.join(&folder.path), folder.moved_to(inside));
        let removed = Vec::from_iter(removed.iter().filter(|path| path.starts_with(&at)));
        for (path, _) in moved.clone().files().filter(|(path, _)| at.join(path).exists()) {
            moved.remove(path);
        }
        moved.write(&at)?;
        let has_overlay = removed.is_empty() && folder.takes_overlay(lender);
        let layers = has_overlay.then(|| scratch::Dir::create(lender.temp, "")).transpose()?;
        let lend = || match &layers {
            Some(layers) => {
                fs::rename(&at, layers.path().join(UPPER))?;
                fs::create_dir(&at)?;
                folder.furnish(layers.path())
            }
            None => {
                let link = |target| folder.link_in_copy(target, inside);
                copy_folder(folder.dir.as_ref(), at.as_ref(), Existing::Keep, link)?;
                removed
                    .iter()
                    .for_each(|path| _ = fs::remove_file(path).or(fs::remove_dir_all(path)));
                Ok(())
            }
        };
        lend().map_err(Error::cannot(format!("lend {} to a trial", folder.dir)))?;
        Ok(Self { folder: folder.clone(), at, moved, layers, is_a_view: false })
    }

    /// The same packages for a second fence, which cannot change them if they are an overlay.
    pub(crate) fn view(&self) -> Self {
        let (folder, at) = (self.folder.clone(), self.at.clone());
        Self { folder, at, moved: Tree::default(), layers: None, is_a_view: self.layers.is_some() }
    }

    /// bubblewrap's option for it, and the folder to mount. A copy needs none.
    pub(crate) fn mount(&self) -> Option<(&'static str, Utf8PathBuf)> {
        let view = self.is_a_view.then(|| ("--ro-bind", self.folder.dir.clone()));
        view.or_else(|| self.overlay().map(|[_, merged]| ("--bind", merged)))
    }

    /// The folder that [`LENDER`] is given, and the one in it that shows the overlay.
    pub(crate) fn overlay(&self) -> Option<[Utf8PathBuf; 2]> {
        self.layers.as_ref().map(|layers| [layers.path().into(), layers.path().join(MERGED)])
    }
}

impl PackageFolder {
    /// Whether trials get it as an overlay. That depends on the kernel and on both file systems.
    pub(crate) fn takes_overlay(&self, lender: Lender) -> bool {
        let try_out = || {
            let layers = scratch::Dir::create(lender.temp, "").ok()?;
            fs::create_dir(layers.path().join(UPPER)).and(self.furnish(layers.path())).ok()?;
            let mut helper = Command::new(lender.binary);
            helper.arg0(LENDER).arg(layers.path()).env_clear();
            Some(helper.quick_output().ok()?.status.success())
        };
        *self.takes_overlay.get_or_init(|| lender.has_fence && try_out() == Some(true))
    }

    fn furnish(&self, layers: &Utf8Path) -> io::Result<()> {
        symlink(&self.dir, layers.join(LOWER))?;
        fs::create_dir(layers.join(MERGED))
    }
}
