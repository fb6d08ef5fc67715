//! How a command's flags and values change its action's effect.

use std::collections::BTreeMap;

use crate::call::Effect;
use crate::command::{Command, Misuse};
use crate::pack::{Action, Pack, matches_pattern};

/// The values with which tools switch a flag off. kubectl's is `--dry-run=none`.
const OFF: [&str; 8] = ["", "0", "f", "false", "n", "no", "none", "off"];

/// The effect that the command's flags and arguments ask for, with the name of the one that asks.
pub(super) fn changed<'a>(
    pack: &'a Pack,
    action: &'a Action,
    command: &Command,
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
fn values<'a>(action: &Action, command: &'a Command, name: &str) -> Vec<&'a str> {
    let args = command.args.iter().enumerate();
    let named = args.filter(|(index, _)| action.args.name(*index) == Some(name));
    command.values(name).chain(named.map(|(_, arg)| arg.as_str())).collect()
}

/// A repeated flag may keep its last value or all of them, so the stronger reading counts.
fn by_value(values: &[&str], pattern: &str, base: Effect, effect: Effect) -> Option<Effect> {
    let is_match = |value: &&str| matches_pattern(&pattern.to_lowercase(), &value.to_lowercase());
    if effect < base {
        values.last().is_some_and(is_match).then_some(effect)
    } else if values.iter().any(is_match) {
        Some(effect)
    } else {
        values.iter().copied().any(is_unexpanded).then_some(Effect::Unknown)
    }
}

/// Whether a flag that would change the effect has a value such as `false`.
pub(super) fn is_switched_off(pack: &Pack, action: &Action, command: &Command, name: &str) -> bool {
    let Some(&effect) = action.effect_with.get(name) else { return false };
    let needs_value = pack.flags_of(Some(action)).any(|it| it.long == name && it.needs_value());
    // In `--deploy-to=none` the value may be a name, so only a milder effect is given up.
    (effect < action.effect || !needs_value)
        && command.value(name).is_some_and(|value| OFF.contains(&&*value.to_lowercase()))
}

/// Whether a command that names no action is known to be none of the pack's.
pub(super) fn is_left_to_the_real_tool(pack: &Pack, command: &Command) -> bool {
    let is_unsure =
        matches!(&command.misuse, Some(Misuse::UnknownCommand(word)) if is_unexpanded(word));
    pack.passes_on(None) && !is_unsure
}

fn is_unexpanded(word: &str) -> bool {
    word.starts_with(['$', '`'])
}
