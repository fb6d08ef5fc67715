//! The inputs that a plan and its scenarios show.

use std::collections::BTreeMap;

use serde_json::Value;

use super::subject::{Input, NONE, Subject};
use crate::{Campaign, Digest, ScenarioPlan, TierPlan};

/// The input that only a scenario with a simulated user has.
pub(super) const SIMULATED_USER: &str = "the simulated user's turns";

const STUBS: &str = "the stubs";

type Inputs = BTreeMap<Subject, Vec<Input>>;

pub(super) fn of_campaign(campaign: &Campaign) -> Inputs {
    let mut inputs = of_scenarios(&campaign.scenarios, &campaign.variant_axis());
    let plan = vec![
        Input::new("the number of trials", campaign.trials),
        Input::new("early stopping", campaign.early_stop),
        Input::new("--mechanical", campaign.mechanical),
        Input::new("the scenarios", list(campaign.scenarios.iter().map(|it| &it.id))),
        Input::new("the tiers", list(campaign.tiers.iter().map(|it| &it.name))),
        Input::new("the variants", list(campaign.variants.iter().map(|it| &it.name))),
    ];
    inputs.insert(Subject::Plan, plan);
    inputs.insert(Subject::Containment, vec![Input::new("the containment", campaign.containment)]);
    for (role, tier) in [(Subject::Judge, &campaign.judge), (Subject::User, &campaign.user)] {
        inputs.insert(role, tier.as_ref().map(of_tier).unwrap_or_default());
    }
    inputs.extend(campaign.tiers.iter().map(|it| (Subject::Tier(it.name.clone()), of_tier(it))));
    inputs
}

pub(super) fn of_scenarios(plans: &[ScenarioPlan], variants: &[Option<String>]) -> Inputs {
    let mut inputs = Inputs::new();
    for plan in plans {
        inputs.insert(Subject::Scenario(plan.id.clone()), of_scenario(plan));
        inputs.insert(Subject::Controls(plan.id.clone()), of_controls(plan));
        for variant in variants {
            let skill = plan.skill(variant.as_deref());
            let skill =
                skill.map(|it| Input::new(format!("the skill {}", it.name), it.tree.short()));
            let subject = Subject::Variant { scenario: plan.id.clone(), variant: variant.clone() };
            inputs.insert(subject, Vec::from_iter(skill));
        }
    }
    inputs
}

pub(crate) fn of_scenario(plan: &ScenarioPlan) -> Vec<Input> {
    vec![
        Input::new("the fixture", plan.fixture.short()),
        Input::new("the prompt", plan.prompt.short()),
        Input::new(STUBS, plan.stubs.short()),
    ]
}

pub(crate) fn of_controls(plan: &ScenarioPlan) -> Vec<Input> {
    vec![Input::new("the controls", list(&plan.controls))]
}

/// Where its login comes from is no input.
pub(crate) fn of_tier(tier: &TierPlan) -> Vec<Input> {
    vec![
        Input::new("the host", tier.host),
        Input::new("the model", tier.model.as_deref().unwrap_or("the host's default")),
        Input::new("the host version", tier.version.as_deref().unwrap_or("unknown")),
        Input::new("the settings", tier.fingerprint.short()),
    ]
}

/// Adds what the loaded scenarios say. The plan's own digest of the stubs gives way, since it would
/// change with any new field of theirs.
pub(super) fn add_settings(inputs: &mut Inputs, scenarios: &Value) {
    for scenario in scenarios.as_array().into_iter().flatten() {
        let id = scenario["id"].as_str().unwrap_or_default();
        let Some(inputs) = inputs.get_mut(&Subject::Scenario(id.into())) else { continue };
        let (mut stubs, mut git) = (scenario["stubs"].clone(), scenario["git"].clone());
        // Where a pack or a folder lies is no part of what it holds.
        forget(stubs.get_mut("packs"), "origin");
        forget(git.get_mut("commit"), "from");
        // Its files are part of the fixture's digest.
        forget(Some(&mut git), "uncommitted");

        let part = |name: &str| scenario["timeout"][name].as_f64().unwrap_or_default();
        inputs.retain(|input| input.name != STUBS);
        inputs.push(Input::new(STUBS, digest(stubs).short()));
        inputs.push(Input::new("the git history", digest(git).short()));
        inputs.push(Input::new("the timeout", format!("{}s", part("secs") + part("nanos") / 1e9)));
        inputs.extend(scenario["user"].get("max_turns").map(|it| Input::new(SIMULATED_USER, it)));
    }
}

/// Removes a key from a table, or from each table of a list.
fn forget(value: Option<&mut Value>, key: &str) {
    match value {
        Some(Value::Array(tables)) => tables.iter_mut().for_each(|it| forget(Some(it), key)),
        Some(Value::Object(table)) => drop(table.remove(key)),
        _ => {}
    }
}

/// A digest of the keys that are set, whatever their order. A new field must be null or left out
/// while it is unset.
fn digest(mut value: Value) -> Digest {
    drop_unset(&mut value);
    value.sort_all_objects();
    Digest::of(&value)
}

fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(table) => {
            table.retain(|_, it| !it.is_null());
            table.values_mut().for_each(drop_unset);
        }
        _ => {}
    }
}

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.into_iter().map(String::as_str).collect();
    if names.is_empty() { NONE.into() } else { names.join(", ") }
}
