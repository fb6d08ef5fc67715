//! What a campaign's trials were given, as named inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::difference::Difference;
use super::input::{Input, Subject};
use super::value::Value;
use crate::{Listing, TrialId};

/// Stands for an input that a campaign does not have.
const NONE: &str = "none";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Fingerprint {
    inputs: BTreeMap<Subject, BTreeMap<Input, Value>>,
    /// Inputs whose values are not known, and so are never compared.
    unknown: BTreeSet<(Subject, Input)>,
}

impl Fingerprint {
    /// An input with no value is one that the subject does not have.
    pub fn add(
        &mut self,
        subject: Subject,
        inputs: impl IntoIterator<Item = (Input, Option<Value>)>,
    ) {
        let inputs = inputs.into_iter().filter_map(|(input, value)| Some((input, value?)));
        self.inputs.entry(subject).or_default().extend(inputs);
    }

    pub fn add_unknown(&mut self, subject: &Subject, input: Input) {
        self.unknown.insert((subject.clone(), input));
    }

    pub fn without(mut self, input: &Input) -> Self {
        self.inputs.values_mut().for_each(|inputs| drop(inputs.remove(input)));
        self
    }

    /// Everything that could make trials of the two behave, or be counted, differently.
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        self.differences_in(self.inputs.keys().cloned(), after)
    }

    /// The differences in what one of its trials is given. There are none if it could stand in for
    /// the other campaign's trial of the same name in `variant`.
    pub fn trial_differences(
        &self,
        trial: &TrialId,
        after: &Self,
        variant: &Option<String>,
    ) -> Vec<Difference> {
        let TrialId { scenario, tier, .. } = trial.clone();
        let [ours, theirs] = [&trial.variant, variant]
            .map(|it| Subject::Variant { scenario: scenario.clone(), variant: it.clone() });
        let own = Subject::Scenario(scenario.clone());
        let has_user = self.inputs.get(&own).is_some_and(|it| it.contains_key(&Input::UserTurns));
        let subjects = [own, Subject::Tier(tier)];
        let around = [Subject::Containment].into_iter().chain(has_user.then_some(Subject::User));
        let rest = self.differences_in(subjects.into_iter().chain(around), after);
        [self.compare(&ours, after, &theirs), rest].concat()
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
        let (Some(old), Some(new)) = (self.inputs.get(ours), after.inputs.get(theirs)) else {
            return Vec::new();
        };
        let owner: &dyn Display = match ours {
            Subject::Tier(_) if ours != theirs => &" of the tier",
            _ => ours,
        };
        let is_known = |input: &&Input| {
            !self.unknown.contains(&(ours.clone(), (*input).clone()))
                && !after.unknown.contains(&(theirs.clone(), (*input).clone()))
        };
        let inputs = BTreeSet::from_iter(old.keys().chain(new.keys()).filter(is_known));
        let compare =
            |input| difference(format!("{input}{owner}"), [old.get(input), new.get(input)]);
        inputs.into_iter().filter_map(compare).collect()
    }
}

fn difference(what: String, values: [Option<&Value>; 2]) -> Option<Difference> {
    let parts = match values {
        [Some(old), Some(new)] if old.matches(new) => return None,
        [Some(Value { listing: Some(old), .. }), Some(Value { listing: Some(new), .. })] => {
            old.changed(new)
        }
        _ => Vec::new(),
    };
    let texts = values.map(|value| value.map_or(NONE, |it| &it.text));
    Some(Difference { parts, ..Difference::of(what, texts)? })
}

/// `inputs/fingerprint.json`. A listing is stored once, however many scenarios share it.
#[derive(Serialize, Deserialize)]
struct Stored {
    inputs: Vec<(Subject, Vec<(Input, Value)>)>,
    unknown: BTreeSet<(Subject, Input)>,
    /// By the text of their values.
    listings: BTreeMap<String, Arc<Listing>>,
}

impl From<Fingerprint> for Stored {
    fn from(Fingerprint { inputs, unknown }: Fingerprint) -> Self {
        let values = inputs.values().flat_map(BTreeMap::values);
        let listings = values.filter_map(|it| Some((it.text.clone(), it.listing.clone()?)));
        let listings = listings.collect();
        let inputs = inputs.into_iter().map(|(subject, it)| (subject, Vec::from_iter(it)));
        Self { inputs: inputs.collect(), unknown, listings }
    }
}

impl From<Stored> for Fingerprint {
    fn from(Stored { inputs, unknown, listings }: Stored) -> Self {
        let listed = |(input, mut value): (Input, Value)| {
            value.listing = listings.get(&value.text).cloned();
            (input, value)
        };
        let inputs = inputs.into_iter();
        let inputs = inputs.map(|(subject, it)| (subject, it.into_iter().map(listed).collect()));
        Self { inputs: inputs.collect(), unknown }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{File, Tree};

    fn scenario() -> Subject {
        Subject::Scenario("s".into())
    }

    /// As it is after it has been stored and read again.
    fn with(input: Input, value: Option<Value>) -> Fingerprint {
        let mut fingerprint = Fingerprint::default();
        fingerprint.add(scenario(), [(input, value)]);
        serde_json::from_value(json!(fingerprint)).unwrap()
    }

    fn changed(before: &Fingerprint, after: &Fingerprint) -> Vec<String> {
        before
            .differences(after)
            .iter()
            .map(|it| format!("{}{}", it.what, Difference::name_parts(&it.parts)))
            .collect()
    }

    #[test]
    fn a_field_that_a_later_version_adds_and_leaves_unset_is_no_difference() {
        let stubs = |settings| with(Input::Stubs, Some(Value::settings(settings)));
        let old = stubs(json!({"a": 1, "b": [{"c": false}]}));
        assert_eq!(changed(&old, &stubs(json!({"b": [{"c": false, "d": null}], "a": 1}))), [""; 0]);
        assert_eq!(changed(&old, &stubs(json!({"a": 1, "b": [{}]}))), ["the stubs of scenario s"]);
    }

    #[test]
    fn an_input_that_one_side_lacks_differs_unless_it_is_unknown_there() {
        let setup = |command: Option<&str>| with(Input::Setup, command.map(Value::text));
        let (mut old, new) = (setup(None), setup(Some("make")));
        for found in [changed(&old, &new), changed(&new, &old), changed(&new, &setup(Some("ant")))]
        {
            assert_eq!(found, ["the setup of scenario s"]);
        }
        old.add_unknown(&scenario(), Input::Setup);
        assert_eq!([changed(&old, &new), changed(&new, &old)].concat(), [""; 0]);
    }

    #[test]
    fn a_change_names_its_files() {
        let fixture = |files: &[(&str, &str)]| {
            let mut tree = Tree::default();
            files.iter().for_each(|(path, text)| tree.insert(path, File::plain(text)));
            with(Input::Fixture, Some(Value::tree(&tree)))
        };
        let old = fixture(&[("edited", "a"), ("gone", "a"), ("same", "a")]);
        let new = fixture(&[("edited", "b"), ("new/1", "a"), ("new/2", "a"), ("same", "a")]);
        let expected = "the fixture of scenario s (edited, gone, new/1 and 1 more)";
        assert_eq!(changed(&old, &new), [expected]);
    }

    #[test]
    fn a_new_secret_is_no_change_but_a_new_setting_is() {
        let env = |key: &str, url: &str| {
            let pairs = [("API_KEY", key), ("URL", url)].map(|(a, b)| (a.to_owned(), b.to_owned()));
            with(Input::Environment, Value::variables(&BTreeMap::from(pairs)))
        };
        let old = env("one", "db://me:h4x0r1@a.test");
        assert_eq!(changed(&old, &env("two", "db://me:h4x0r2@a.test")), [""; 0]);
        let moved = env("one", "db://me:h4x0r1@b.test");
        assert_eq!(changed(&old, &moved), ["the environment of scenario s (URL)"]);
    }
}
