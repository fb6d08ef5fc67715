//! One attempt at a trial: stage it, hold the conversation, and archive all that happened.

use std::sync::Arc;

use gatedrift_archive::{Attempt, AttemptWriter, Change, FORMAT, Fault, Seals, Tree};
use gatedrift_sandbox::{Recording, TrialDirs, blocking};
use jiff::Timestamp;
use tokio::time::Instant;

pub(crate) use super::assignment::Assignment;
use super::conversation::{Conversation, ConversationEnd, Log};
use super::full_disk;
use super::setup::Setup;
use crate::Error;

pub(crate) async fn run(job: Arc<Assignment>) -> Result<(), Error> {
    let (start, dirs, writer) = stage(&job).await?;
    let (stream, stderr, calls) = writer.captures();
    let machine = &job.machine;
    let recording = Recording::start(machine, &dirs, job.recording_plan(), &writer, calls)?;
    recording.share_repository(&job.machine, job.world.repository());
    let (started, clock) = (Timestamp::now(), Instant::now());
    let health = machine.monitor.health();
    let mut talk = Conversation {
        job: &job,
        dirs: &dirs,
        recording: &recording,
        deadline: clock + job.world.scenario.timeout,
        paused_at_start: health.paused_for,
        log: Log {
            stream,
            stderr,
            turns: Vec::new(),
            user_usage: Vec::new(),
            has_user_left: false,
        },
    };
    let end = talk.hold().await?;
    let health = [health, machine.monitor.health()];
    let elapsed = clock.elapsed().saturating_sub(health[1].paused_for - health[0].paused_for);
    let (mut log, elapsed_ms) = (talk.log, elapsed.as_millis() as u64);
    let (recorded, _) = recording.finish(&dirs).await;
    if let Some(error) = recorded.write_error {
        return Err(error.into());
    }

    blocking(move || {
        log.stderr.flush()?;
        log.stream.flush()?;
        let logs = [log.stream.path(), log.stderr.path()];
        let full_disk = full_disk::fault(job.machine.temp(), health, logs);
        let (mut changes, folders) = writer.changes(&start, &dirs.workspace)?;
        changes
            .retain(|_, it| !matches!(it, Change::Link(to) if to.starts_with(dirs.inside(&dirs.bin).as_str())));
        let seals = Seals {
            stream: log.stream.seal()?,
            calls: recorded.calls.seal()?,
            tracker: writer.tracker(&recorded.tracker)?,
trace: writer.trace_seal(),
};
        let (turn_limit, fault) = match end {
            ConversationEnd::Over => (false, None),
            ConversationEnd::TurnLimit => (true, None),
            ConversationEnd::Fault(fault) => (false, Some(fault)),
        };
        let earlier = writer.earlier(job.number);
writer.finish(&Attempt {
format: Some(FORMAT),
            trial: job.trial.clone(),
            attempt: job.number,
            started,
            elapsed_ms,
            turns: log.turns,
            fault: full_disk.map(Fault::DiskFull).or(recorded.fault).or(fault), earlier,
            turn_limit,
            user_usage: log.user_usage,
            changes, folders, seals,
        })?;
        // Here, since a large workspace would hold up the thread that watches the agents.
        drop(dirs);
        Ok(())
    })
    .await
}

/// Makes the trial's folders, and runs its setup. The tree is the workspace as the agent finds it.
async fn stage(job: &Arc<Assignment>) -> Result<(Tree, TrialDirs, AttemptWriter), Error> {
    let shared = job.clone();
    let (fixture, dirs) = blocking(move || {
        let Assignment { machine, world, host, trial, .. } = &*shared;
        let fixture = world.workspace(trial.variant.as_deref(), host.adapter());
        let dirs = TrialDirs::create(machine, &fixture, Some(&world.stubs))?;
        world.shipped(trial.variant.as_deref()).install(&dirs.home, host.adapter())?;
        Ok::<_, Error>((fixture, dirs))
    })
    .await?;
    let setup = Setup::of(&job.machine, &job.world, &job.host, &job.redactor);
    if let Some(setup) = &setup {
        setup.run(&dirs).await?.map_err(Error::Machine)?;
    }
    let (shared, has_setup) = (job.clone(), setup.is_some());
    blocking(move || {
        let writer = AttemptWriter::create(shared.dir.clone(), shared.redactor.clone())?;
        if !has_setup {
            return Ok((fixture, dirs, writer));
        }
        writer.setup_changes(&fixture, &dirs.workspace)?;
        let start = Tree::read_keeping_links(&dirs.workspace, |path| path.ends_with(".git"))?;
        Ok((start, dirs, writer))
    })
    .await
}
