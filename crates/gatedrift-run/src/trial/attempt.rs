//! One attempt at a trial: stage it, hold the conversation, and archive all that happened.

use std::sync::Arc;

use gatedrift_archive::{Attempt, AttemptWriter, Change, FORMAT, Fault, Seals};
use gatedrift_sandbox::{Recording, blocking};
use gatedrift_spec::Rule;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::Instant;

pub(crate) use super::assignment::Assignment;
use super::conversation::{Conversation, ConversationEnd};
use super::full_disk;
use super::prelude::Player;
use super::session::Session;
use super::start::{self, Start, in_workspace};
use crate::Error;

pub(crate) async fn run(job: Arc<Assignment>) -> Result<(), Error> {
    let Start { mut dirs, files, mut setup, services } = Start::stage(&job).await?;
    let services = services.map(Mutex::new);
    let player = Player { stage: job.stage(), dirs: &dirs, services: services.as_ref() };
    let prelude = match &job.prelude {
        Some(played) => played.install(player).await?.map(Some),
        None => Ok(None),
    };
    let summary = job.prelude.as_ref().filter(|_| prelude.is_ok()).map(|played| played.summary);
    let writer = AttemptWriter::create(job.dir.clone(), job.redactor.clone())?;
    let (stream, stderr, calls) = writer.captures();
    let machine = &job.machine;
    let mut recording = Recording::start(machine, &dirs, job.recording_plan(), &writer, calls)?;
    match services {
        Some(services) => recording.continue_from(&services.into_inner()),
        None => recording.share_repository(&job.machine, job.world.repository()),
    }
    let (started, clock) = (Timestamp::now(), Instant::now());
    let health = machine.monitor.health();
    let timeout = job.world.scenario.timeout;
    let mut session = Session::new(job.stage(), &dirs, &mut recording, (stream, stderr), timeout);
    session.metering = job.metering.as_ref();
    session.staged.is_compacted = summary.is_some_and(|it| it.compacted);
    let (user_usage, has_user_left) = Default::default();
    let mut talk = Conversation { job: &job, session, baseline: files, user_usage, has_user_left };
    let end = match prelude {
        Ok(prelude) => {
            talk.session.staged.prelude = prelude;
            talk.hold().await?
        }
        // The first turn then records the interruption, which costs the trial no retry.
        Err(_) if machine.stop.soon.is_cancelled() => talk.hold().await?,
        Err(why) => ConversationEnd::Fault(Fault::Launch(format!("in its prelude, {why}"))),
    };
    let Conversation { session, baseline, user_usage, .. } = talk;
    let mut log = session.close().await?;
    let health = [health, machine.monitor.health()];
    let elapsed = clock.elapsed().saturating_sub(health[1].paused_for - health[0].paused_for);
    let elapsed_ms = elapsed.as_millis() as u64;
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
        if job.world.scenario.turns.iter().any(|turn| turn.setup.is_some()) {
            let earlier = setup.into_iter().flat_map(|it| it.removed);
            let gone = earlier.filter(|path| baseline.get(path).is_none());
            let gone = Vec::from_iter(gone.map(|path| dirs.workspace.join(path)));
            setup = start::keep(&job, &dirs, &baseline, &gone)?;
        }
        let (mut changes, folders) = writer.changes(&baseline, &dirs.workspace)?;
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
            user_usage,
            setup,
            prelude: summary,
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
