//! The repository itself, its labels and its milestones.

use gatedrift_archive::{Label, Pull};
use serde_json::json;

use super::{Refusal, Rest, Served, created, no_content, not_found, number, ok, shape};
use crate::services::github::label::LabelEdit;
use crate::services::github::node::digest;

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    match (method, path) {
        ("GET", []) => ok(shape::repository(rest.github)),
        ("GET", ["assignees" | "collaborators"]) => ok(json!([shape::user(&rest.github.user)])),
        ("GET", ["commits", commit @ .., "check-runs"]) => check_runs(rest, &commit.join("/")),
        ("GET", ["labels"]) => {
            let all = rest.github.search_labels("");
            let page = rest.page(all);
            rest.github.note_labels(&page);
            ok(page.iter().map(|label| shape::label(rest.github, label)).collect())
        }
        ("POST", ["labels"]) => {
            let label = save_label(rest, None, Some(rest.params.required("name")?))?;
            created(shape::label(rest.github, &label))
        }
        (_, ["labels", name]) => label(rest, method, name),
        ("GET", ["milestones"]) => {
            let page = rest.page(rest.github.milestones.clone());
            page.iter().for_each(|milestone| rest.github.note_milestone(milestone.number));
            ok(page.iter().map(|milestone| shape::milestone(rest.github, milestone)).collect())
        }
        ("GET", ["milestones", named]) => {
            rest.github.note_milestone(number(named)?);
            let milestone = rest.github.milestone_numbered(number(named)?).ok_or_else(not_found)?;
            ok(shape::milestone(rest.github, milestone))
        }
        ("POST", ["milestones"]) => {
            let (title, about) = (rest.params.required("title")?, rest.params.text("description")?);
            let milestone = rest.github.create_milestone(&title, &about.unwrap_or_default())?;
            created(shape::milestone(rest.github, &milestone))
        }
        _ => Err(Refusal::Unplayed),
    }
}

/// `commit` is a pull request's branch, or the hash that stands for its head.
fn check_runs(rest: &mut Rest, commit: &str) -> Served {
    let is_head = |pull: &&Pull| pull.head == commit || digest(&pull.head) == commit;
    let mut issues = rest.github.issues.iter().rev();
    let found = issues.find_map(|issue| Some((issue.number, issue.pull.as_ref().filter(is_head)?)));
    let (number, pull) = found.ok_or(Refusal::Unplayed)?;
    let runs: Vec<_> = pull.checks.iter().map(shape::check_run).collect();
    rest.github.note(number);
    ok(json!({ "total_count": runs.len(), "check_runs": runs }))
}

fn label(rest: &mut Rest, method: &str, name: &str) -> Served {
    let mut label = rest.github.fetch_label(name).ok_or_else(not_found)?;
    match method {
        "GET" => {}
        "PATCH" | "POST" => label = save_label(rest, Some(&label), rest.params.text("new_name")?)?,
        "DELETE" => {
            rest.github.delete_label(&label);
            return no_content();
        }
        _ => return Err(not_found()),
    }
    ok(shape::label(rest.github, &label))
}

fn save_label(rest: &mut Rest, old: Option<&Label>, name: Option<String>) -> Served<Label> {
    let (color, about) = (rest.params.text("color")?, rest.params.text("description")?);
    let (name, color, description) = (name.as_deref(), color.as_deref(), about.as_deref());
    Ok(rest.github.save_label(old, LabelEdit { name, color, description })?)
}
