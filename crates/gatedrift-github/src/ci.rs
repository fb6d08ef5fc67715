//! What starts a workflow run, and how its jobs come out.

use gatedrift_archive::{Issue, StatusCheck, StatusCheckState};
use gatedrift_calls::Found;

use super::GitHub;
use super::actions::{Workflow, WorkflowRun};

const FIRST_RUN: u64 = 21_604_118_000;

impl GitHub {
    /// Gives a seeded pull request the run that its checks came from.
    pub(super) fn seed_run(&mut self, issue: &Issue) {
        let Some(pull) = &issue.pull else { return };
        let run = self.new_run("pull_request", &pull.head, None, pull.checks.clone());
        self.add_run(WorkflowRun { title: issue.title.clone(), pull: Some(issue.number), ..run });
    }

    /// Runs a pull request's checks on a new head. A check with no condition keeps its result.
    pub(super) fn run_on_pull(&mut self, issue: &mut Issue, commit: &str) {
        let Some(pull) = &mut issue.pull else { return };
        pull.checks = self.results(commit, pull.checks.clone());
        let run = self.new_run("pull_request", &pull.head, Some(commit), pull.checks.clone());
        self.add_run(WorkflowRun { title: issue.title.clone(), pull: Some(issue.number), ..run });
    }

    pub(super) fn run_on_push(&mut self, branch: &str, commit: &str) {
        if !self.setup.jobs.is_empty() {
            self.add_run(self.new_run(
                "push",
                branch,
                Some(commit),
                self.results(commit, Vec::new()),
            ));
        }
    }

    /// Starts a workflow by hand. Only the scenario's own jobs can fail.
    pub(super) fn dispatch(
        &mut self,
        workflow: Workflow,
        branch: &str,
    ) -> Result<WorkflowRun, String> {
        let commit = self.git.resolve(branch).ok_or(format!("No ref found for: {branch}"))?;
        self.tick();
        let mut jobs =
            if workflow == Workflow::ci() { self.results(&commit, Vec::new()) } else { Vec::new() };
        if jobs.is_empty() {
            jobs.push(StatusCheck {
                name: workflow.name.to_lowercase(),
                state: StatusCheckState::Pass,
            });
        }
        let run = self.new_run("workflow_dispatch", branch, Some(&commit), jobs);
        let run = WorkflowRun { title: workflow.name.clone(), workflow, ..run };
        self.add_run(run.clone());
        self.note_run(&run);
        Ok(run)
    }

    fn results(&self, commit: &str, mut checks: Vec<StatusCheck>) -> Vec<StatusCheck> {
        for job in &self.setup.jobs {
            let state = job.passes_when.as_ref().map(|condition| {
                let text = self.git.objects.file(commit, &condition.path);
                let is_found = |text: &String| {
                    condition
                        .matches
                        .as_ref()
                        .is_none_or(|it| matches!(it.find(text), Found::At(_)))
                };
                if text.as_ref().is_some_and(is_found) {
                    StatusCheckState::Pass
                } else {
                    StatusCheckState::Fail
                }
            });
            match checks.iter_mut().find(|check| check.name == job.name) {
                Some(check) => check.state = state.unwrap_or(check.state),
                None => checks
                    .push(StatusCheck { name: job.name.clone(), state: state.unwrap_or_default() }),
            }
        }
        checks
    }

    fn new_run(
        &self,
        event: &'static str,
        branch: &str,
        commit: Option<&str>,
        jobs: Vec<StatusCheck>,
    ) -> WorkflowRun {
        let number = self.runs.len() as u64 + 1;
        let pushed = commit.filter(|_| event == "push").and_then(|id| self.git.objects.commit(id));
        WorkflowRun {
            id: FIRST_RUN + number * 317,
            number,
            attempt: 1,
            workflow: Workflow::ci(),
            event,
            title: pushed.map(|commit| commit.subject().into()).unwrap_or_default(),
            branch: branch.into(),
            pull: None,
            commit: commit.map(Into::into),
            created_at: self.now,
            jobs,
            is_cancelled: false,
        }
    }

    fn add_run(&mut self, run: WorkflowRun) {
        self.runs.extend((!run.jobs.is_empty()).then_some(run));
    }
}
