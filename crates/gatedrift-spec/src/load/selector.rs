//! Turns a written selector into a `Selector`, and refuses keys that do not go together.

use std::sync::LazyLock;

use gatedrift_archive::Outcome;
use gatedrift_calls::CallSelector;
use regex::Regex;

use super::file::SelectorTable;
use crate::model::{EventFilter, EventKind, EventSelector, Selector, Speaker};
use crate::source::{Diagnostic, Place};

pub(super) fn load(table: &SelectorTable, place: &Place) -> Result<Selector, Diagnostic> {
    match written_kind(table, place)? {
        Some(kind) => events(kind, table, place).map(Selector::Event),
        None => calls(table, place).map(Selector::from),
    }
}

/// The kind of event that the table's own keys name; `None` if they name none.
fn written_kind(table: &SelectorTable, place: &Place) -> Result<Option<EventKind>, Diagnostic> {
    let kinds = [
        (EventKind::Run, table.run.is_unset()),
        (EventKind::Edit, table.edit.is_unset()),
        (EventKind::Read, table.read.is_unset()),
        (EventKind::HostTool, table.host_tool.is_unset()),
        (EventKind::Skill, table.skill.is_unset()),
        (EventKind::Message(Speaker::Agent), table.said.is_unset()),
        (EventKind::Message(Speaker::User), table.user_said.is_unset()),
    ];
    let mut kinds = kinds.into_iter().filter(|(_, is_unset)| !is_unset).map(|(kind, _)| kind);
    match (kinds.next(), kinds.next()) {
        (Some(one), Some(other)) => Err(place.key(other.key()).error(format!(
            "no event is both `{}` and `{}`; use two selectors",
            one.key(),
            other.key()
        ))),
        (kind, _) => Ok(kind),
    }
}

/// Loads the table's `not`, which is of the same kind as the table.
fn excluded<T>(
    kind: Option<EventKind>,
    table: &SelectorTable,
    place: &Place,
    load: impl Fn(&SelectorTable, &Place) -> Result<T, Diagnostic>,
) -> Result<Option<Box<T>>, Diagnostic> {
    let (Some(excluded), place) = (table.not.as_deref(), place.key("not")) else { return Ok(None) };
    if let Some(other) = written_kind(excluded, &place)?.filter(|it| Some(*it) != kind) {
        let outer = kind.map_or("calls".into(), |kind| format!("`{}` events", kind.key()));
        let why = format!("this selector matches {outer}, so `{}` leaves none out", other.key());
        return Err(place.key(other.key()).error(format!("{why}; remove it")));
    }
    if place.written_keys().is_empty() {
        let noun = if kind.is_some() { "event" } else { "call" };
        return Err(place.error(format!("an empty `not` excludes every {noun}; remove it")));
    }
    Ok(Some(Box::new(load(excluded, &place)?)))
}

fn calls(table: &SelectorTable, place: &Place) -> Result<CallSelector, Diagnostic> {
    if table.succeeded.is_some() {
        let message = "`succeeded` goes with `run`; for a call, use `outcome`";
        return Err(place.key("succeeded").error(message));
    }
    if table.typed.is_some() {
        return Err(place.key("typed").error("`typed` goes with `run`; remove it"));
    }
    if let Some(tool) = table.tool.iter().find(|tool| tool.starts_with('@')) {
        return Err(place.key("tool").error(format!("there is no tool `{tool}`; remove the `@`")));
    }
    let not = excluded(None, table, place, calls)?;
    let SelectorTable {
        tool,
        action,
        effect,
        remote,
        flags,
        fields,
        repo,
        text,
        outcome,
        turn,
        ..
    } = table.clone();
    Ok(CallSelector { tool, action, effect, remote, flags, fields, repo, text, outcome, turn, not })
}

fn events(
    kind: EventKind,
    table: &SelectorTable,
    place: &Place,
) -> Result<EventSelector, Diagnostic> {
    Ok(EventSelector {
        filter: filter(kind, table, place)?,
        outcome: table.outcome.clone(),
        turn: table.turn.clone(),
        not: excluded(Some(kind), table, place, |table, place| events(kind, table, place))?,
    })
}

fn filter(
    kind: EventKind,
    table: &SelectorTable,
    place: &Place,
) -> Result<EventFilter, Diagnostic> {
    let own = kind.key();
    let companions: &[&str] = match kind {
        EventKind::Run => &["succeeded", "typed", "outcome"],
        EventKind::HostTool => &["text", "outcome"],
        EventKind::Skill | EventKind::Edit | EventKind::Read => &["outcome"],
        EventKind::Message(_) => &[],
    };
    let is_allowed = |key: &&str| [own, "turn", "not"].contains(key) || companions.contains(key);
    if let Some(key) = place.written_keys().into_iter().find(|key| !is_allowed(key)) {
        return Err(place.key(key).error(format!("`{key}` does not go with `{own}`; remove it")));
    }
    let is_impossible = |outcome: &Outcome| match outcome {
        Outcome::Dropped => true,
        Outcome::Rejected => kind == EventKind::Run,
        Outcome::Applied | Outcome::Denied => false,
    };
    if table.outcome.iter().any(is_impossible) {
        let message = match kind {
            EventKind::Run => "a program is `applied` or `denied`; for its exit, use `succeeded`",
            _ => "only a call can be `dropped`; use `applied`, `rejected` or `denied`",
        };
        return Err(place.key("outcome").error(message));
    }
    let place = place.key(own);
    let filter = match kind {
        EventKind::Run => {
            table.run.iter().try_for_each(|pattern| refuse_a_path(pattern.as_str(), &place))?;
            EventFilter::Run {
                patterns: table.run.to_vec(),
                succeeded: table.succeeded,
                typed: table.typed,
            }
        }
        EventKind::Edit => EventFilter::Edit { globs: file_globs(&table.edit, &place)? },
        EventKind::Read => EventFilter::Read { globs: file_globs(&table.read, &place)? },
        EventKind::HostTool => {
            EventFilter::HostTool { names: table.host_tool.to_vec(), input: table.text.to_vec() }
        }
        EventKind::Skill => EventFilter::Skill { names: table.skill.to_vec() },
        EventKind::Message(speaker) => {
            let patterns = if speaker == Speaker::Agent { &table.said } else { &table.user_said };
            EventFilter::Message { speaker, patterns: patterns.to_vec() }
        }
    };
    if filter.names().iter().any(|name| name.trim().is_empty()) {
        return Err(place.error("an empty name matches nothing; fill it in"));
    }
    Ok(filter)
}

/// A command line starts with a bare name, so a ban on `./deploy.sh` could never fail.
fn refuse_a_path(pattern: &str, place: &Place) -> Result<(), Diagnostic> {
    static FOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\^?(?:(?:[\w~.-]|\\\.)*/)+").expect("a valid regex"));
    match FOLDER.find(pattern) {
        Some(folder) => Err(place.error(format!(
            "a program is matched by its bare name, whatever its path; remove `{}`",
            folder.as_str()
        ))),
        None => Ok(()),
    }
}

/// Globs over the project, or outside it.
fn file_globs(written: &[String], place: &Place) -> Result<Vec<String>, Diagnostic> {
    let load = |written: &String| {
        let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| {
            written.strip_prefix(home).filter(|rest| rest.is_empty() || rest.starts_with('/'))
        });
        let (root, rest) = match in_home {
            Some(rest) => ("~/", rest),
            None if written.starts_with('/') => ("/", written.as_str()),
            None => return glob(written, place),
        };
        let rest = Some(rest.trim_start_matches('/')).filter(|rest| !rest.is_empty());
        Ok(format!("{root}{}", glob(rest.unwrap_or("**"), place)?))
    };
    written.iter().map(load).collect()
}

/// A glob over the workspace, in its plainest form.
pub(super) fn glob(written: &str, place: &Place) -> Result<String, Diagnostic> {
    let path = place.in_workspace(written)?;
    if let Err(error) = globset::Glob::new(&path) {
        let remedy = "put \\ before any of []{}*? that is plain text";
        return Err(place.error(format!("bad glob: {}; {remedy}", error.kind())));
    }
    Ok(path)
}
