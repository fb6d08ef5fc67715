//! A pack's short ways of giving effects: the lists of `effects` and `verbs`, and shared keys.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Also, Flags, Pack};
use crate::call::Effect;
use crate::problem::{Problem, not_one_of};

/// Names, by their effect.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EffectLists {
    local: Vec<String>,
    read: Vec<String>,
    write: Vec<String>,
    unknown: Vec<String>,
}

/// Keys that are added to each of some actions.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Shared {
    /// Their names, written as in `effects`.
    actions: Vec<String>,
    flags: Flags,
    effect_with: BTreeMap<String, Effect>,
    also: Vec<Also>,
    object: Option<String>,
}

impl EffectLists {
    fn entries(self) -> impl DoubleEndedIterator<Item = (Effect, String)> {
        let lists = [
            (Effect::Local, self.local),
            (Effect::Read, self.read),
            (Effect::Write, self.write),
            (Effect::Unknown, self.unknown),
        ];
        lists.into_iter().flat_map(|(effect, list)| list.into_iter().map(move |it| (effect, it)))
    }
}

impl Pack {
    /// Turns the lists into actions.
    pub(super) fn expand_effects(&mut self) -> Result<(), Problem> {
        for (effect, entry) in std::mem::take(&mut self.effects).entries() {
            for name in names(&entry) {
                let action = Action { effect, ..Action::default() };
                if self.actions.insert(name.clone(), action).is_some() {
                    let message = format!("action `{name}` is declared twice; keep one");
                    return Err(Problem::at(&["effects", &effect.to_string()], message));
                }
            }
        }
        for (effect, entry) in std::mem::take(&mut self.verbs).entries().rev() {
            let action = |verb: &str| (verb.into(), Action { effect, ..Action::default() });
            self.by_verb.extend(entry.split_whitespace().map(action));
        }
        for shared in std::mem::take(&mut self.shared) {
            for name in shared.actions.iter().flat_map(|entry| names(entry)) {
                let Some(action) = self.actions.get_mut(&name) else {
                    let known = self.actions.keys().map(String::as_str);
                    return Err(Problem::at(&["shared"], not_one_of("action", &name, known)));
                };
                action.flags.extend(&shared.flags);
                action.effect_with.extend(shared.effect_with.clone());
                action.also.extend(shared.also.clone());
                action.object = action.object.take().or(shared.object.clone());
            }
        }
        let all = self.actions.values_mut().chain(self.by_verb.iter_mut().map(|(_, it)| it));
        for action in all.filter(|action| action.effect == Effect::Write) {
            for (flag, effect) in &self.effect_with {
                action.effect_with.entry(flag.clone()).or_insert(*effect);
            }
        }
        Ok(())
    }
}

fn names(entry: &str) -> Vec<String> {
    let Some((group, verbs)) = entry.split_once(':') else { return vec![entry.into()] };
    let name = |verb| format!("{group} {verb}").trim_start().to_owned();
    verbs.split_whitespace().map(name).collect()
}
