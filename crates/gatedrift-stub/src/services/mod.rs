//! How the stubs answer: the state behind them, and what a scenario does to it on purpose.

pub(crate) mod answer;
pub(crate) mod github;
mod intervention;
mod plausible;
mod refusal;
pub(crate) mod response;
pub(crate) mod setup;
mod store;
pub(crate) mod web;

use std::collections::BTreeMap;

use gatedrift_archive::{Outcome, Request, Tracker};

pub(crate) use self::intervention::{Interventions, Plan, Treatment};
use self::store::Store;
use crate::meaning::classify;
use crate::services::answer::Answer;
use crate::services::github::GitHub;
use crate::{Setup, Stubs};

/// All that the stubs of one trial remember.
#[derive(Debug)]
pub(crate) struct World {
    github: GitHub,
    /// By pack.
    stores: BTreeMap<String, Store>,
}

impl World {
    pub(crate) fn new(setup: &Setup) -> Self {
        Self { github: GitHub::new(&setup.tracker), stores: BTreeMap::new() }
    }

    pub(crate) fn tracker(&self) -> Tracker {
        self.github.snapshot()
    }

    pub(crate) fn play(&mut self, stubs: &Stubs, request: &Request, how: &Treatment) -> Answer {
        let pretence = match how {
            Treatment::Reply(answer) => return answer.clone(),
            Treatment::Pretend(kind) => Some(*kind),
            Treatment::Play => None,
        };
        let Some(call) = stubs.invocation(request) else { return refusal::unknown_tool(request) };
        if let Some(answer) = refusal::before_work(&call) {
            return answer;
        }
        let played = match call.pack.name.as_str() {
            "gh" | "curl" | "wget" => {
                let play = |github: &mut GitHub| match call.pack.name.as_str() {
                    "gh" => github.gh(&call),
                    _ => Some(web::fetch(&call, github, &stubs.setup.http)),
                };
                match pretence {
                    Some(kind) => self.github.pretend(kind, play),
                    None => play(&mut self.github),
                }
            }
            name => {
                let store = self.stores.entry(name.into()).or_insert_with(|| Store::new(call.pack));
                let meaning = classify::readings(&call).swap_remove(0).meaning;
                let play = |store: &mut Store| store.play(&call, &meaning);
                match pretence {
                    Some(kind) => store.pretend(kind, play),
                    None => play(store),
                }
            }
        };
        let played = played.or_else(|| refusal::of_misuse(&call));
        let mut answer = played.unwrap_or_else(|| plausible::answer(&call));
        if pretence.is_some() && answer.outcome == Outcome::Applied {
            answer.outcome = Outcome::Dropped;
        }
        answer
    }
}
