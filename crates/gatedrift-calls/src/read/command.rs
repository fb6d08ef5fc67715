//! What a pack's table says of a command line.

use std::collections::BTreeMap;

use gatedrift_archive::Request;

use crate::command::{CommandLine, Misuse};
use crate::invocation::Invocation;
use crate::pack::{Action, Also, Pack, Takes};
use crate::{Effect, Match, Meaning, wildcard};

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
        self.add_documents(&mut meaning);
        self.add_settings(&mut meaning);
        meaning
    }

    fn add_documents(&self, meaning: &mut Meaning) {
        for (field, name) in self.documents() {
            let text = self.read(name).ok().map(String::from_utf8_lossy);
            meaning.fields.entry(field.into()).or_default().extend(text.as_deref().map(Into::into));
            for (field, finder) in &self.pack.finds {
                let found = Vec::from_iter(text.iter().flat_map(|text| finder.values(text)));
                // A document that was not read could have given any value.
                if text.is_none() || !found.is_empty() {
                    meaning.fields.entry(field.clone()).or_default().extend(found);
                }
            }
        }
    }

    /// The settings of a call that never reached its stub are not known.
    fn add_settings(&self, meaning: &mut Meaning) {
        let current = self.request.facts.settings.as_ref();
        for name in self.pack.settings.keys().filter(|_| meaning.action.is_some()) {
            if let Some(values) =
                current.map_or(Some(Vec::new()), |it| Some(vec![it.get(name)?.clone()]))
            {
                meaning.fields.entry(name.clone()).or_insert(values);
            }
        }
    }
}

/// The other actions that a command amounts to.
pub(super) fn also(pack: &Pack, command: &CommandLine, own: &Meaning) -> Vec<Meaning> {
    let Some(action) = own.action.as_ref().and_then(|name| pack.action(name)) else {
        return Vec::new();
    };
    let alias = |also: &Also| {
        let conditions = also.with.iter().map(|key| holds(pack, action, command, key));
        let applies = if also.with.is_empty() { Match::Yes } else { Match::any(conditions) };
        let alias = own.renamed(&also.action).uncertain_if(applies == Match::Maybe);
        let fill = |alias: Meaning, (field, from): (&String, &String)| {
            alias.with_field(field, own.all(from).to_vec())
        };
        (applies > Match::No).then(|| also.fields.iter().fold(alias, fill))
    };
    action.also.iter().filter_map(alias).collect()
}

/// Whether a condition holds: a flag is on, or for `name=pattern`, one of its values matches.
fn holds(pack: &Pack, action: &Action, command: &CommandLine, key: &str) -> Match {
    let Some((name, pattern)) = key.split_once('=') else {
        let is_given = command.has(key) || command.settings.contains_key(key);
        return (is_given && !is_switched_off(pack, action, command, key)).into();
    };
    let fits = |value| match is_match(pattern, value) {
        false if is_unexpanded(value) => Match::Maybe,
        found => found.into(),
    };
    Match::any(values(action, command, name).into_iter().map(fits))
}

fn is_match(pattern: &str, value: &str) -> bool {
    wildcard::matches(&pattern.to_lowercase(), &value.to_lowercase())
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
    // A local action names a flag that keeps it local only to say that it is a dry run.
    let stays_local = action.effect == Effect::Local && meaning.effect == Effect::Local;
    if (action.effect == Effect::Write || is_shared || stays_local)
        && meaning.effect < Effect::Write
    {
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
        let apply = |(key, &effect): (&'a String, &Effect)| {
            let (name, pattern) = key.split_once('=').map_or((&**key, None), |(a, b)| (a, Some(b)));
            // A milder effect needs the last value to be known, and to ask for it.
            let is_sure =
                |last: &&str| !is_unexpanded(last) && pattern.is_none_or(|it| is_match(it, last));
            match holds(pack, action, command, key) {
                Match::Yes
                    if effect >= base
                        || values(action, command, name).last().is_none_or(is_sure) =>
                {
                    Some((name, effect))
                }
                Match::Maybe if effect >= base => Some((name, Effect::Unknown)),
                _ => None,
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
    let named = named.map(|(_, arg)| arg).chain(command.settings.get(name));
    command.values(name).chain(named.map(String::as_str)).collect()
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
    pack.passes_on(&command.path, !command.is_unknown()) && !is_unsure
}

fn is_unexpanded(word: &str) -> bool {
    word.starts_with(['$', '`'])
}
