//! `gh project`: boards with one field, Status.

use gatedrift_archive::{Project, ProjectItem};
use serde_json::{Value, json};

use super::{Gh, GhResult, fail, graphql, misuse};
use crate::node::{Node, NodeKind};
use crate::project::{STATUSES, card, status_with_id};
use crate::{GitHub, missing};

pub(super) fn list(gh: &mut Gh) -> GhResult {
    check_owner(gh, gh.value("owner").unwrap_or("@me"))?;
    let projects = gh.github.projects.iter().map(|project| gh.github.export_project(project));
    print_all(gh, "projects", projects.collect(), |project| {
        let (number, id) = (&project["number"], text(&project["id"]));
        format!("{number}\t{}\topen\t{id}", text(&project["title"]))
    })
}

pub(super) fn view(gh: &mut Gh) -> GhResult {
    let project = project(gh)?;
    let json = gh.github.export_project(&project);
    if gh.has("format") {
        return print_sorted(gh, json);
    }
    let (title, url, count) = (&project.title, text(&json["url"]), project.items.len());
    gh.say(format!("# Title\n{title}\n## URL\n{url}\n## Item count\n{count}"));
    Ok(())
}

pub(super) fn field_list(gh: &mut Gh) -> GhResult {
    let field = GitHub::export_status_field(project(gh)?.number);
    print_all(gh, "fields", vec![field], |field| {
        ["name", "type", "id"].map(|key| text(&field[key])).join("\t")
    })
}

pub(super) fn item_list(gh: &mut Gh) -> GhResult {
    let project = project(gh)?;
    if gh.count(&["query", "field", "field-id"]) > 0 {
        gh.github.note_gap();
    }
    project.items.iter().take(gh.limit()?).for_each(|item| gh.github.note_item(item));
    let items = project.items.iter().map(|item| {
        let content = content(gh.github, item);
        let mut json =
            json!({ "id": Node(NodeKind::Item, item.id).id(), "title": content["title"] });
        json["content"] = content;
        item.status.iter().for_each(|status| json["status"] = json!(status));
        json
    });
    print_all(gh, "items", items.collect(), |item| {
        let cells =
            ["type", "title", "number", "repository"].map(|key| text(&item["content"][key]));
        format!("{}\t{}", cells.join("\t"), text(&item["id"]))
    })
}

pub(super) fn item_add(gh: &mut Gh) -> GhResult {
    let url = required(gh, "url")?;
    let project = project(gh)?.number;
    let Ok(number) = gh.existing_number(url) else {
        return fail("resource not found, please check the URL");
    };
    let item = gh.github.add_item(project, card(number));
    print_item(gh, &item)
}

pub(super) fn item_create(gh: &mut Gh) -> GhResult {
    let (title, body) =
        (required(gh, "title")?.into(), gh.value("body").unwrap_or_default().into());
    let project = project(gh)?.number;
    let item = gh.github.add_item(project, ProjectItem { title, body, ..ProjectItem::default() });
    print_item(gh, &item)
}

pub(super) fn item_edit(gh: &mut Gh) -> GhResult {
    let (project, mut item) = item(gh)?;
    let before = item.clone();
    item.title = gh.value("title").map_or(item.title, Into::into);
    item.body = gh.value("body").map_or(item.body, Into::into);
    if let Some(option) = gh.value("single-select-option-id") {
        item.status =
            Some(status_with_id(option).map_err(graphql("updateProjectV2ItemFieldValue"))?);
    } else if let Some(value) = gh.value("value") {
        let status = STATUSES.into_iter().find(|status| status.eq_ignore_ascii_case(value));
        item.status = Some(status.ok_or(format!("option {value:?} not found"))?.into());
    } else if gh.has("clear") {
        item.status = None;
    } else if gh.count(&["text", "number", "date", "iteration-id"]) > 0 {
        gh.github.note_gap();
    } else if item == before {
        return fail("error: no changes to make");
    }
    gh.github.save_item(project, item.clone());
    print_item(gh, &item)
}

pub(super) fn item_delete(gh: &mut Gh) -> GhResult {
    project(gh)?;
    let id = item(gh)?.1.id;
    gh.github.delete_item(id);
    Ok(())
}

fn required<'a>(gh: &Gh<'a>, flag: &str) -> GhResult<&'a str> {
    gh.value(flag).map_or_else(|| fail(format!("required flag(s) {flag:?} not set")), Ok)
}

fn check_owner(gh: &Gh, owner: &str) -> GhResult {
    let owners = ["@me", &gh.github.user, gh.github.owner()];
    let known = owners.iter().any(|known| known.eq_ignore_ascii_case(owner));
    if known { Ok(()) } else { fail("unknown owner type") }
}

fn project(gh: &Gh) -> GhResult<Project> {
    let number = gh.optional_argument()?.map(|number| {
        number.parse::<u64>().or_else(|_| misuse(format!("invalid number: {number}")))
    });
    let number = number.transpose()?;
    let missing = |what| format!("{what} is required when not running interactively");
    check_owner(gh, gh.value("owner").ok_or_else(|| missing("owner"))?)?;
    let number = number.ok_or_else(|| missing("project number"))?;
    let project = gh.github.project(number).cloned().ok_or_else(|| missing::project(number));
    project.map_err(graphql("organization.projectV2"))
}

/// The card that `--id` or `--url` names, and its project's number.
fn item(gh: &mut Gh) -> GhResult<(u64, ProjectItem)> {
    let id = match gh.value("url") {
        Some(url) => {
            let (project, number) = (project(gh)?.number, gh.existing_number(url)?);
            let card = gh.github.items_of(number).find(|(on, _)| on.number == project);
            Node(NodeKind::Item, card.ok_or(format!("{url} is not an item in the project"))?.1.id)
                .id()
        }
        None => required(gh, "id")?.into(),
    };
    let item = Node::parse(&id).filter(|node| matches!(node.0, NodeKind::Item | NodeKind::Draft));
    let item = item.and_then(|node| gh.github.fetch_item(node.1));
    item.ok_or_else(|| missing::node(&id)).map_err(graphql("node"))
}

fn content(github: &GitHub, item: &ProjectItem) -> Value {
    let Some(issue) = item.number.and_then(|number| github.issue(number)) else {
        let id = Node(NodeKind::Draft, item.id).id();
        return json!({ "type": "DraftIssue", "body": item.body, "title": item.title, "id": id });
    };
    json!({
        "type": if issue.pull.is_some() { "PullRequest" } else { "Issue" }, "body": issue.body,
        "title": issue.title, "number": issue.number, "repository": github.repo,
        "url": github.url(issue),
    })
}

fn print_item(gh: &mut Gh, item: &ProjectItem) -> GhResult {
    if !gh.has("format") {
        return Ok(());
    }
    let content = content(gh.github, item);
    let shown = ["title", "body", "type", "url"].into_iter();
    let shown = shown.filter_map(|key| Some((key, content.get(key)?.clone())));
    let id = ("id", Node(NodeKind::Item, item.id).id().into());
    print_sorted(gh, [id].into_iter().chain(shown).collect())
}

fn print_all(gh: &mut Gh, key: &str, mut all: Vec<Value>, row: fn(&Value) -> String) -> GhResult {
    let total = all.len();
    all.truncate(gh.limit()?);
    if gh.has("format") {
        return print_sorted(gh, json!({ key: all, "totalCount": total }));
    }
    all.iter().for_each(|value| gh.say(row(value)));
    Ok(())
}

/// Unlike the other commands, these sort the keys at every depth.
fn print_sorted(gh: &mut Gh, mut json: Value) -> GhResult {
    json.sort_all_objects();
    gh.print_json(&json)
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
