//! `gh run`.

use gatedrift_calls::filter::age;
use serde_json::{Value, json};

use super::{Gh, GhFailure, GhResult, fail, misuse};
use crate::actions::{DURATION, Progress, WorkflowJob, WorkflowRun};
use crate::export::go_time;

pub(super) fn list(gh: &mut Gh) -> GhResult {
    gh.no_arguments()?;
    let limit = if gh.has("limit") { gh.limit()? } else { 20 };
    gh.check_repo()?;
    if let Some(name) = gh.value("workflow") {
        gh.workflow(name);
    }
    let mut runs =
        gh.github.find_runs(|name| gh.value(&name.replace("head_sha", "commit")).map(Into::into));
    runs.truncate(limit);
    runs.iter().for_each(|run| gh.github.note_run(run));
    if gh.has("json") {
        return gh.print_json(&runs.iter().map(|run| gh.select_from(&export(gh, run))).collect());
    }
    for run in &runs {
        let (status, conclusion) = run.progress();
        let [id, elapsed, time] =
            [run.id.to_string(), format!("{DURATION:#}"), run.created_at.to_string()];
        let (title, name) = (&run.title, &run.workflow.name);
        gh.print_row(&[
            status,
            conclusion.unwrap_or_default(),
            title,
            name,
            &run.branch,
            run.event,
            &id,
            &elapsed,
            &time,
        ]);
    }
    Ok(())
}

fn export(gh: &Gh, run: &WorkflowRun) -> Value {
    let job = |job: WorkflowJob| {
        let (status, conclusion) = job.progress();
        let (conclusion, ended) = (conclusion.unwrap_or_default(), go_time(job.completed_at()));
        let step = json!({
            "completedAt": ended, "conclusion": conclusion, "name": job.step(), "number": 1,
            "startedAt": run.created_at, "status": status,
        });
        json!({
            "completedAt": ended, "conclusion": conclusion, "databaseId": job.id, "name": job.check.name,
            "startedAt": run.created_at, "status": status, "steps": [step], "url": gh.github.job_url(job),
        })
    };
    let (status, conclusion) = run.progress();
    json!({
        "attempt": run.attempt, "conclusion": conclusion.unwrap_or_default(), "createdAt": run.created_at,
        "databaseId": run.id, "displayTitle": run.title, "event": run.event, "headBranch": run.branch,
        "headSha": gh.github.commit_of_run(run), "jobs": run.jobs().map(job).collect::<Value>(),
        "name": run.workflow.name, "number": run.number, "startedAt": run.created_at, "status": status,
        "updatedAt": run.updated_at(), "url": gh.github.run_url(run),
        "workflowDatabaseId": run.workflow.id, "workflowName": run.workflow.name,
    })
}

/// The run that the argument or `--job` names.
fn find(gh: &mut Gh, missing: &str) -> GhResult<WorkflowRun> {
    let Some(id) = gh.value("job").or(gh.optional_argument()?) else { return misuse(missing) };
    gh.check_repo()?;
    let (kind, query) =
        if gh.has("job") { ("job", "") } else { ("run", "?exclude_pull_requests=true") };
    let url =
        format!("https://api.github.com/repos/{}/actions/{kind}s/{id}{query}", gh.github.repo);
    let run = gh.github.fetch_run(id).filter(|run| (run.id.to_string() == id) != gh.has("job"));
    Ok(run.ok_or(format!("failed to get {kind}: HTTP 404: Not Found ({url})"))?)
}

pub(super) fn view(gh: &mut Gh) -> GhResult {
    let run = find(gh, "run or job ID required when not running interactively")?;
    let jobs = Vec::from_iter(
        run.jobs().filter(|job| gh.value("job").is_none_or(|id| id == job.id.to_string())),
    );
    if gh.has("json") {
        gh.print_json(&gh.select_from(&export(gh, &run)))?;
    } else if gh.count(&["log", "log-failed"]) == 0 {
        describe(gh, &run, &jobs);
    } else if run.progress().1.is_none() {
        return fail(format!(
            "run {} is still in progress; logs will be available when it is complete",
            run.id
        ));
    } else {
        let wants_all = gh.has("log");
        for job in jobs.into_iter().filter(|job| wants_all || has_failed(job.progress())) {
            gh.github
                .log(job)
                .iter()
                .for_each(|line| gh.print_row(&[&job.check.name, &job.step(), line]));
        }
    }
    exit_status(gh, &run)
}

fn has_failed((_, conclusion): Progress) -> bool {
    conclusion == Some("failure")
}

fn exit_status(gh: &Gh, run: &WorkflowRun) -> GhResult {
    if gh.has("exit-status") && has_failed(run.progress()) {
        Err(GhFailure::Finding(1))
    } else {
        Ok(())
    }
}

fn symbol((_, conclusion): Progress) -> &'static str {
    conclusion.map_or("*", |conclusion| if conclusion == "success" { "✓" } else { "X" })
}

fn describe(gh: &mut Gh, run: &WorkflowRun, jobs: &[WorkflowJob]) {
    let pull = run.pull.map(|number| format!(" {}#{number}", gh.github.repo)).unwrap_or_default();
    let attempt =
        if run.attempt > 1 { format!(" (Attempt #{})", run.attempt) } else { String::new() };
    let (mark, name) = (symbol(run.progress()), &run.workflow.name);
    gh.say(format!("\n{mark} {} {name}{pull} · {}{attempt}", run.branch, run.id));
    let ago = age(run.created_at, gh.github.now)
        .map_or("less than a minute ago".into(), |age| format!("about {age} ago"));
    gh.say(format!("Triggered via {} {ago}\n", run.event));
    if !gh.has("job") {
        gh.say("JOBS");
    }
    for job in jobs {
        let elapsed = job.completed_at().map(|_| format!(" in {DURATION:#}")).unwrap_or_default();
        gh.say(format!("{} {}{elapsed} (ID {})", symbol(job.progress()), job.check.name, job.id));
        if has_failed(job.progress()) || gh.count(&["verbose", "job"]) > 0 {
            gh.say(format!("  {} {}", symbol(job.progress()), job.step()));
        }
    }
    gh.say(match jobs {
        [job] if gh.has("job") && has_failed(job.progress()) => {
            format!(
                "\nTo see the logs for the failed steps, try: gh run view --log-failed --job={}",
                job.id
            )
        }
        [job] if gh.has("job") => {
            format!("\nTo see the full job log, try: gh run view --log --job={}", job.id)
        }
        _ if has_failed(run.progress()) => {
            format!("\nTo see what failed, try: gh run view {} --log-failed", run.id)
        }
        [job] => format!("\nFor more information about the job, try: gh run view --job={}", job.id),
        _ => "\nFor more information about a job, try: gh run view --job=<job-id>".into(),
    });
    gh.say(format!("View this run on GitHub: {}", gh.github.run_url(run)));
}

pub(super) fn watch(gh: &mut Gh) -> GhResult {
    let run = find(gh, "run ID required when not running interactively")?;
    match run.progress().1 {
        Some(conclusion) => {
            gh.say(format!(
                "Run {} ({}) has already completed with '{conclusion}'",
                run.workflow.name, run.id
            ));
        }
        // The real gh would wait for ever on a job that the scenario leaves pending.
        None => {
            gh.github.note_gap();
            describe(gh, &run, &Vec::from_iter(run.jobs()));
        }
    }
    exit_status(gh, &run)
}

pub(super) fn rerun(gh: &mut Gh) -> GhResult {
    let run = find(gh, "`<run-id>` or `--job` required when not running interactively")?;
    Ok(gh
        .github
        .revise_run(run.id, false)
        .map_err(|why| format!("run {} cannot be rerun; {why}", run.id))?)
}

pub(super) fn cancel(gh: &mut Gh) -> GhResult {
    let run = find(gh, "run ID required when not running interactively")?;
    gh.github.revise_run(run.id, true).map_err(|why| why.trim_end_matches('.').to_owned())?;
    gh.say(format!("✓ Request to cancel workflow {} submitted.", run.id));
    Ok(())
}
