//! `script` checks: what the user's program is given, and what its exit means.

use std::collections::BTreeMap;

use camino::Utf8Path;
use gatedrift_archive::trace::Survey;
use gatedrift_archive::{Change, Digest, File, Key, Repository, Tree};
use gatedrift_spec::Script;
use serde::{Deserialize, Serialize};

use super::doubt::settle;
use super::event::TimelineEvent;
use super::finding::{Finding, Grade};
use super::legacy;
use super::need::{EvidencePart, Need};
use crate::evidence::AttemptEvidence;
use crate::reason::{EditDoubt, OmissionCause, Reason};
use crate::text::{excerpt, tail};

const OUTPUT_LIMIT: usize = 8_000;

/// All that one run of a script needs.
pub struct ScriptJob {
    pub script: Script,
    pub scenario: String,
    /// The digest of each package folder that the workspace borrows, by its path.
    pub packages: BTreeMap<String, Digest>,
    /// What the setup and the agent removed, which may lie in those folders.
    pub removed: Vec<String>,
    /// The workspace as the agent left it, but for the links that it made.
    pub workspace: Tree,
    /// `None` if the trial kept none, or the agent removed it.
    pub repository: Option<Repository>,
    /// Each link's path and target.
    pub links: Vec<(String, String)>,
    /// `events.jsonl`, `tracker.json`, and the expected outputs in `expected/`.
    pub trial: Tree,
}

impl ScriptJob {
    /// The file in `trial` that lists what happened.
    pub const EVENTS: &str = "events.jsonl";
}

/// One run of a script, as the archive stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptRun {
    /// Its exit code, or else why it has none.
    exit: Result<i32, String>,
    /// The end of what it printed.
    output: String,
    /// Whether it read the trial's events. Formats 1 and 2 do not say.
    #[serde(default)]
    read_events: Option<bool>,
}

impl ScriptRun {
    /// An error completes the words "the script".
    pub fn new(exit: Result<i32, String>, printed: &str) -> Self {
        Self { exit, output: tail(printed, OUTPUT_LIMIT).into(), read_events: Some(false) }
    }

    pub fn having_read_events(self, read: bool) -> Self {
        Self { read_events: Some(read), ..self }
    }

    /// Why the run gave no verdict; `None` if it gave one.
    pub fn fault(&self) -> Option<Reason> {
        Some(self.finding()).filter(|finding| finding.grade == Grade::Unknown).map(|it| it.why)
    }

    fn finding(&self) -> Finding {
        let grade = match self.exit {
            Ok(0) => Grade::Passed,
            Ok(1) => Grade::Failed,
            _ => Grade::Unknown,
        };
        let last_line = self.output.lines().rfind(|line| !line.trim().is_empty());
        let last_line = last_line.map(|line| excerpt(line, 200));
        Finding::new(grade, Reason::ScriptEnded { exit: self.exit.clone(), last_line })
    }
}

/// Covers the raw evidence from which the script's files are made, so that a better reading of it
/// does not lose the verdict.
fn script_key(attempt: &AttemptEvidence, script: &Script) -> Digest {
    let (planned, evidence) = (attempt.planned, &attempt.evidence);
    let record = evidence.record.as_ref();
    // Without their times, so that trials that went alike share a verdict.
    let events = Vec::from_iter(
        evidence
            .trace
            .entries
            .iter()
            .map(|it| (it.at.turn, it.at.calls, it.at.stream_at, &it.event)),
    );
    Key::default()
        .with("script", &script.identity.fingerprint)
        .with("fixture", &planned.plan.fixture)
        .with("packages", &planned.plan.packages)
        .with("setup", &evidence.setup_digest())
        .with("changes", &record.map(|it| (&it.changes, &it.folders)))
        .with(
            "logs",
            &record.map(|it| (&it.seals.stream, &it.seals.calls, &it.seals.tracker, &it.turns)),
        )
        .with("trace", &(evidence.trace.method, events))
        .with(
            "surveys",
            &Vec::from_iter(
                evidence
                    .trace
                    .surveys
                    .iter()
                    .map(|it| Survey { commits: Vec::new(), ..it.clone() }),
            ),
        )
        .with("repository", &evidence.trace.repository)
        .with("stubs", &planned.plan.stubs)
        .with("expected", &planned.scenario.expected)
        .digest()
}

fn script_run(attempt: &AttemptEvidence, script: &Script) -> Option<ScriptRun> {
    let older = || attempt.archive.verdict(&legacy::keys::of_script(attempt, script)?);
    attempt.archive.verdict(&script_key(attempt, script)).or_else(older)
}

pub(super) fn finding(attempt: &AttemptEvidence, script: &Script) -> Finding {
    match script_run(attempt, script) {
        Some(run) => {
            let read_events =
                run.read_events.unwrap_or_else(|| legacy::keys::names_events(attempt, script));
            let needs = Vec::from_iter(read_events.then(|| Need::of(EvidencePart::Activity)));
            settle(run.finding().into(), &needs, &attempt.transcript.omissions)
        }
        None => Finding::unknown(match script_job(attempt, script) {
            Ok(_) => Reason::ScriptNotRun,
            Err(cause) => cause.into(),
        }),
    }
}

/// A run that had a fault is no verdict, so it is wanted again.
pub(super) fn wanted(attempt: &AttemptEvidence, script: &Script) -> Option<(Digest, ScriptJob)> {
    if script_run(attempt, script).is_some_and(|run| run.fault().is_none()) {
        return None;
    }
    Some((script_key(attempt, script), script_job(attempt, script).ok()?))
}

fn script_job(attempt: &AttemptEvidence, script: &Script) -> Result<ScriptJob, OmissionCause> {
    let end = attempt.workspace()?;
    // The script's verdict on part of a workspace would mean nothing.
    let workspace = end.tree()?;
    let link = |(path, change): (&String, &Change)| match change {
        Change::Link(target) => Some((path.clone(), target.clone())),
        _ => None,
    };
    let links = end.changes.iter().filter_map(link).collect();
    let unreadable = |why| OmissionCause::Edits(EditDoubt::UnreadableRepository(why));
    let repository = attempt.evidence.repository().transpose().map_err(unreadable)?;
    let mut trial = Tree::default();
    let line = |event| format!("{}\n", serde_json::json!(event));
    let events: String = TimelineEvent::all_of(&attempt.transcript).iter().map(line).collect();
    trial.insert(ScriptJob::EVENTS, File::plain(events));
    let tracker = serde_json::json!(attempt.evidence.tracker).to_string();
    trial.insert("tracker.json", File::plain(tracker));
    for (name, bytes) in &attempt.planned.scenario.expected {
        let name = Utf8Path::new(name).file_name().unwrap_or("output");
        trial.insert(&format!("expected/{name}"), File::plain(&bytes.0));
    }
    let by_setup =
        attempt.evidence.record.iter().flat_map(|it| &it.setup).flat_map(|it| &it.removed);
    let by_agent =
        end.changes.iter().filter(|(_, it)| **it == Change::Removed).map(|(path, _)| path);
    let removed = by_setup.chain(by_agent).cloned().collect();
    let (scenario, packages) =
        (attempt.planned.plan.id.clone(), attempt.planned.plan.packages.clone());
    Ok(ScriptJob {
        script: script.clone(),
        scenario,
        packages,
        removed,
        workspace,
        repository,
        links,
        trial,
    })
}
