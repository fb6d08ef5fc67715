//! `cases.json` corpora, `evals.json` in its many dialects, and trigger sets. They differ mostly in
//! the names of their keys, so one reader takes them all.

mod expectations;
mod inputs;
mod layout;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use self::layout::{PROMPT, TURNS};
use super::case::{Case, EvalSet, Notes};
use super::enclosing::enclosing;
use super::faults::sift;
use super::keys::Keys;
use super::tested::Tested;
use crate::emit::slug;
use gatedrift_spec::Skill;
use gatedrift_spec::{Diagnostic, Diagnostics, Source};

/// Several values in a row, as in JSON Lines, are read as a list.
fn parse(source: &Arc<Source>) -> Result<Value, Diagnostic> {
    let values = serde_json::Deserializer::from_str(&source.text).into_iter();
    let mut values: Vec<Value> = values.collect::<Result<_, _>>().map_err(|error| {
        let line = source.lines().nth(error.line().saturating_sub(1));
        let at =
            line.map_or(source.text.len(), |(start, _)| start + error.column().saturating_sub(1));
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        Diagnostic::at(source, at..at + 1, format!("this is not valid JSON: {cause}"))
    })?;
    Ok(if values.len() == 1 { values.remove(0) } else { values.into() })
}

/// Whether a file that was come upon in a folder is meant as evals. Other data has an `input` or a
/// `question` too, so a rarer dialect counts only where its place says so.
pub(super) fn is_evals(source: &Arc<Source>) -> bool {
    let Ok(document) = parse(source) else { return false };
    let list = document.get("cases").or(document.get("evals")).unwrap_or(&document);
    let is_placed = source.path.iter().rev().take(2).any(|name| name.contains("eval"));
    PROMPT[..3].iter().any(|key| list[0][key].is_string())
        || (is_placed && !layout::split(document).0.is_empty())
}

pub(super) fn read(source: &Arc<Source>, skill: Option<&Skill>) -> Result<EvalSet, Diagnostics> {
    let document = parse(source)?;
    let is_corpus = document.get("cases").is_some();
    let (items, rest) = layout::split(document);
    let format = match items.first() {
        None => {
            let message =
                "there are no cases here; expected a list, or one under `cases` or `evals`";
            return Err(Diagnostic::about(&source.path, message).into());
        }
        Some(first) if first.get("query").is_some() && first.get("should_trigger").is_some() => {
            "trigger set"
        }
        Some(_) if is_corpus => "case corpus",
        Some(_) => "evals.json",
    };
    let mut top = Keys::new(source, "the file", rest);
    let named = top.any_text(&["skill_name", "skill", "skillName"]);
    let tested = Tested::around(&source.path, skill, named.as_deref());
    let mut roots = enclosing(&source.path);
    roots.extend(source.path.parent().map(Into::into));
    roots.extend(tested.skill.iter().map(|skill| skill.dir.clone()));

    let (cases, skipped) = sift((1..).zip(items).map(|(number, item)| {
        case(top.inner(format!("case {number}"), item)?, number, &source.path, &roots)
    }))?;
    let mut notes = Notes::default();
    if let Some(name) = named.filter(|name| tested.skill.as_ref().is_none_or(|it| it.name != *name))
    {
        notes.fill_in(format!("these evals were written for the skill `{name}`"));
    }
    top.take("format");
    top.leave_rest("the file's", &mut notes);
    let path = source.path.clone();
    Ok(EvalSet { format, path, tested, has_variables: false, cases, skipped, notes })
}

fn case(
    mut keys: Keys,
    number: usize,
    origin: &Utf8Path,
    roots: &[Utf8PathBuf],
) -> Result<Case, Diagnostic> {
    if let Some(inner) = keys.take_if(&["input"], layout::is_case) {
        keys.extend(keys.inner("its `input`", inner)?);
    }
    let id = keys.text(&["id", "eval_id", "test_id"])?.unwrap_or_else(|| number.to_string());
    let name = match (id.parse::<u64>(), keys.any_text(&["name", "eval_name", "title"])) {
        (Ok(number), Some(name)) => format!("{number:02}-{name}"),
        (Ok(number), None) => format!("case-{number:02}"),
        (Err(_), Some(name)) if slug(&name) != slug(&id) => format!("{id}-{name}"),
        (Err(_), _) => id,
    };
    let description = keys.any_text(&["description"]);
    let mut case = Case { name, origin: origin.into(), description, ..Case::default() };
    turns(&mut keys, &mut case)?;
    for key in ["should_trigger", "shouldTrigger", "expect_trigger", "should_activate"] {
        if let Some(is_loaded) = keys.flag(key)? {
            case.skill_loaded(if is_loaded { "triggers" } else { "does-not-trigger" }, is_loaded);
        }
    }
    expectations::add_all(&mut keys, &mut case);
    inputs::add_all(&mut keys, roots, &mut case)?;
    keys.leave_rest("a case's", &mut case.notes);
    Ok(case)
}

fn turns(keys: &mut Keys, case: &mut Case) -> Result<(), Diagnostic> {
    keys.any_text(&PROMPT).iter().for_each(|prompt| case.say(prompt));
    let list = keys.take_if(&TURNS, Value::is_array).unwrap_or_default();
    for turn in list.as_array().into_iter().flatten() {
        match layout::users_words(turn) {
            // The list may repeat the prompt as its first turn.
            Some(words) if case.turns.len() == 1 && case.turns[0].say == words => {}
            Some(words) => case.say(words),
            None => case.notes.leave_out("a turn that is not the user's", turn.to_string()),
        }
        if turn.as_object().is_some_and(|keys| keys.keys().any(|key| expectations::is_key(key))) {
            case.notes.leave_out("the expectations of a single turn", turn.to_string());
        }
    }
    if case.turns.is_empty() { Err(keys.error("it has no `prompt`; add one")) } else { Ok(()) }
}
