//! The checks that a pack must pass, beyond having the right keys.

use std::collections::BTreeMap;

use super::signature::is_name;
use super::{ALWAYS_ON, Action, Also, Otherwise, Pack, Takes};
use crate::call::Effect;
use crate::problem::{Problem, not_one_of};
use crate::{template, wildcard};

pub(super) fn check_name(pack: &Pack) -> Result<(), Problem> {
    let name = &pack.name;
    // A shim's file name is all that tells it from gatedrift itself.
    if !is_name(name) || name.starts_with("gatedrift") {
        let message = format!("`{name}` cannot name a tool; use letters, digits, `-`, `_` and `.`");
        return Err(Problem::at(&["name"], message));
    }
    let reserved = ["net", "github", "sh", "bash", "zsh", "env"];
    if reserved.contains(&&**name) || ALWAYS_ON.iter().any(|(known, _)| known == name) {
        let message = format!("the name `{name}` is taken; choose another, or use [[reply]]");
        return Err(Problem::at(&["name"], message));
    }
    let at = pack.at.as_deref().map(|at| at.trim_start_matches("./"));
    if at.is_some_and(|at| at.split('/').any(|part| ["", ".", "..", ".git"].contains(&part))) {
        return Err(Problem::at(&["at"], "give a path inside the workspace, such as `bin/tool`"));
    }
    Ok(())
}

pub(super) fn check_table(pack: &Pack) -> Result<(), Problem> {
    let names = || pack.actions.keys().map(String::as_str);
    if pack.actions.is_empty() {
        return Err(Problem::at(&["name"], "the pack has no action; add an [actions.NAME] table"));
    }
    if let Some(name) = pack.default.as_ref().filter(|name| !pack.actions.contains_key(*name)) {
        return Err(Problem::at(&["default"], not_one_of("action", name, names())));
    }
    if let Some((alias, name)) = pack.aliases.iter().find(|(_, name)| !pack.knows(name)) {
        return Err(Problem::at(&["aliases", alias], not_one_of("action", name, names())));
    }
    if pack.otherwise != Otherwise::Real && !pack.env.is_empty() {
        let message = "`env` is for the real tool; add `otherwise = \"real\"`, or remove it";
        return Err(Problem::at(&["env"], message));
    }
    check_effect_with(pack, None, &pack.effect_with)?;
    pack.actions.iter().try_for_each(|(name, action)| {
        if !name.split(' ').all(is_name) {
            let message = format!("`{name}` cannot name an action; use words and single spaces");
            return Err(Problem::at(&["actions", name], message));
        }
        check_action(pack, action).map_err(|problem| problem.under(&["actions", name]))
    })
}

fn check_action(pack: &Pack, action: &Action) -> Result<(), Problem> {
    let flags = || pack.flags_of(Some(action)).map(|flag| flag.long.as_str());
    check_effect_with(pack, Some(action), &action.effect_with)?;
    check_stdin(pack, action)?;
    let fields = || pack.fields_of(action);
    if let Some(field) = action.required.iter().find(|field| !fields().any(|f| f == *field)) {
        return Err(Problem::at(&["required"], not_one_of("field", field, fields())));
    }
    let settings = || pack.settings.keys().map(String::as_str);
    if let Some(name) = action.sets.keys().find(|name| !pack.settings.contains_key(*name)) {
        return Err(Problem::at(&["sets"], not_one_of("setting", name, settings())));
    }
    if let Some(field) = action.sets.values().find(|field| !fields().any(|f| f == *field)) {
        return Err(Problem::at(&["sets"], not_one_of("field", field, fields())));
    }
    action.also.iter().try_for_each(|also| {
        check_also(pack, action, also).map_err(|message| Problem::at(&["also"], message))
    })?;
    if action.creates.is_some() && action.object.is_some() {
        return Err(Problem::at(&["object"], "an action has `creates` or `object`; remove one"));
    }
    if action.object.is_none() && (action.removes || action.missing.is_some()) {
        let message = "`missing` and `removes` need an `object`, such as \"{{ key }}\"";
        return Err(Problem::at(&[if action.removes { "removes" } else { "missing" }], message));
    }
    let texts = [
        ("creates", &action.creates),
        ("object", &action.object),
        ("missing", &action.missing),
        ("edits", &action.edits),
        ("stdout", &action.stdout),
        ("stderr", &action.stderr),
    ];
    let texts = texts.into_iter().filter_map(|(key, text)| Some((key, text.as_ref()?)));
    let sequence = action.sequence.iter().flat_map(|reply| [&reply.stdout, &reply.stderr]);
    texts.chain(sequence.map(|text| ("sequence", text))).try_for_each(|(key, text)| {
        template::check(text, fields().chain(flags())).map_err(|error| Problem::at(&[key], error))
    })
}

fn check_also(pack: &Pack, action: &Action, also: &Also) -> Result<(), String> {
    let names = pack.actions.keys().map(String::as_str);
    let other =
        pack.actions.get(&also.action).ok_or_else(|| not_one_of("action", &also.action, names))?;
    let pairs = also.fields.iter().flat_map(|(theirs, own)| [(other, theirs), (action, own)]);
    for (action, field) in pairs {
        if !pack.fields_of(action).any(|known| known == field) {
            return Err(not_one_of("field", field, pack.fields_of(action)));
        }
    }
    also.with.iter().try_for_each(|key| check_condition(pack, Some(action), key))
}

fn check_effect_with(
    pack: &Pack,
    action: Option<&Action>,
    effect_with: &BTreeMap<String, Effect>,
) -> Result<(), Problem> {
    effect_with.keys().try_for_each(|key| {
        check_condition(pack, action, key)
            .map_err(|message| Problem::at(&["effect_with", key], message))
    })
}

/// A condition is a flag, or `name=value` for a flag or an argument.
fn check_condition(pack: &Pack, action: Option<&Action>, key: &str) -> Result<(), String> {
    let (name, value) = key.split_once('=').map_or((key, None), |(a, b)| (a, Some(b)));
    let flag = pack.flags_of(action).find(|flag| flag.long == name);
    match (flag.map(|flag| &flag.takes), value) {
        (None, Some(_)) if action.is_some_and(|it| it.args.iter().any(|arg| arg.name == name)) => {
            Ok(())
        }
        (None, _) => {
            Err(not_one_of("flag", name, pack.flags_of(action).map(|it| it.long.as_str())))
        }
        (Some(Takes::Nothing), Some(_)) => {
            Err(format!("`--{name}` takes no value; write `{name}`"))
        }
        (Some(Takes::OneOf(choices)), Some(value))
            if !choices.iter().any(|it| wildcard::matches(value, it)) =>
        {
            Err(not_one_of("value", value, choices.iter().map(String::as_str)))
        }
        _ => Ok(()),
    }
}

/// `stdin` may name a field of its own, so only a near miss of a declared one is taken for a typo.
fn check_stdin(pack: &Pack, action: &Action) -> Result<(), Problem> {
    let Some(stdin) = action.stdin.as_deref().filter(|name| name.len() > 3) else { return Ok(()) };
    let flags = pack.flags_of(Some(action)).filter_map(|flag| flag.field());
    let declared = Vec::from_iter(flags.chain(action.args.iter().map(|arg| arg.name.as_str())));
    let is_near = |field: &&str| strsim::damerau_levenshtein(stdin, field) == 1;
    if !declared.contains(&stdin) && declared.iter().any(is_near) {
        return Err(Problem::at(&["stdin"], not_one_of("field", stdin, declared.into_iter())));
    }
    Ok(())
}
