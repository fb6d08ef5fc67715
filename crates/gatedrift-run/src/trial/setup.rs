//! A scenario's `setup`: the command that makes a workspace ready, before the agent starts.
//!
//! What it builds may hold the workspace's own path. Fenced trials all have the same paths, so it
//! runs once and they get copies; unfenced, it runs in each trial. It has a recorder of its own,
//! whose log is thrown away, so that nothing it does is charged to the agent.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{AttemptWriter, Digest, Ending, HostName, Key, Redactor, Tree};
use gatedrift_host::activity::Lineage;
use gatedrift_sandbox::{Program, Recording, RecordingPlan, TrialDirs, Watch, scratch};
use gatedrift_stub::Services;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::stage::Stage;
use crate::Error;

/// A build may take longer than a short trial may.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(600);

/// How many of a failed setup's last lines are shown.
const SHOWN_LINES: usize = 30;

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
        for stage in stages.into_iter().filter(|it| it.world.scenario.staging.setup.is_some()) {
            let (files, is_shared) = (stage.files(), stage.machine.fence.is_some());
            let key = input_key(stage, &files);
            if !by_input.contains_key(&key) {
                let result =
                    run(stage, stage.fresh(&files)?, redactor).await?.map_err(Error::Refused)?;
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
fn input_key(Stage { world, variant, host, .. }: Stage, files: &Tree) -> Digest {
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
    mut dirs: TrialDirs,
    redactor: &Arc<Redactor>,
) -> Result<Result<SetUp, String>, Error> {
    let Stage { machine, world, host, .. } = stage;
    let (scenario, before) = (&world.scenario, entries(&dirs));
    let logs = scratch::Dir::create(machine.temp(), "")?;
    let writer = AttemptWriter::create(logs.path().join("setup"), redactor.clone())?;
    let plan = RecordingPlan {
        stubs: world.stubs.clone(),
        endpoints: &[],
        lineage: Lineage::new(HostName::Command, HostName::Command),
        may_trace: false,
        watched: Default::default(),
    };
    let recording = Recording::start(machine, &dirs, plan, &writer, writer.captures().2)?;
    recording.share_repository(machine, world.repository());

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let deadline = Instant::now() + scenario.timeout.max(SHORTEST_TIMEOUT);
    let watch =
        Watch { stdin: b"", stdout: &mut stdout, stderr: &mut stderr, deadline, cancel: None };
    let ending = recording.run_turn(machine, &dirs, 1, &program(stage), watch).await?;
    let (recorded, _) = recording.finish(&dirs).await;
    // Sockets, spies and a copy of `origin`: the trial's own recording makes them afresh.
    for path in entries(&dirs).difference(&before) {
        let removed = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        removed.map_err(Error::cannot(format!("remove {path}")))?;
    }

    let name = format!("the `setup` in {}", scenario.sources[0]);
    let how = match ending {
        // An interruption also ends the trial that follows.
        Ok(Ending::Exit(0) | Ending::Interrupted) => {
            let removed = dirs.give_back()?;
            let files = Tree::read_keeping_links(&dirs.workspace, |path| path.ends_with(".git"));
            let services = Mutex::new(recorded.services.settled());
            return Ok(files.map(|files| SetUp { dirs, removed, files, services }).map_err(
                |error| match error {
                    gatedrift_archive::Error::TooLarge { limit, .. } => format!(
                        "{name} leaves more than {} MB in the workspace; install packages in the \
                     fixture instead, from where they are lent to each trial",
                        limit >> 20
                    ),
                    error => format!("{name} leaves a workspace that cannot be read: {error}"),
                },
            ));
        }
        Ok(Ending::Exit(code)) => format!("exited with {code}"),
        Ok(Ending::Signal(signal)) => format!("was killed by signal {signal}"),
        Ok(Ending::Timeout) => "did not finish in time".into(),
        Ok(Ending::OutputLimit) => "printed too much".into(),
        Err(error) => format!("did not start ({error})"),
    };
    let output = last_lines(&stdout) + &last_lines(&stderr);
    Ok(Err(redactor.text(&format!(
        "{name} {how} on tier {}. It has no network, so its packages must come from the fixture or \
         the tier's `mounts`{output}",
        host.tier.name
    ))))
}

fn program(Stage { machine, world, host, .. }: Stage) -> Program {
    let (staging, mut program) = (&world.scenario.staging, host.surroundings());
    program.env.extend(staging.env.clone());
    if let Some(command) = &staging.setup {
        (program.path, program.args) = (command.argv[0].clone().into(), command.argv[1..].into());
        command.files.iter().for_each(|file| program.mounts.add_script(machine, file));
    }
    program
}

/// What lies directly in the trial's folder, and among its shims.
fn entries(dirs: &TrialDirs) -> HashSet<Utf8PathBuf> {
    let listings = [dirs.root(), &dirs.bin].into_iter().flat_map(Utf8Path::read_dir_utf8);
    listings.flatten().flatten().map(|entry| entry.into_path()).collect()
}

fn last_lines(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let lines: Vec<_> = output.lines().rev().take(SHOWN_LINES).collect();
    lines.iter().rev().map(|line| format!("\n> {line:.300}")).collect()
}
