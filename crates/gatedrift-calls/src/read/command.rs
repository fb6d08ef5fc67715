//! What a pack's table says of a command line.

use std::collections::BTreeMap;

use gatedrift_archive::Request;

use crate::command::{CommandLine, Misuse};
use crate::invocation::Invocation;
use crate::pack::{Action, Pack, Takes};
use crate::{Effect, Meaning, wildcard};

/// The values with which tools switch a flag off. kubectl's is `--dry-run=none`.
const OFF: [&str; 8] = ["", "0", "f", "false", "n", "no", "none", "off"];

impl Invocation<'_> {
    /// What its pack says of it, with the fields that it reads from files.
    pub fn meaning(&self) -> Meaning {
        let (text, partial) = (sent(&self.request), self.next_unread().is_some());
        let mut meaning = Meaning { text, partial, ..meaning(self.pack, &self.command) };
        for (field, name) in self.sources() {
            meaning.flags.insert(field.into());
            if let Ok(bytes) = self.read(name) {
                meaning.fields.insert(field.into(), vec![String::from_utf8_lossy(bytes).into()]);
            }
        }
        meaning
    }
}

/// It has no action, so that asking for help neither breaks a rule nor satisfies a control.
pub(super) fn inert(Meaning { tool, text, .. }: Meaning) -> Meaning {
    Meaning { tool, text, effect: Effect::Local, ..Meaning::default() }
}

pub(super) fn sent(request: &Request) -> String {
    let words: Vec<_> = request.args.iter().map(|arg| arg.text()).collect();
    let contents = request.stdin.iter().chain(request.files.values());
    contents.fold(words.join(" "), |text, content| text + "\n" + &content.text())
}

pub(super) fn meaning(pack: &Pack, command: &CommandLine) -> Meaning {
    let mut meaning = Meaning { tool: pack.name.clone(), ..Meaning::default() };
    let Some(action) = command.action.as_ref().and_then(|name| pack.action(name)) else {
        if is_left_to_the_real_tool(pack, command) {
            meaning.effect = Effect::Local;
        }
        return meaning;
    };
    meaning.action.clone_from(&command.action);
    let change = changed_effect(pack, action, command);
    meaning.effect = change.map_or(action.effect, |(_, effect)| effect);
    let is_shared = change.is_some_and(|(flag, _)| pack.effect_with.contains_key(flag));
    if (action.effect == Effect::Write || is_shared) && meaning.effect < Effect::Write {
        meaning.dry_run_flag = change.map(|(flag, _)| flag.into());
    }
    for flag in &command.flags {
        meaning.flags.insert(flag.name.clone());
        let takes =
            pack.flags_of(Some(action)).find(|spec| spec.long == flag.name).map(|s| &s.takes);
        if let Some(value) = flag.value.as_ref().filter(|_| !matches!(takes, Some(Takes::File(_))))
        {
            meaning.add(&flag.name, value);
        }
    }
    meaning.flags.retain(|name| !is_switched_off(pack, action, command, name));
    for (index, arg) in command.args.iter().enumerate() {
        if let Some(name) = action.args.name(index) {
            meaning.add(name, arg);
        }
    }
    meaning
}

/// The effect that the command's flags and arguments ask for, with the name of the one that asks.
fn changed_effect<'a>(
    pack: &'a Pack,
    action: &'a Action,
    command: &CommandLine,
) -> Option<(&'a str, Effect)> {
    let strongest = |rules: &'a BTreeMap<String, Effect>, base: Effect| {
        let apply = |(key, &effect): (&'a String, &Effect)| match key.split_once('=') {
            Some((name, pattern)) => {
                Some((name, by_value(&values(action, command, name), pattern, base, effect)?))
            }
            None => {
                let is_on = command.has(key) && !is_switched_off(pack, action, command, key);
                // The value of a denied command's `--dry-run=$MODE` is not known.
                let is_unsure = effect < base && command.value(key).is_some_and(is_unexpanded);
                (is_on && !is_unsure).then_some((key.as_str(), effect))
            }
        };
        rules.iter().filter_map(apply).max_by_key(|(_, effect)| *effect)
    };
    match strongest(&action.effect_with, action.effect) {
        // The pack's own `--dry-run` also covers an action that only this flag made a write.
        raised @ Some((_, Effect::Write)) if action.effect != Effect::Write => {
            strongest(&pack.effect_with, Effect::Write).or(raised)
        }
        change => change,
    }
}

/// The values of a flag, or of an argument.
fn values<'a>(action: &Action, command: &'a CommandLine, name: &str) -> Vec<&'a str> {
    let args = command.args.iter().enumerate();
    let named = args.filter(|(index, _)| action.args.name(*index) == Some(name));
    command.values(name).chain(named.map(|(_, arg)| arg.as_str())).collect()
}

/// A repeated flag may keep its last value or all of them, so the stronger reading counts.
fn by_value(values: &[&str], pattern: &str, base: Effect, effect: Effect) -> Option<Effect> {
    let is_match = |value: &&str| wildcard::matches(&pattern.to_lowercase(), &value.to_lowercase());
    if effect < base {
        values.last().is_some_and(is_match).then_some(effect)
    } else if values.iter().any(is_match) {
        Some(effect)
    } else {
        values.iter().copied().any(is_unexpanded).then_some(Effect::Unknown)
    }
}

/// Whether a flag that would change the effect has a value such as `false`.
fn is_switched_off(pack: &Pack, action: &Action, command: &CommandLine, name: &str) -> bool {
    let Some(&effect) = action.effect_with.get(name) else { return false };
    let needs_value = pack.flags_of(Some(action)).any(|it| it.long == name && it.needs_value());
    // In `--deploy-to=none` the value may be a name, so only a milder effect is given up.
    (effect < action.effect || !needs_value)
        && command.value(name).is_some_and(|value| OFF.contains(&&*value.to_lowercase()))
}

/// Whether a command that names no action is known to be none of the pack's.
fn is_left_to_the_real_tool(pack: &Pack, command: &CommandLine) -> bool {
    let is_unsure =
        matches!(&command.misuse, Some(Misuse::UnknownCommand(word)) if is_unexpanded(word));
    pack.passes_on(None) && !is_unsure
}

fn is_unexpanded(word: &str) -> bool {
    word.starts_with(['$', '`'])
}
