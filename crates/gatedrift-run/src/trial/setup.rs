//! A scenario's `setup`: the command that makes a workspace ready, before the agent starts.
//!
//! It runs in every trial, since what it builds may hold the workspace's own path. It has a
//! recorder of its own, whose log is thrown away, so that nothing it does is charged to the agent.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{AttemptWriter, Ending, HostName, Redactor};
use gatedrift_host::activity::Lineage;
use gatedrift_sandbox::{Machine, Program, Recording, RecordingPlan, TrialDirs, Watch, scratch};
use tokio::time::Instant;

use super::world::World;
use crate::Error;
use crate::host::Host;

/// A build may take longer than a short trial may.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(600);

/// How many of a failed setup's last lines are shown.
const SHOWN_LINES: usize = 30;

pub(crate) struct Setup<'a> {
    program: Program,
    machine: &'a Machine,
    world: &'a World,
    host: &'a Host,
    redactor: &'a Arc<Redactor>,
}

/// Runs each setup once on each tier whose mounts or variables differ from those before it, so that
/// a failure stops the run before any spend.
pub(crate) async fn rehearse(
    machine: &Machine,
    worlds: &[Arc<World>],
    hosts: &[Arc<Host>],
    redactor: &Arc<Redactor>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for host in
        hosts.iter().filter(|it| seen.insert((&it.tier.mounts, &it.tier.env, &it.tier.pass_env)))
    {
        for setup in worlds.iter().filter_map(|world| Setup::of(machine, world, host, redactor)) {
            let start = setup.world.workspace(None, host.adapter());
            let dirs = TrialDirs::create(machine, &start, Some(&setup.world.stubs))?;
            setup.world.shipped(None).install(&dirs.home, host.adapter())?;
            setup.run(&dirs).await?.map_err(Error::Refused)?;
        }
    }
    Ok(())
}

impl<'a> Setup<'a> {
    /// `None` if the scenario has no setup.
    pub(super) fn of(
        machine: &'a Machine,
        world: &'a World,
        host: &'a Host,
        redactor: &'a Arc<Redactor>,
    ) -> Option<Self> {
        let staging = &world.scenario.staging;
        let command = staging.setup.as_ref()?;
        let (path, args) = command.argv.split_first()?;
        let mut program = Program { path: path.into(), args: args.into(), ..host.surroundings() };
        program.env.extend(staging.env.clone());
        command.files.iter().for_each(|file| program.mounts.add_script(machine, file));
        Some(Self { program, machine, world, host, redactor })
    }

    /// The inner error is a message, with the command's output.
    pub(super) async fn run(&self, dirs: &TrialDirs) -> Result<Result<(), String>, Error> {
        let Self { ref program, machine, world, host, redactor } = *self;
        let scenario = &world.scenario;
        let before = entries(dirs);
        let logs = scratch::Dir::create(machine.temp(), "")?;
        let writer = AttemptWriter::create(logs.path().join("setup"), redactor.clone())?;
        let plan = RecordingPlan {
            stubs: world.stubs.clone(),
            endpoints: &[],
            lineage: Lineage::new(HostName::Command, HostName::Command),
            may_trace: false,
            watched: Default::default(),
        };
        let recording = Recording::start(machine, dirs, plan, &writer, writer.captures().2)?;
        recording.share_repository(machine, world.repository());
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let deadline = Instant::now() + scenario.timeout.max(SHORTEST_TIMEOUT);
        let watch =
            Watch { stdin: b"", stdout: &mut stdout, stderr: &mut stderr, deadline, cancel: None };
        let ending = recording.run_turn(machine, dirs, 1, program, watch).await?;
        recording.finish(dirs).await;
        // Sockets, spies and a copy of `origin`: the trial's own recording makes them afresh.
        for path in entries(dirs).difference(&before) {
            let removed = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
            removed.map_err(Error::cannot(format!("remove {path}")))?;
        }

        let how = match ending {
            // An interruption also ends the trial that follows.
            Ok(Ending::Exit(0) | Ending::Interrupted) => return Ok(Ok(())),
            Ok(Ending::Exit(code)) => format!("exited with {code}"),
            Ok(Ending::Signal(signal)) => format!("was killed by signal {signal}"),
            Ok(Ending::Timeout) => "did not finish in time".into(),
            Ok(Ending::OutputLimit) => "printed too much".into(),
            Err(error) => format!("did not start ({error})"),
        };
        let output = last_lines(&stdout) + &last_lines(&stderr);
        Ok(Err(redactor.text(&format!(
            "the `setup` in {} {how} on tier {}. It has no network, so its packages must come from \
             the fixture or the tier's `mounts`{output}",
            scenario.sources[0], host.tier.name
        ))))
    }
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
