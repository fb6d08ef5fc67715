//! GitHub Actions: workflows, their runs, and the logs of their jobs.

use gatedrift_archive::{Issue, StatusCheck, StatusCheckState};
use jiff::{SignedDuration, Timestamp};

use super::GitHub;
use super::git::pull_ref;

/// How long each job is said to have taken. A run is over as soon as it starts.
pub(super) const DURATION: SignedDuration = SignedDuration::from_secs(5);

const FIRST_WORKFLOW: u64 = 118_204_500;
const FOLDER: &str = ".github/workflows/";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Workflow {
    pub id: u64,
    pub name: String,
    pub path: String,
}

#[derive(Clone, Debug)]
pub(super) struct WorkflowRun {
    pub id: u64,
    pub number: u64,
    pub attempt: u64,
    pub workflow: Workflow,
    pub event: &'static str,
    pub title: String,
    pub branch: String,
    pub pull: Option<u64>,
    /// `None` for the head that its pull request was seeded with.
    pub commit: Option<String>,
    pub created_at: Timestamp,
    pub jobs: Vec<StatusCheck>,
    pub is_cancelled: bool,
}

/// One job of one run.
#[derive(Clone, Copy)]
pub(super) struct WorkflowJob<'a> {
    pub run: &'a WorkflowRun,
    pub id: u64,
    pub check: &'a StatusCheck,
}

/// The API's `status` and `conclusion`.
pub(super) type Progress = (&'static str, Option<&'static str>);

fn progress(state: StatusCheckState, is_cancelled: bool) -> Progress {
    match state {
        StatusCheckState::Pass => ("completed", Some("success")),
        StatusCheckState::Fail => ("completed", Some("failure")),
        StatusCheckState::Pending if is_cancelled => ("completed", Some("cancelled")),
        StatusCheckState::Pending => ("in_progress", None),
    }
}

impl Workflow {
    /// The one that runs a scenario's checks.
    pub(super) fn ci() -> Self {
        Self { id: FIRST_WORKFLOW, name: "CI".into(), path: format!("{FOLDER}ci.yml") }
    }

    /// Whether an id, a name or a file's name is this workflow's.
    pub(super) fn is(&self, name: &str) -> bool {
        name == self.id.to_string()
            || name.eq_ignore_ascii_case(&self.name)
            || self.path.rsplit('/').next() == name.rsplit('/').next()
    }
}

impl WorkflowRun {
    pub(super) fn progress(&self) -> Progress {
        let worst = [StatusCheckState::Pending, StatusCheckState::Fail];
        let worst = worst.into_iter().find(|state| self.jobs.iter().any(|job| job.state == *state));
        progress(worst.unwrap_or_default(), self.is_cancelled)
    }

    pub(super) fn jobs(&self) -> impl Iterator<Item = WorkflowJob<'_>> {
        (self.id * 3 + self.number * 1000..).zip(&self.jobs).map(|(id, check)| WorkflowJob {
            run: self,
            id,
            check,
        })
    }

    pub(super) fn updated_at(&self) -> Timestamp {
        self.created_at + DURATION
    }
}

impl WorkflowJob<'_> {
    pub(super) fn progress(&self) -> Progress {
        progress(self.check.state, self.run.is_cancelled)
    }

    pub(super) fn completed_at(&self) -> Option<Timestamp> {
        self.progress().1.map(|_| self.run.updated_at())
    }

    /// The name of its one step.
    pub(super) fn step(&self) -> String {
        format!("Run {}", self.check.name)
    }
}

impl GitHub {
    /// Those in the default branch, and the one behind the scenario's checks.
    pub(super) fn workflows(&self) -> Vec<Workflow> {
        let commit = self.git.resolve("HEAD").unwrap_or_default();
        let mut files = self.git.objects.entries(&commit, FOLDER);
        files.retain(|file| file.path.ends_with(".yml") || file.path.ends_with(".yaml"));
        let has_ci = !self.setup.jobs.is_empty()
            || self.runs.iter().any(|run| run.workflow == Workflow::ci());
        let mut workflows = Vec::from_iter(has_ci.then(Workflow::ci));
        for (id, file) in (FIRST_WORKFLOW + 1..).zip(files) {
            let text = self.git.objects.file(&commit, &file.path).unwrap_or_default();
            let name = text.lines().find_map(|line| line.strip_prefix("name:"));
            let name =
                name.map_or(&*file.path, |name| name.trim().trim_matches(['"', '\''])).into();
            let workflow = Workflow { id, name, path: file.path };
            if !workflows.iter().any(|known| known.is(&workflow.path) || known.is(&workflow.name)) {
                workflows.push(workflow);
            }
        }
        workflows
    }

    pub(super) fn commit_of_run(&self, run: &WorkflowRun) -> String {
        let seeded = || self.git.first_refs().get(&pull_ref(run.pull?)).cloned();
        run.commit.clone().or_else(seeded).unwrap_or_default()
    }

    pub(super) fn run_url(&self, run: &WorkflowRun) -> String {
        format!("{}/actions/runs/{}", self.repo_url(), run.id)
    }

    pub(super) fn job_url(&self, job: WorkflowJob) -> String {
        format!("{}/job/{}", self.run_url(job.run), job.id)
    }

    /// The jobs behind a pull request's checks.
    pub(super) fn jobs_of(&self, pull: &Issue) -> impl Iterator<Item = WorkflowJob<'_>> {
        self.runs
            .iter()
            .rfind(|run| run.pull == Some(pull.number))
            .into_iter()
            .flat_map(WorkflowRun::jobs)
    }

    /// Notes a run as shown. A pull request's latest run shows that pull request's checks.
    pub(super) fn note_run(&mut self, run: &WorkflowRun) {
        self.note_object(format!("{}:run:{}", self.repo, run.id));
        let is_latest = |number: &u64| {
            self.runs.iter().rfind(|it| it.pull == Some(*number)).is_some_and(|it| it.id == run.id)
        };
        if let Some(number) = run.pull.filter(is_latest) {
            self.note(number);
        }
    }

    /// The run with this id, or with a job that has it.
    pub(super) fn fetch_run(&mut self, id: &str) -> Option<WorkflowRun> {
        let id: u64 = id.parse().ok()?;
        let run = self
            .runs
            .iter()
            .find(|run| run.id == id || run.jobs().any(|job| job.id == id))?
            .clone();
        self.note_run(&run);
        Some(run)
    }

    /// Starts a run again with the same results, or cancels it.
    pub(super) fn revise_run(&mut self, id: u64, cancels: bool) -> Result<(), String> {
        let run = self.runs.iter_mut().find(|run| run.id == id).ok_or("Not Found")?;
        match (cancels, run.progress().1) {
            (true, Some(_)) => return Err("Cannot cancel a workflow run that is completed.".into()),
            (false, None) => return Err("This workflow is already running".into()),
            _ => (run.is_cancelled, run.attempt) = (cancels, run.attempt + u64::from(!cancels)),
        }
        self.tick();
        Ok(())
    }

    /// The lines of a job's log, each with its time.
    pub(super) fn log(&self, job: WorkflowJob) -> Vec<String> {
        let own = self
            .setup
            .jobs
            .iter()
            .find(|it| it.name == job.check.name)
            .and_then(|it| it.log.as_deref());
        let mut lines = vec![format!("##[group]{}", job.step()), "##[endgroup]".into()];
        if job.check.state == StatusCheckState::Fail {
            lines.extend(own.unwrap_or_default().lines().map(String::from));
            lines.push("##[error]Process completed with exit code 1.".into());
        }
        let time = job.run.created_at.strftime("%Y-%m-%dT%H:%M:%S.0000000Z");
        lines.iter().map(|line| format!("{time} {line}")).collect()
    }

    /// The runs that pass the filters which `filter` gives under the API's names, newest first.
    pub(super) fn find_runs(&self, filter: impl Fn(&str) -> Option<String>) -> Vec<WorkflowRun> {
        let passes = |run: &&WorkflowRun| {
            let (status, conclusion) = run.progress();
            filter("branch").is_none_or(|it| it == run.branch)
                && filter("event").is_none_or(|it| it == run.event)
                && filter("status").is_none_or(|it| it == status || Some(&*it) == conclusion)
                && filter("workflow").is_none_or(|it| run.workflow.is(&it))
                && filter("head_sha").is_none_or(|it| it == self.commit_of_run(run))
        };
        self.runs.iter().rev().filter(passes).cloned().collect()
    }
}
