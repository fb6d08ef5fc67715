//! What a campaign's trials were given, as named inputs. Resuming, merging, reusing, `compare` and
//! `--current` all ask it what has changed, so they cannot disagree.

mod inputs;
mod subject;

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub(crate) use self::inputs::{of_controls, of_scenario, of_tier};
use self::subject::Input;
pub use self::subject::Subject;
pub(crate) use self::subject::compare;
use crate::{Campaign, Difference, ScenarioPlan, TrialId};

/// It goes up when an input's value comes to mean something else. A new input needs no new version.
pub(crate) const VERSION: u32 = 1;

/// The part of a fingerprint that `campaign.json` holds. The rest is derived when it is read, from
/// the plan and the scenarios, so that the same code derives it for an old archive and a new run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) version: u32,
    inputs: Vec<(Subject, Input)>,
}

#[derive(Clone, Debug, Default)]
pub struct Fingerprint {
    inputs: BTreeMap<Subject, Vec<Input>>,
    added: Vec<(Subject, Input)>,
}

impl Fingerprint {
    /// `scenarios` are those that the archive keeps, as loaded.
    pub fn new(campaign: &Campaign, scenarios: &impl Serialize) -> Self {
        let mut inputs = inputs::of_campaign(campaign);
        inputs::add_settings(&mut inputs, &serde_json::json!(scenarios));
        Self { inputs, added: Vec::new() }
    }

    /// That of scenarios alone, with no tiers and no variants.
    pub fn of_scenarios(plans: &[ScenarioPlan], scenarios: &impl Serialize) -> Self {
        let mut inputs = inputs::of_scenarios(plans, &[None]);
        inputs::add_settings(&mut inputs, &serde_json::json!(scenarios));
        Self { inputs, added: Vec::new() }
    }

    /// Adds an input that neither the plan nor the scenarios show. A campaign that lacks it differs,
    /// so add it only where it is in use.
    pub fn add(&mut self, subject: Subject, name: &str, value: impl Display) {
        self.insert(subject, Input::new(name, value));
    }

    /// Adds an input that older archives had, but did not record. They are not compared on it.
    pub fn add_detail(&mut self, subject: Subject, name: &str, value: impl Display) {
        self.insert(subject, Input { detail: true, ..Input::new(name, value) });
    }

    fn insert(&mut self, subject: Subject, input: Input) {
        self.inputs.entry(subject.clone()).or_default().push(input.clone());
        self.added.push((subject, input));
    }

    pub(crate) fn stored(&self) -> Stored {
        Stored { version: VERSION, inputs: self.added.clone() }
    }

    pub(crate) fn with(mut self, stored: &Stored) -> Self {
        stored.inputs.iter().cloned().for_each(|(subject, input)| self.insert(subject, input));
        self
    }

    /// Everything that could make trials of the two behave, or be counted, differently.
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        self.differences_in(self.inputs.keys().cloned(), after)
    }

    /// The differences in what one trial is given. There are none if it could stand in for the
    /// other campaign's trial of the same name.
    pub fn trial_differences(&self, trial: &TrialId, after: &Self) -> Vec<Difference> {
        let TrialId { scenario, tier, variant, .. } = trial.clone();
        let own = Subject::Scenario(scenario.clone());
        let has_user = self.of(&own).iter().any(|input| input.name == inputs::SIMULATED_USER);
        let subjects = [Subject::Variant { scenario, variant }, own, Subject::Tier(tier)];
        let around = [Subject::Containment].into_iter().chain(has_user.then_some(Subject::User));
        self.differences_in(subjects.into_iter().chain(around), after)
    }

    /// The differences in those of `subjects` that both have, each once.
    pub fn differences_in(
        &self,
        subjects: impl IntoIterator<Item = Subject>,
        after: &Self,
    ) -> Vec<Difference> {
        let mut found = Vec::new();
        for subject in subjects {
            for difference in self.compare(&subject, after, &subject) {
                found.extend(Some(difference).filter(|new| !found.contains(new)));
            }
        }
        found
    }

    /// The differences between one subject of this and another of `after`, such as two tiers.
    pub fn compare(&self, ours: &Subject, after: &Self, theirs: &Subject) -> Vec<Difference> {
        let (Some(before), Some(after)) = (self.inputs.get(ours), after.inputs.get(theirs)) else {
            return Vec::new();
        };
        match ours {
            Subject::Tier(_) if ours != theirs => compare(before, after, " of the tier"),
            _ => compare(before, after, ours),
        }
    }

    fn of(&self, subject: &Subject) -> &[Input] {
        self.inputs.get(subject).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Digest;

    fn of(scenario: Value) -> Fingerprint {
        let digest = || Digest::of_bytes(b"");
        let (id, controls, skills) = ("s".into(), Vec::new(), Vec::new());
        let plan = ScenarioPlan {
            id,
            controls,
            skills,
            fixture: digest(),
            prompt: digest(),
            stubs: digest(),
        };
        Fingerprint::of_scenarios(&[plan], &[scenario])
    }

    fn changed(before: &Fingerprint, after: &Fingerprint) -> Vec<String> {
        before.differences(after).into_iter().map(|it| it.what).collect()
    }

    #[test]
    fn a_field_that_a_later_version_adds_and_leaves_unset_is_no_difference() {
        let old = of(json!({"id": "s", "stubs": {"a": 1, "b": [{"c": false}]}}));
        let new = of(json!({"id": "s", "stubs": {"b": [{"c": false, "d": null}], "a": 1}}));
        assert_eq!(changed(&old, &new), [""; 0]);
        let edited = of(json!({"id": "s", "stubs": {"a": 1, "b": [{}]}}));
        assert_eq!(changed(&old, &edited), ["the stubs of scenario s"]);
    }

    #[test]
    fn an_input_that_one_side_lacks_differs_unless_it_is_a_detail() {
        let old = of(json!({"id": "s"}));
        let with = |value| {
            let mut new = old.clone();
            new.add_detail(Subject::Scenario("s".into()), "the detail", value);
            new
        };
        assert_eq!(changed(&old, &with(1)), [""; 0]);
        assert_eq!(changed(&with(1), &with(2)), ["the detail of scenario s"]);

        let mut new = old.clone();
        new.add(Subject::Scenario("s".into()), "the setup", "make");
        for found in [changed(&old, &new), changed(&old.clone().with(&new.stored()), &old)] {
            assert_eq!(found, ["the setup of scenario s"]);
        }
    }
}
