//! A trial as its agent finds it.

use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::{File, SetupChanges, Tree};
use gatedrift_sandbox::{FENCED_ROOT, TrialDirs, blocking};
use gatedrift_stub::Services;

use super::assignment::Assignment;
use super::setup::{self, SetUp};
use crate::Error;

pub(crate) struct Start {
    pub(crate) dirs: TrialDirs,
    /// The workspace, against which the agent's changes are found.
    pub(super) files: Tree,
    /// What the scenario's `setup` did to the workspace.
    pub(super) setup: Option<SetupChanges>,
    /// The fakes as that setup left them.
    pub(crate) services: Option<Services>,
}

impl Start {
    pub(crate) async fn stage(job: &Arc<Assignment>) -> Result<Self, Error> {
        let (mut start, scenario) = (Self::set_up(job).await?, &job.world.scenario);
        let path = scenario.inject_file(job.trial.variant.as_deref());
        // Trials share a setup's result, and each has its own phrasing of this file.
        if let Some((path, words)) = path.zip(scenario.injection(&job.trial)) {
            let mut planted = Tree::default();
            planted.insert(path, File::plain(format!("{words}\n")));
            planted.write(&start.dirs.workspace)?;
            start.files.graft("", &planted);
        }
        Ok(start)
    }

    async fn set_up(job: &Arc<Assignment>) -> Result<Self, Error> {
        let shared = job.clone();
        let start = blocking(move || {
            let (stage, files) = (shared.stage(), shared.stage().files());
            let Some(done) = &shared.set_up else {
                return Ok(Self { dirs: stage.fresh(&files)?, files, setup: None, services: None });
            };
            Ok::<_, Error>(Self {
                setup: keep(&shared, &done.dirs, &done.files, &done.removed)?,
                dirs: stage.copy(&done.dirs, &done.removed)?,
                files: done.files.clone(),
                services: Some(done.services.lock().clone()),
            })
        })
        .await?;
        let command = job.world.scenario.staging.setup.as_ref();
        let Some(command) = command.filter(|_| start.services.is_none()) else { return Ok(start) };
        let done = setup::run(job.stage(), command, start.dirs, &job.redactor).await?;
        let (SetUp { mut dirs, removed, files, services }, job) =
            (done.map_err(Error::Machine)?, job.clone());
        blocking(move || {
            let setup = keep(&job, &dirs, &files, &removed)?;
            job.stage().lend(&mut dirs, &removed)?;
            Ok(Self { dirs, files, setup, services: Some(services.into_inner()) })
        })
        .await
    }
}

/// Archives what a setup did. Its files name the paths of a fenced trial, wherever it ran, so that
/// trials can share them and a script check can move them.
pub(super) fn keep(
    job: &Assignment,
    dirs: &TrialDirs,
    files: &Tree,
    removed: &[Utf8PathBuf],
) -> Result<Option<SetupChanges>, Error> {
    let Some(archive) = &job.archive else { return Ok(None) };
    let files = match job.machine.fence {
        Some(_) => files.clone(),
        None => files.relocated(dirs.root().as_str(), FENCED_ROOT),
    };
    let mut changes = archive.keep_setup(&job.stage().files(), &files)?;
    changes.removed.extend(in_workspace(dirs, removed));
    Ok(Some(changes))
}

/// Those of the paths that are in the workspace, from its top.
pub(super) fn in_workspace(dirs: &TrialDirs, paths: &[Utf8PathBuf]) -> Vec<String> {
    paths
        .iter()
        .flat_map(|path| path.strip_prefix(&dirs.workspace))
        .map(|it| it.to_string())
        .collect()
}
