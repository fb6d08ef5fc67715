//! Makes a trial's folders as its agent must find them.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Tree;
use gatedrift_sandbox::{Machine, TrialDirs};

use super::world::World;
use crate::Error;
use crate::host::Host;

/// What a trial starts from.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) world: &'a World,
    pub(crate) variant: Option<&'a str>,
    pub(crate) host: &'a Host,
}

impl<'a> Stage<'a> {
    /// One for each scenario, variant and tier.
    pub(crate) fn all(
        machine: &'a Machine,
        worlds: &'a [Arc<World>],
        hosts: &'a [Arc<Host>],
    ) -> Vec<Self> {
        let variants = worlds.iter().flat_map(|world| world.variants().map(move |it| (world, it)));
        let on_each_tier = |(world, variant): (&'a Arc<World>, _)| {
            hosts.iter().map(move |host| Self { machine, world, variant, host })
        };
        variants.flat_map(on_each_tier).collect()
    }

    /// The workspace before any `setup`.
    pub(crate) fn files(self) -> Tree {
        self.world.workspace(self.variant, self.host.adapter())
    }

    /// Folders with these files, the plugin and the packages.
    pub(super) fn fresh(self, files: &Tree) -> Result<TrialDirs, Error> {
        let mut dirs = TrialDirs::create(self.machine, files, Some(&self.world.stubs))?;
        self.world.shipped(self.variant).install(&dirs.home, self.host.adapter())?;
        self.lend(&mut dirs, &[])?;
        Ok(dirs)
    }

    /// A copy of `model`, whose packages lack the `removed` paths.
    pub(super) fn copy(
        self,
        model: &TrialDirs,
        removed: &[Utf8PathBuf],
    ) -> Result<TrialDirs, Error> {
        let mut dirs = TrialDirs::create(self.machine, &Tree::default(), Some(&self.world.stubs))?;
        dirs.copy_from(model)?;
        let ours = |path: &Utf8Path| dirs.outside(&model.inside(path));
        let removed = Vec::from_iter(removed.iter().map(|path| ours(path)));
        self.lend(&mut dirs, &removed)?;
        Ok(dirs)
    }

    pub(super) fn lend(self, dirs: &mut TrialDirs, removed: &[Utf8PathBuf]) -> Result<(), Error> {
        for (folder, project) in self.world.packages(self.variant).places(dirs, self.host.adapter())
        {
            dirs.borrow(self.machine, &folder, &project, removed)?;
        }
        Ok(())
    }
}
