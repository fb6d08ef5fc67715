//! `cases.json` corpora, `evals.json` in its several shapes, and trigger sets. They differ only in
//! the names of their keys, so one reader takes them all.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Map, Value};

use super::case::{Case, Notes, Suite};
use super::files::{Named, enclosing};
use super::keys::Keys;
use crate::authoring::emit::slug;
use crate::load::file::InputRole;
use crate::model::Skill;
use crate::source::{Diagnostic, Diagnostics, Source};

const PROMPT: [&str; 3] = ["prompt", "task", "query"];

pub(super) fn parse(source: &Arc<Source>) -> Result<Value, Diagnostic> {
    serde_json::from_str(&source.text).map_err(|error| {
        let line = source.lines().nth(error.line().saturating_sub(1));
        let at =
            line.map_or(source.text.len(), |(start, _)| start + error.column().saturating_sub(1));
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        Diagnostic::at(source, at..at + 1, format!("this is not valid JSON: {cause}"))
    })
}

/// Whether it has a list of cases, of which the first has a prompt.
pub(super) fn is_evals(document: &Value) -> bool {
    let list = document.get("cases").or(document.get("evals")).unwrap_or(document);
    PROMPT.iter().any(|key| list[0][key].is_string())
}

pub(super) fn read(source: &Arc<Source>, skill: Option<&Skill>) -> Result<Suite, Diagnostics> {
    let top = match parse(source)? {
        Value::Object(top) => top,
        list => Map::from_iter([("evals".into(), list)]),
    };
    let mut top = Keys::new(source, "the file", top);
    let (format, items) = match top.list("cases") {
        cases if cases.is_empty() => ("evals.json", top.list("evals")),
        cases => ("case corpus", cases),
    };
    let Some(first) = items.first() else {
        let message = "there are no cases here; expected a list, or one under `cases` or `evals`";
        return Err(Diagnostic::about(&source.path, message).into());
    };
    let format = if first.get("query").is_some() { "trigger set" } else { format };

    let mut roots = enclosing(&source.path);
    let around = roots.iter().take(2).find_map(|dir| Skill::load(dir).ok());
    let skill = skill.cloned().or(around);
    roots.extend(source.path.parent().map(Into::into));
    roots.extend(skill.iter().map(|skill| skill.dir.clone()));

    let (mut cases, mut faults, mut notes) = (Vec::new(), Diagnostics::default(), Notes::default());
    for (number, item) in (1..).zip(items) {
        let keys = top.inner(format!("case {number}"), item);
        cases.extend(faults.note(keys.and_then(|keys| case(keys, number, &source.path, &roots))));
    }
    top.take("format");
    let named = top.text(&["skill_name"])?;
    if let Some(name) = named.filter(|name| skill.as_ref().is_none_or(|skill| skill.name != *name))
    {
        notes.fill_in(format!("these evals were written for the skill `{name}`"));
    }
    top.leave_rest("the file's", &mut notes);
    faults.or(Suite {
        format,
        path: source.path.clone(),
        skill,
        has_variables: false,
        cases,
        notes,
    })
}

fn case(
    mut keys: Keys,
    number: usize,
    origin: &Utf8Path,
    roots: &[Utf8PathBuf],
) -> Result<Case, Diagnostic> {
    let prompt = keys.required(&PROMPT)?;
    let id = keys.text(&["id"])?.unwrap_or_else(|| number.to_string());
    let name = match (id.parse::<u64>(), keys.text(&["name", "eval_name"])?) {
        (Ok(number), Some(name)) => format!("{number:02}-{name}"),
        (Ok(number), None) => format!("case-{number:02}"),
        (Err(_), Some(name)) if slug(&name) != slug(&id) => format!("{id}-{name}"),
        (Err(_), _) => id,
    };
    let description = keys.text(&["description"])?;
    let mut case = Case { name, origin: origin.into(), description, ..Case::default() };
    case.say(&prompt);

    let mut expectations = keys.list("expectations");
    expectations.extend(keys.list("assertions"));
    match (keys.text(&["expected_output"])?, expectations.is_empty()) {
        (Some(outcome), true) => case.judge("expected-output", &outcome),
        (Some(outcome), false) => {
            case.notes.leave_out("`expected_output`, where there are assertions to judge", outcome)
        }
        (None, _) => {}
    }
    if let Some(is_loaded) = keys.flag("should_trigger")? {
        case.skill_loaded(if is_loaded { "triggers" } else { "does-not-trigger" }, is_loaded);
    }
    for (number, item) in (1..).zip(expectations) {
        expectation(item, number, &keys, &mut case)?;
    }
    for item in keys.list("artifacts") {
        artifact(keys.inner(format!("an artifact of `{}`", case.name), item)?, roots, &mut case)?;
    }
    for item in keys.list("files") {
        let path = item.as_str().ok_or_else(|| keys.error("`files` must be a list of paths"))?;
        let named = Named { path, role: InputRole::Staged, at: Some(place_of(path, &prompt)) };
        named.add_to(&mut case, roots, &keys)?;
    }
    keys.leave_rest("a case's", &mut case.notes);
    Ok(case)
}

fn expectation(
    item: Value,
    number: usize,
    parent: &Keys,
    case: &mut Case,
) -> Result<(), Diagnostic> {
    let item = match item {
        Value::String(text) => Value::from_iter([("text", text)]),
        object => object,
    };
    let mut keys = parent.inner(format!("expectation {number} of `{}`", case.name), item)?;
    let sentence = keys.required(&["text", "description", "assertion", "check"])?;
    let name = match keys.text(&["id", "name"])? {
        Some(id) if id.contains(char::is_alphabetic) => id,
        id => format!("expect-{}", id.unwrap_or_else(|| number.to_string())),
    };
    case.judge(&name, &sentence);
    keys.leave_rest("an assertion's", &mut case.notes);
    Ok(())
}

fn artifact(mut keys: Keys, roots: &[Utf8PathBuf], case: &mut Case) -> Result<(), Diagnostic> {
    let (path, role) = (keys.required(&["path"])?, keys.required(&["role"])?);
    let at = if role == "input" { keys.text(&["stage_as"])? } else { None };
    let role = match (role.as_str(), &at) {
        ("input", Some(_)) => InputRole::Staged,
        ("input", None) => InputRole::Attached,
        ("expected_output", _) => InputRole::Expected,
        _ => {
            let message = format!("unknown role `{role}`; use `input` or `expected_output`");
            return Err(keys.error_at(&format!("\"{role}\""), message));
        }
    };
    Named { path: &path, role, at: at.as_deref() }.add_to(case, roots, &keys)?;
    keys.leave_rest("an artifact's", &mut case.notes);
    Ok(())
}

/// A folder named `evals` in the workspace would tell the agent that it is being tested, so it
/// stays only if the prompt relies on it.
fn place_of<'a>(path: &'a str, prompt: &str) -> &'a str {
    let bare = ["evals/files/", "evals/"]
        .iter()
        .find_map(|dir| path.trim_start_matches("./").strip_prefix(dir));
    bare.filter(|_| !prompt.contains(path)).unwrap_or(path)
}
