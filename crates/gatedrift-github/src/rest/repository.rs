//! The repository itself, and its collaborators, labels and milestones.

use gatedrift_archive::Label;
use serde_json::json;

use super::{Refusal, Rest, Served, created, no_content, not_found, number, ok, shape};
use crate::label::LabelEdit;

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    match (method, path) {
        ("GET", []) => ok(shape::repository(rest.github)),
        ("GET", ["assignees"]) => {
            rest.list(rest.github.collaborators().map(|it| shape::user(it)).collect())
        }
        ("GET", ["collaborators"]) => rest.list(
            rest.github.collaborators().map(|it| shape::collaborator(rest.github, it)).collect(),
        ),
        ("GET", ["collaborators", login, part @ ..]) => collaborator(rest, login, part),
        ("GET", ["rulesets"] | ["rules", "branches", ..]) => ok(json!([])),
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
        _ => Err(Refusal::NotSimulated),
    }
}

fn collaborator(rest: &Rest, login: &str, part: &[&str]) -> Served {
    let known = rest.github.collaborators().find(|it| it.eq_ignore_ascii_case(login));
    let user = known.map(|login| shape::collaborator(rest.github, login));
    match (part, user) {
        ([], Some(_)) => no_content(),
        (["permission"], user) => {
            let role = user.as_ref().map_or(json!("none"), |user| user["role_name"].clone());
            ok(json!({ "permission": role, "role_name": role, "user": user }))
        }
        _ => Err(not_found()),
    }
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
