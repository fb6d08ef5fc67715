//! `gh label`.

use gatedrift_archive::Label;

use super::{Gh, GhResult, fail, misuse};
use crate::label::LabelEdit;

pub(super) fn list(gh: &mut Gh) -> GhResult {
    let limit = gh.limit()?;
    gh.check_repo()?;
    let mut labels = gh.github.search_labels(gh.value("search").unwrap_or_default());
    if gh.value("sort") == Some("name") {
        labels.sort_by_key(|label| label.name.to_lowercase());
    }
    if gh.value("order") == Some("desc") {
        labels.reverse();
    }
    labels.truncate(limit);
    gh.github.note_labels(&labels);
    if gh.has("json") {
        let all = labels.iter().map(|label| gh.select(|field| gh.github.label_field(label, field)));
        return gh.print_json(&all.collect());
    }
    for label in labels {
        gh.print_row(&[&label.name, &label.description, &format!("#{}", label.color)]);
    }
    Ok(())
}

pub(super) fn create(gh: &mut Gh) -> GhResult {
    let name = name(gh, "create")?;
    reach(gh, "labels")?;
    let old = gh.github.fetch_label(name);
    if old.is_some() && !gh.has("force") {
        return fail(format!(
            "label with name {name:?} already exists; use `--force` to update its color and description"
        ));
    }
    save(gh, old.as_ref(), Some(name))
}

pub(super) fn edit(gh: &mut Gh) -> GhResult {
    let name = name(gh, "update")?;
    if gh.count(&["color", "description", "name"]) == 0 {
        return misuse("specify at least one of `--color`, `--description`, or `--name`");
    }
    let old = find(gh, name)?;
    save(gh, Some(&old), gh.value("name"))
}

pub(super) fn delete(gh: &mut Gh) -> GhResult {
    let name = name(gh, "delete")?;
    if gh.count(&["yes", "confirm"]) == 0 {
        return misuse("--yes required when not running interactively");
    }
    let label = find(gh, name)?;
    gh.github.delete_label(&label);
    Ok(())
}

fn name<'a>(gh: &Gh<'a>, verb: &str) -> GhResult<&'a str> {
    match &gh.command.args[..] {
        [name] => Ok(name),
        [] => misuse(format!("cannot {verb} label: name argument required")),
        _ => misuse("too many arguments"),
    }
}

fn find(gh: &mut Gh, name: &str) -> GhResult<Label> {
    let path = format!("labels/{name}");
    reach(gh, &path)?;
    gh.github.fetch_label(name).map_or_else(|| fail(http_error(gh, "404: Not Found", &path)), Ok)
}

/// These commands use the REST API, so a missing repository is a 404.
fn reach(gh: &Gh, path: &str) -> GhResult {
    if gh.invocation.repo.contains('/') && !gh.github.is_repo(&gh.invocation.repo) {
        return fail(http_error(gh, "404: Not Found", path));
    }
    gh.check_repo()
}

fn save(gh: &mut Gh, old: Option<&Label>, name: Option<&str>) -> GhResult {
    let edit = LabelEdit { name, color: gh.value("color"), description: gh.value("description") };
    gh.github.save_label(old, edit).map(drop).or_else(|why| {
        fail(format!("{}\n{why}", http_error(gh, "422: Validation Failed", "labels")))
    })
}

fn http_error(gh: &Gh, status: &str, path: &str) -> String {
    format!("HTTP {status} (https://api.github.com/repos/{}/{path})", gh.invocation.repo)
}
