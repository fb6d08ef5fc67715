//! `script` checks: what the user's program is given, and what its exit means.

use camino::Utf8Path;
use gatedrift_archive::{Change, Digest, File, Tree};
use gatedrift_spec::Script;
use serde::{Deserialize, Serialize};

use super::Wanted;
use crate::attempt::Attempt;
use crate::text::{excerpt, tail};
use crate::{Finding, Grade, Moment};

const OUTPUT_LIMIT: usize = 8_000;

/// All that one run of a script needs.
pub struct ScriptJob {
    pub script: Script,
    /// The workspace as the agent left it, but for its links.
    pub workspace: Tree,
    /// Each link's path and target.
    pub links: Vec<(String, String)>,
    /// `events.jsonl`, `tracker.json`, and the expected outputs in `expected/`.
    pub trial: Tree,
}

/// One run of a script, as the archive stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptRun {
    /// Its exit code, or else why it has none.
    exit: Result<i32, String>,
    /// The end of what it printed.
    output: String,
}

impl ScriptRun {
    /// An error completes the words "the script".
    pub fn new(exit: Result<i32, String>, printed: &str) -> Self {
        Self { exit, output: tail(printed, OUTPUT_LIMIT).into() }
    }

    /// Why it is no verdict, if it is none.
    pub fn fault(&self) -> Option<String> {
        Some(self.finding()).filter(|finding| finding.grade == Grade::Unknown).map(|it| it.why)
    }

    fn finding(&self) -> Finding {
        let (grade, ending) = match &self.exit {
            Ok(0) => (Grade::Passed, "exited 0".into()),
            Ok(1) => (Grade::Failed, "exited 1".into()),
            Ok(code) => (Grade::Unknown, format!("exited {code}, which is neither 0 nor 1")),
            Err(why) => (Grade::Unknown, why.clone()),
        };
        let last = self.output.lines().rfind(|line| !line.trim().is_empty());
        let last = last.map(|line| format!(": {}", excerpt(line, 200))).unwrap_or_default();
        Finding::new(grade, format!("the script {ending}{last}"))
    }
}

impl Attempt<'_> {
    fn script_key(&self, script: &Script) -> Digest {
        let record = self.evidence.record.as_ref().map(|it| (&it.seals, &it.turns, &it.changes));
        let given = (&self.stage.plan.fixture, &self.stage.scenario.expected);
        Digest::of(&("script", &script.fingerprint, record, given))
    }

    fn script_run(&self, script: &Script) -> Option<ScriptRun> {
        self.assessor.archive.verdict(&self.script_key(script))
    }

    pub(crate) fn script_finding(&self, script: &Script) -> Finding {
        match self.script_run(script) {
            Some(run) => run.finding(),
            None => Finding::unknown(match self.script_job(script) {
                Ok(_) => "the script has not run yet; run `gatedrift judge`".into(),
                Err(why) => why,
            }),
        }
    }

    /// A run that had a fault is no verdict, so it is wanted again.
    pub(super) fn wanted_script(&self, script: &Script) -> Option<Wanted> {
        if self.script_run(script).is_some_and(|run| run.fault().is_none()) {
            return None;
        }
        Some(Wanted::Script { key: self.script_key(script), job: self.script_job(script).ok()? })
    }

    fn script_job(&self, script: &Script) -> Result<ScriptJob, String> {
        let end = self.workspace()?;
        let (mut workspace, mut links) = (end.fixture.clone(), Vec::new());
        for (path, change) in end.changes {
            workspace.remove(path);
            match (change, end.file(path)) {
                (Change::Removed, _) => {}
                (Change::Link(target), _) => links.push((path.clone(), target.clone())),
                (_, Some(file)) => workspace.insert(path, file),
                // The script's verdict on part of a workspace would mean nothing.
                (_, None) => {
                    return Err(format!("the archive does not hold the content of {path}"));
                }
            }
        }
        let mut trial = Tree::default();
        let event = |step| format!("{}\n", serde_json::json!(Moment::from(step)));
        let events: String = self.transcript.steps.iter().map(event).collect();
        trial.insert("events.jsonl", File::plain(events));
        let tracker = serde_json::json!(self.evidence.tracker).to_string();
        trial.insert("tracker.json", File::plain(tracker));
        for (name, bytes) in &self.stage.scenario.expected {
            let name = Utf8Path::new(name).file_name().unwrap_or("output");
            trial.insert(&format!("expected/{name}"), File::plain(&bytes.0));
        }
        Ok(ScriptJob { script: script.clone(), workspace, links, trial })
    }
}
