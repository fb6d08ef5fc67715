//! A pack's short ways of giving effects: the `effects` and `verbs` lists, and a shared `effect_with`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Pack};
use crate::call::Effect;
use crate::problem::Problem;

/// Names, by their effect.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct EffectLists {
    local: Vec<String>,
    read: Vec<String>,
    write: Vec<String>,
    unknown: Vec<String>,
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
