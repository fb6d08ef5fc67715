//! Workflows, runs, jobs and check runs.

use serde_json::{Value, json};

use super::{api_url, extended, links, repository, user};
use crate::GitHub;
use crate::actions::{Workflow, WorkflowJob, WorkflowRun};
use crate::node::REPOSITORY_ID;
use crate::start::START;

pub(crate) fn workflow(github: &GitHub, Workflow { id, name, path }: &Workflow) -> Value {
    let page = github.repo_url();
    json!({
        "id": id, "node_id": format!("W_kwDOLq7Rvs{id:X}"), "name": name, "path": path,
        "state": "active", "created_at": START, "updated_at": START,
        "url": api_url(github, &format!("/actions/workflows/{id}")),
        "html_url": format!("{page}/blob/{}/{path}", github.default_branch),
        "badge_url": format!("{page}/workflows/{name}/badge.svg"),
    })
}

fn pulls(github: &GitHub, run: &WorkflowRun) -> Value {
    let minimal = |number| {
        let issue = github.issue(number)?;
        let pull = issue.pull.as_ref()?;
        let repo =
            json!({ "id": REPOSITORY_ID, "url": api_url(github, ""), "name": github.name() });
        Some(json!({
            "url": api_url(github, &format!("/pulls/{number}")), "id": number, "number": number,
            "head": { "ref": pull.head, "sha": github.head_of(issue), "repo": repo },
            "base": { "ref": pull.base, "sha": github.base_of(issue), "repo": repo },
        }))
    };
    run.pull.and_then(minimal).into_iter().collect()
}

pub(crate) fn run(github: &GitHub, run: &WorkflowRun) -> Value {
    let (id, head, (status, conclusion)) = (run.id, github.commit_of_run(run), run.progress());
    let url = api_url(github, &format!("/actions/runs/{id}"));
    let commit = github.git.objects.commit(&head).map(|commit| json!({
        "id": commit.id, "tree_id": commit.tree, "message": commit.message, "timestamp": commit.committer.date,
        "author": { "name": commit.author.name, "email": commit.author.email },
        "committer": { "name": commit.committer.name, "email": commit.committer.email },
    }));
    let own = json!({
        "id": id, "name": run.workflow.name, "node_id": format!("WFR_kwLOLq7Rvs{id:X}"),
        "head_branch": run.branch, "head_sha": head, "path": run.workflow.path,
        "display_title": run.title, "run_number": run.number, "event": run.event, "status": status,
        "conclusion": conclusion, "workflow_id": run.workflow.id, "check_suite_id": id, "url": url,
        "html_url": github.run_url(run), "pull_requests": pulls(github, run),
        "created_at": run.created_at, "updated_at": run.updated_at(), "actor": user(&github.user),
        "run_attempt": run.attempt, "run_started_at": run.created_at,
    });
    let related = json!({
        "check_suite_url": api_url(github, &format!("/check-suites/{id}")),
        "workflow_url": api_url(github, &format!("/actions/workflows/{}", run.workflow.id)),
        "head_commit": commit, "repository": repository(github), "head_repository": repository(github),
    });
    extended(extended(own, links(&url, "jobs logs artifacts cancel rerun")), related)
}

/// What a job and its check run have in common.
fn common(github: &GitHub, job: WorkflowJob) -> Value {
    let (status, conclusion) = job.progress();
    json!({
        "id": job.id, "name": job.check.name, "node_id": format!("CR_kwDOLq7Rvs{:X}", job.id),
        "head_sha": github.commit_of_run(job.run), "html_url": github.job_url(job), "status": status,
        "conclusion": conclusion, "started_at": job.run.created_at, "completed_at": job.completed_at(),
    })
}

pub(crate) fn job(github: &GitHub, job: WorkflowJob) -> Value {
    let (run, (status, conclusion)) = (job.run, job.progress());
    let step = json!({
        "name": job.step(), "status": status, "conclusion": conclusion, "number": 1,
        "started_at": run.created_at, "completed_at": job.completed_at(),
    });
    let more = json!({
        "run_id": run.id, "workflow_name": run.workflow.name, "head_branch": run.branch,
        "run_url": api_url(github, &format!("/actions/runs/{}", run.id)), "run_attempt": run.attempt,
        "url": api_url(github, &format!("/actions/jobs/{}", job.id)), "created_at": run.created_at,
        "steps": [step], "check_run_url": api_url(github, &format!("/check-runs/{}", job.id)),
        "labels": ["ubuntu-latest"], "runner_id": 4, "runner_name": "GitHub Actions 4",
        "runner_group_id": 0, "runner_group_name": "GitHub Actions",
    });
    extended(common(github, job), more)
}

pub(crate) fn check_run(github: &GitHub, job: WorkflowJob) -> Value {
    let url = api_url(github, &format!("/check-runs/{}", job.id));
    let output = json!({
        "title": null, "summary": null, "text": null, "annotations_count": 0,
        "annotations_url": format!("{url}/annotations"),
    });
    let more = json!({
        "url": url, "details_url": github.job_url(job), "external_id": null, "output": output,
        "check_suite": { "id": job.run.id }, "app": null, "pull_requests": pulls(github, job.run),
    });
    extended(common(github, job), more)
}
