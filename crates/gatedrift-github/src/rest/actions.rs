//! `/actions` and `/check-runs`.

use gatedrift_calls::http::HttpResponse;
use serde_json::{Value, json};

use super::{Refusal, Rest, Served, created, no_content, not_found, ok, shape};
use crate::GitHub;
use crate::actions::WorkflowJob;

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    match (method, path) {
        ("GET", ["actions", "runs"]) => runs(rest, None),
        ("GET", ["actions", "workflows"]) => {
            let all = rest.github.workflows();
            rest.counted(
                "workflows",
                all.iter().map(|it| shape::workflow(rest.github, it)).collect(),
            )
        }
        (_, ["actions", "workflows", name, part @ ..]) => workflow(rest, method, name, part),
        (_, ["actions", "runs", id, part @ ..]) => run(rest, method, id, part),
        (_, ["actions", "jobs", id, part @ ..]) => job(rest, method, id, part, shape::job),
        (_, ["check-runs", id, part @ ..]) => job(rest, method, id, part, shape::check_run),
        ("POST", ["actions", "runs"]) => Err(not_found()),
        _ => Err(Refusal::NotSimulated),
    }
}

fn runs(rest: &mut Rest, workflow: Option<&str>) -> Served {
    let filter = |name: &str| match name {
        "workflow" => workflow.map(String::from),
        _ => rest.params.text(name).ok().flatten(),
    };
    let all = rest.github.find_runs(filter);
    let (total, page) = (all.len(), rest.page(all));
    page.iter().for_each(|run| rest.github.note_run(run));
    let runs: Value = page.iter().map(|run| shape::run(rest.github, run)).collect();
    ok(json!({ "total_count": total, "workflow_runs": runs }))
}

fn workflow(rest: &mut Rest, method: &str, name: &str, part: &[&str]) -> Served {
    // A scenario's fixture need not hold the workflows that its skill names.
    let workflow =
        rest.github.workflows().into_iter().find(|it| it.is(name)).ok_or(Refusal::NotSimulated)?;
    match (method, part) {
        ("GET", []) => ok(shape::workflow(rest.github, &workflow)),
        ("GET", ["runs"]) => runs(rest, Some(name)),
        ("POST", ["dispatches"]) => {
            let run = rest.github.dispatch(workflow, &rest.params.required("ref")?);
            let run = run.map_err(|why| Refusal::Status(422, why))?;
            if !rest.params.is_true("return_run_details") {
                return no_content();
            }
            let url = shape::api_url(rest.github, &format!("/actions/runs/{}", run.id));
            ok(
                json!({ "workflow_run_id": run.id, "run_url": url, "html_url": rest.github.run_url(&run) }),
            )
        }
        _ => Err(Refusal::NotSimulated),
    }
}

fn run(rest: &mut Rest, method: &str, id: &str, part: &[&str]) -> Served {
    let run =
        rest.github.fetch_run(id).filter(|run| run.id.to_string() == id).ok_or_else(not_found)?;
    match (method, part) {
        ("GET", [] | ["attempts", _]) => ok(shape::run(rest.github, &run)),
        ("GET", ["jobs"] | ["attempts", _, "jobs"]) => {
            rest.counted("jobs", run.jobs().map(|job| shape::job(rest.github, job)).collect())
        }
        ("GET", ["artifacts"]) => rest.counted("artifacts", Vec::new()),
        ("POST", ["rerun" | "rerun-failed-jobs"]) => rerun(rest, run.id),
        ("POST", ["cancel" | "force-cancel"]) => {
            rest.github.revise_run(run.id, true).map_err(|why| Refusal::Status(409, why))?;
            Ok(HttpResponse::json(202, &json!({})))
        }
        _ => Err(Refusal::NotSimulated),
    }
}

fn rerun(rest: &mut Rest, run: u64) -> Served {
    rest.github.revise_run(run, false).map_err(|why| Refusal::Status(403, why))?;
    created(json!({}))
}

fn job(
    rest: &mut Rest,
    method: &str,
    id: &str,
    part: &[&str],
    shape: fn(&GitHub, WorkflowJob) -> Value,
) -> Served {
    let run = rest.github.fetch_run(id).ok_or_else(not_found)?;
    let job = run.jobs().find(|job| job.id.to_string() == id).ok_or_else(not_found)?;
    match (method, part) {
        ("GET", []) => ok(shape(rest.github, job)),
        ("GET", ["annotations"]) => ok(json!([])),
        ("GET", ["logs"]) => Ok(HttpResponse::text(rest.github.log(job).join("\n") + "\n")),
        ("POST", ["rerun"]) => rerun(rest, run.id),
        _ => Err(Refusal::NotSimulated),
    }
}
