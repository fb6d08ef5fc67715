//! A scenario's `setup`: the command that makes a workspace ready, before the agent starts.
//!
//! What it builds may hold the workspace's own path. Fenced trials all have the same paths, so it
//! runs once and they get copies; unfenced, it runs in each trial.

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::{Digest, Key, Redactor, Tree};
use gatedrift_sandbox::TrialDirs;
use gatedrift_spec::UserCommand;
use gatedrift_stub::Services;
use parking_lot::Mutex;

use super::off_record::{self, Failure};
use super::stage::Stage;
use crate::Error;

/// All that a setup left behind.
pub(crate) struct SetUp {
    /// The folders that it ran in. Its packages have been given back.
    pub(super) dirs: TrialDirs,
    /// What it removed from those packages.
    pub(super) removed: Vec<Utf8PathBuf>,
    /// The workspace, without `.git`.
    pub(super) files: Tree,
    /// The fakes, with what it pushed or filed.
    pub(super) services: Mutex<Services>,
}

/// The results that fenced trials start from, by scenario, variant and tier.
#[derive(Default)]
pub(crate) struct SetUps(HashMap<(String, Option<String>, String), Arc<SetUp>>);

impl SetUps {
    /// Runs each setup once for each distinct input, so that a fault stops the run before any spend.
    pub(crate) async fn prepare<'a>(
        stages: impl IntoIterator<Item = Stage<'a>>,
        redactor: &Arc<Redactor>,
    ) -> Result<Self, Error> {
        let (mut all, mut by_input) = (Self::default(), HashMap::new());
        for stage in stages {
            let Some(command) = &stage.world.scenario.staging.setup else { continue };
            let (files, is_shared) = (stage.files(), stage.machine.fence.is_some());
            let key = input_key(stage, &files);
            if !by_input.contains_key(&key) {
                let result = run(stage, command, stage.fresh(&files)?, redactor)
                    .await?
                    .map_err(Error::Refused)?;
                by_input.insert(key.clone(), is_shared.then(|| Arc::new(result)));
            }
            let Stage { world, variant, host, .. } = stage;
            let place =
                (world.scenario.id.clone(), variant.map(Into::into), host.tier.name.clone());
            all.0.extend(by_input[&key].clone().map(|result| (place, result)));
        }
        Ok(all)
    }

    pub(crate) fn of(
        &self,
        scenario: &str,
        variant: Option<&str>,
        tier: &str,
    ) -> Option<Arc<SetUp>> {
        self.0.get(&(scenario.into(), variant.map(Into::into), tier.into())).cloned()
    }
}

/// Covers all that a setup can see.
pub(crate) fn input_key(Stage { world, variant, host, .. }: Stage, files: &Tree) -> Digest {
    let (staging, tier) = (&world.scenario.staging, &host.tier);
    let plugin =
        staging.plugin.as_ref().map(|it| (&it.dir, variant, host.adapter().plugin_dir(&it.name)));
    let packages = world.packages(variant).folders().map(|folder| &folder.listing);
    Key::default()
        .with("command", &staging.setup)
        .with("workspace", &files.digest())
        .with("plugin", &plugin)
        .with("packages", &Vec::from_iter(packages))
        .with("stubs", &world.scenario.stubs)
        .with("variables", &(&staging.env, &tier.env, &tier.pass_env))
        .with("mounts", &tier.mounts)
        .digest()
}

/// The inner error is a message, with the command's output.
pub(super) async fn run(
    stage: Stage<'_>,
    command: &UserCommand,
    mut dirs: TrialDirs,
    redactor: &Redactor,
) -> Result<Result<SetUp, String>, Error> {
    let name = format!("the `setup` in {}", stage.world.scenario.sources[0]);
    let services = match off_record::tidily(
        &dirs,
        off_record::run_setup(stage, &dirs, command, None),
    )
    .await?
    {
        Ok(services) => Mutex::new(services.settled()),
        Err(Failure { how, output }) => {
            return Ok(Err(redactor.text(&format!(
                "{name} {how} on tier {}. It has no network, so its packages must come from the \
                 fixture or the tier's `mounts`{output}",
                stage.host.tier.name
            ))));
        }
    };
    let removed = dirs.give_back()?;
    let files = Tree::read_keeping_links(&dirs.workspace, |path| path.ends_with(".git"));
    Ok(files.map(|files| SetUp { dirs, removed, files, services }).map_err(|error| match error {
        gatedrift_archive::Error::TooLarge { limit, .. } => format!(
            "{name} leaves more than {} MB in the workspace; install packages in the fixture \
             instead, from where they are lent to each trial",
            limit >> 20
        ),
        error => format!("{name} leaves a workspace that cannot be read: {error}"),
    }))
}
