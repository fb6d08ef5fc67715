//! One attempt at a trial: stage it, hold the conversation, and archive all that happened.

use std::sync::Arc;

use gatedrift_archive::{Attempt, AttemptWriter, Change, FORMAT, Fault, Seals};
use gatedrift_sandbox::{Recording, blocking};
use gatedrift_spec::Rule;
use jiff::Timestamp;
use tokio::time::Instant;

pub(crate) use super::assignment::Assignment;
use super::conversation::{Conversation, ConversationEnd, Log};
use super::full_disk;
use super::start::{Start, in_workspace};
use crate::Error;

pub(crate) async fn run(job: Arc<Assignment>) -> Result<(), Error> {
    let Start { mut dirs, files: start, setup, services } = Start::stage(&job).await?;
    let writer = AttemptWriter::create(job.dir.clone(), job.redactor.clone())?;
    let (stream, stderr, calls) = writer.captures();
    let machine = &job.machine;
    let recording = Recording::start(machine, &dirs, job.recording_plan(), &writer, calls)?;
    match services {
        Some(services) => recording.continue_from(&services),
        None => recording.share_repository(&job.machine, job.world.repository()),
    }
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
    if job.world.scenario.checks.iter().any(|check| matches!(check.rule, Rule::Script(_))) {
        recording.keep_repository(machine, &dirs).await;
    }
    let (recorded, _) = recording.finish(&dirs).await;
    if let Some(error) = recorded.write_error {
        return Err(error.into());
    }

    blocking(move || {
        log.stderr.flush()?;
        log.stream.flush()?;
        let logs = [log.stream.path(), log.stderr.path()];
        let full_disk = full_disk::fault(job.machine.temp(), health, logs);
        let removed = dirs.give_back()?;
        let (mut changes, folders) = writer.changes(&start, &dirs.workspace)?;
        changes
            .extend(in_workspace(&dirs, &removed).into_iter().map(|path| (path, Change::Removed)));
        let shims = dirs.inside(&dirs.bin);
        changes.retain(|_, it| !matches!(it, Change::Link(to) if to.starts_with(shims.as_str())));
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
            fault: full_disk.map(Fault::DiskFull).or(recorded.fault).or(fault),
            earlier,
            turn_limit,
            user_usage: log.user_usage,
            setup,
            changes,
            folders,
            seals,
        })?;
        // Here, since a large workspace would hold up the thread that watches the agents.
        drop(dirs);
        Ok(())
    })
    .await
}
