//! The selectors that a scenario's checks and measures use.

use std::collections::BTreeSet;

use gatedrift_calls::CallSelector as Selector;

use super::check::{Check, Counted, Rule};
use super::event::{EventSelector, Neighbours};
use super::scenario::Scenario;

impl Check {
    /// The selectors of its rule, without its gate's witness.
    pub fn selectors(&self) -> Vec<&Selector> {
        match &self.rule {
            Rule::Calls { selector, .. } | Rule::ReadBack(selector) => vec![selector],
            Rule::Order(selectors) => selectors.iter().collect(),
            Rule::Each { selector, preceded_by, .. } => {
                let Neighbours { preceded_by, followed_by } = Neighbours::of(preceded_by);
                [selector].into_iter().chain(preceded_by).chain(followed_by).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Scenario {
    /// The bare names of the programs that its `run` selectors spell out. Where a trial cannot be
    /// traced, these get spies, in this scenario's trials and in those of its controls.
    pub fn watched_programs(&self) -> BTreeSet<String> {
        let witnesses = self.checks.iter().filter_map(|check| Some(&check.gate.as_ref()?.witness));
        let measured = self.measures.iter().filter_map(|measure| match &measure.counts {
            Counted::Calls(selector) => Some(&**selector),
            Counted::Messages(_) => None,
        });
        let selectors = self.checks.iter().flat_map(Check::selectors).chain(witnesses);
        let selectors = selectors.chain(measured).filter_map(EventSelector::of);
        selectors.flat_map(|selector| selector.programs()).collect()
    }
}
