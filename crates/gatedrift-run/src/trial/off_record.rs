//! Runs what is not the agent's doing, under a recorder whose log is thrown away.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{AttemptWriter, Capture, Ending, HostName, Redactor};
use gatedrift_host::activity::Lineage;
use gatedrift_sandbox::{Recording, RecordingPlan, TrialDirs, Watch, scratch};
use gatedrift_spec::UserCommand;
use gatedrift_stub::Services;
use tokio::time::Instant;

use super::stage::Stage;
use crate::Error;

/// A build may take longer than a short trial may.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(600);

/// How many of a failed program's last lines are shown.
const SHOWN_LINES: usize = 30;

pub(super) struct OffRecord {
    pub(super) recording: Recording,
    _logs: scratch::Dir,
}

/// How a `setup` failed.
pub(super) struct Failure {
    /// Such as `exited with 1`.
    pub(super) how: String,
    /// The end of its output, each line quoted after a line break.
    pub(super) output: String,
}

impl OffRecord {
    /// The fakes start as `services`, or else from their seeds. It comes with places for a stream
    /// and for stderr.
    pub(super) fn start(
        Stage { machine, world, .. }: Stage,
        dirs: &TrialDirs,
        endpoints: &[String],
        services: Option<Services>,
    ) -> Result<(Self, (Capture, Capture)), Error> {
        let logs = scratch::Dir::create(machine.temp(), "")?;
        let writer = AttemptWriter::create(logs.path().join("log"), Arc::new(Redactor::new([])))?;
        let (stream, stderr, calls) = writer.captures();
        let plan = RecordingPlan {
            stubs: world.stubs.clone(),
            endpoints,
            lineage: Lineage::new(HostName::Command, HostName::Command),
            may_trace: false,
            watched: Default::default(),
        };
        let recording = Recording::start(machine, dirs, plan, &writer, calls)?;
        match services {
            Some(services) => recording.continue_from(&services),
            None => recording.share_repository(machine, world.repository()),
        }
        Ok((Self { recording, _logs: logs }, (stream, stderr)))
    }

    /// Gives the fakes as they ended.
    pub(super) async fn finish(self, dirs: &TrialDirs) -> Services {
        self.recording.finish(dirs).await.0.services
    }
}

/// Runs a `setup`, and gives the fakes as it left them.
pub(super) async fn run_setup(
    stage: Stage<'_>,
    dirs: &TrialDirs,
    command: &UserCommand,
    services: Option<Services>,
) -> Result<Result<Services, Failure>, Error> {
    let Stage { machine, world, host, .. } = stage;
    let mut program = host.surroundings();
    program.env.extend(world.scenario.staging.env.clone());
    (program.path, program.args) = (command.argv[0].clone().into(), command.argv[1..].into());
    command.files.iter().for_each(|file| program.mounts.add_script(machine, file));

    let (mut off_record, _) = OffRecord::start(stage, dirs, &[], services)?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let deadline = Instant::now() + world.scenario.timeout.max(SHORTEST_TIMEOUT);
    let watch =
        Watch { stdin: b"", stdout: &mut stdout, stderr: &mut stderr, deadline, cancel: None };
    let ending = off_record.recording.run_alone(machine, dirs, &program, watch).await?;
    let services = off_record.finish(dirs).await;
    let how = match ending {
        // An interruption also ends the turn that follows.
        Ok(Ending::Exit(0) | Ending::Interrupted) => return Ok(Ok(services)),
        Ok(Ending::Exit(code)) => format!("exited with {code}"),
        Ok(Ending::Signal(signal)) => format!("was killed by signal {signal}"),
        Ok(Ending::Timeout) => "did not finish in time".into(),
        Ok(Ending::OutputLimit) => "printed too much".into(),
        Err(error) => format!("did not start ({error})"),
    };
    Ok(Err(Failure { how, output: last_lines(&stdout) + &last_lines(&stderr) }))
}

/// Does `work`, and then removes the sockets, the spies and the copy of `origin` that its recording
/// has left. The trial's own recording makes them afresh.
pub(super) async fn tidily<T>(
    dirs: &TrialDirs,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let entries = || -> HashSet<Utf8PathBuf> {
        let listings = [dirs.root(), &dirs.bin].into_iter().flat_map(Utf8Path::read_dir_utf8);
        listings.flatten().flatten().map(|entry| entry.into_path()).collect()
    };
    let before = entries();
    let outcome = work.await?;
    for path in entries().difference(&before) {
        let removed = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
        removed.map_err(Error::cannot(format!("remove {path}")))?;
    }
    Ok(outcome)
}

pub(super) fn last_lines(output: &[u8]) -> String {
    let output = String::from_utf8_lossy(output);
    let lines: Vec<_> = output.lines().rev().take(SHOWN_LINES).collect();
    lines.iter().rev().map(|line| format!("\n> {line:.300}")).collect()
}
