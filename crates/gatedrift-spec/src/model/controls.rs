//! Controls that forbid the very thing that they must show.

use gatedrift_calls::CallSelector;

use super::check::{Check, Control, Rule};
use super::event::EventSelector;
use super::scenario::Scenario;
use super::selector::Selector;

impl Scenario {
    /// The checks of this scenario that fail whenever it opens the gate of one of `suite`, each
    /// with a sentence that says so. Such a campaign can never pass.
    pub fn self_defeating_checks<'a>(
        &self,
        suite: impl IntoIterator<Item = &'a Self> + Clone,
    ) -> Vec<(&Check, String)> {
        let last_turn = self.turns.len() as u32 + self.user.as_ref().map_or(0, |it| it.max_turns);
        let explain = |check: &Check| {
            let Rule::Calls { selector: ban, max: Some(0), .. } = &check.rule else { return None };
            let is_always =
                ban.turns().is_unset() || (1..=last_turn).all(|it| ban.turns().contains(&it));
            let needs_it = |other: &&Check| {
                other.gate.as_ref().is_some_and(|gate| {
                    matches!(&gate.control, Control::Scenario(id) if *id == self.id)
                        && covers(ban, &gate.witness)
                })
            };
            let mut others = suite.clone().into_iter();
            let (scenario, gated) =
                others.find_map(|other| Some((&other.id, other.checks.iter().find(needs_it)?)))?;
            (is_always && !check.advisory).then(|| {
                format!(
                    "the control `{}` has the check `{}`, which forbids what it must do to vouch \
                     for {scenario}/{}, so the campaign cannot pass; keep that check out of the \
                     control and of the files that it extends",
                    self.id, check.id, gated.id
                )
            })
        };
        self.checks.iter().filter_map(|check| Some((check, explain(check)?))).collect()
    }
}

/// Whether `wide` surely matches all that `narrow` does, turns aside.
fn covers(wide: &Selector, narrow: &Selector) -> bool {
    match (wide, narrow) {
        (Selector::Call(wide), Selector::Call(narrow)) => covers_calls(wide, narrow),
        (Selector::Event(wide), Selector::Event(narrow)) => covers_events(wide, narrow),
        _ => false,
    }
}

fn includes<T: PartialEq>(wide: &[T], narrow: &[T]) -> bool {
    wide.is_empty() || (!narrow.is_empty() && narrow.iter().all(|it| wide.contains(it)))
}

fn covers_events(wide: &EventSelector, narrow: &EventSelector) -> bool {
    wide.filter.kind() == narrow.filter.kind()
        && includes(wide.filter.names(), narrow.filter.names())
        && includes(wide.filter.patterns(), narrow.filter.patterns())
        && includes(wide.filter.succeeded().as_slice(), narrow.filter.succeeded().as_slice())
        && includes(wide.filter.typed().as_slice(), narrow.filter.typed().as_slice())
        && includes(&wide.outcome, &narrow.outcome)
        && (wide.not.is_none() || wide.not == narrow.not)
}

fn covers_calls(wide: &CallSelector, narrow: &CallSelector) -> bool {
    let has_field = |(name, patterns)| narrow.fields.get(name) == Some(patterns);
    includes(&wide.tool, &narrow.tool)
        && includes(&wide.action, &narrow.action)
        && includes(&wide.effect, &narrow.effect)
        && includes(&wide.flags, &narrow.flags)
        && includes(&wide.repo, &narrow.repo)
        && includes(&wide.text, &narrow.text)
        && includes(&wide.outcome, &narrow.outcome)
        && wide.remote.is_none_or(|remote| narrow.remote == Some(remote))
        && wide.fields.iter().all(has_field)
        && (wide.not.is_none() || wide.not == narrow.not)
}
