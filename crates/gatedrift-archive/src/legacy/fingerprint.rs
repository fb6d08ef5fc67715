//! The fingerprint of an archive of format 1 or 2, which is spread over its plan and its scenarios.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::json::read_json;
use crate::{Campaign, Digest, Error, Fingerprint, Input, SkillPlan, Subject, Tree, Value};

/// The inputs that format 2 added to `campaign.json`, each named by an English phrase.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Extras {
    fingerprint: Phrases,
}

#[derive(Default, Deserialize)]
struct Phrases {
    inputs: Vec<(Subject, Phrase)>,
}

#[derive(Deserialize)]
struct Phrase {
    name: String,
    value: String,
}

/// Format 2 kept this as JSON in the place of a staged file's path.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Staging {
    plugin: Option<Named>,
    instructions: Option<String>,
    neighbours: Vec<Json>,
    env: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

/// `tree` gives the archive's copy of a skill or a fixture, if it is intact.
pub(crate) fn read(
    plan_file: &Utf8Path,
    campaign: &Campaign,
    scenarios: &[Json],
    tree: impl Fn(&Digest) -> Option<Tree>,
) -> Result<Fingerprint, Error> {
    let phrases = read_json::<Extras>(plan_file)?.fingerprint.inputs;
    let recorded = |subject: &Subject, name: &str| {
        let found = phrases.iter().find(|(owner, it)| owner == subject && it.name == name);
        found.map(|(_, it)| Value::text(&it.value))
    };
    let mut fingerprint = Fingerprint::of_plan(campaign);
    let mut add_if_recorded = |subject: &Subject, input, name| match recorded(subject, name) {
        None => fingerprint.add_unknown(subject, input),
        value => fingerprint.add(subject.clone(), [(input, value)]),
    };
    for plan in &campaign.scenarios {
        let subject = Subject::Scenario(plan.id.clone());
        add_if_recorded(&subject, Input::EarlierCommits, "the earlier commits");
        add_if_recorded(&subject, Input::TrackedFiles, "the tracked files");
    }
    for (subject, _) in campaign.tiers_by_subject() {
        add_if_recorded(&subject, Input::Environment, "the environment");
    }
    for (subject, tier) in campaign.tiers_by_subject() {
        fingerprint.add_unknown(&subject, Input::ProgramFiles);
        fingerprint.add_unknown(&subject, Input::PassedEnvironment);
        let settings = Value::digest(&tier.identity.fingerprint);
        fingerprint.add(subject, [(Input::Settings, Some(settings))]);
    }
    let mut fixtures = BTreeMap::new();
    for (plan, scenario) in campaign.scenarios.iter().zip(scenarios) {
        let staging = scenario["staged"]["/staging"].as_str().unwrap_or_default();
        let staging: Staging = serde_json::from_str(staging).unwrap_or_default();
        let subject = Subject::Scenario(plan.id.clone());
        let fixture = fixtures.entry(&plan.fixture).or_insert_with(|| {
            tree(&plan.fixture).map_or(Value::digest(&plan.fixture), |it| Value::tree(&it))
        });
        let given = [
            (Input::Fixture, Some(fixture.clone())),
            (Input::Prompt, Some(Value::digest(&plan.prompt))),
            (Input::Neighbours, recorded(&subject, "the neighbours")),
            (Input::Setup, recorded(&subject, "the setup")),
            (Input::Environment, Value::variables(&staging.env)),
        ];
        fingerprint.add(subject, given.into_iter().chain(settings(scenario)));
        for variant in campaign.variant_axis() {
            let skill = plan.skill(variant.as_deref());
            let inputs = skill.map(|it| under_test(it, tree(&it.tree), scenario, &staging));
            let subject = Subject::Variant { scenario: plan.id.clone(), variant };
            fingerprint.add(subject, inputs.unwrap_or_default());
        }
    }
    Ok(fingerprint)
}

fn settings(scenario: &Json) -> [(Input, Option<Value>); 4] {
    let (mut stubs, mut git) = (scenario["stubs"].clone(), scenario["git"].clone());
    let set_in_each = |list: Option<&mut Json>, key: &str, value: Json| {
        let tables = list.and_then(Json::as_array_mut).into_iter().flatten();
        tables.filter_map(|table| table.get_mut(key)).for_each(|it| *it = value.clone());
    };
    set_in_each(stubs.get_mut("packs"), "origin", "".into());
    set_in_each(git.get_mut("commit"), "from", Json::Null);
    git.get_mut("uncommitted").map(Json::take);
    let part = |name: &str| scenario["timeout"][name].as_f64().unwrap_or_default();
    [
        (Input::Stubs, Some(Value::settings(stubs))),
        (Input::GitHistory, Some(Value::settings(git))),
        (Input::Timeout, Some(Value::text(format!("{}s", part("secs") + part("nanos") / 1e9)))),
        (Input::UserTurns, scenario["user"].get("max_turns").map(Value::text)),
    ]
}

/// One digest covered the skill, the plugin and the instructions, so they are read from the copy.
fn under_test(
    plan: &SkillPlan,
    copy: Option<Tree>,
    scenario: &Json,
    staging: &Staging,
) -> Vec<(Input, Option<Value>)> {
    let skill = Input::Skill(plan.name.clone());
    let Some(copy) = copy else { return vec![(skill, Some(Value::digest(&plan.tree)))] };
    let Staging { plugin, instructions, neighbours, .. } = staging;
    if plugin.is_none() && instructions.is_none() && neighbours.is_empty() {
        return vec![(skill, Some(Value::tree(&copy)))];
    }
    let folder = |name| Some(Value::tree(&copy.subtree(name)));
    let name = instructions.as_ref().and_then(|path| Utf8Path::new(path).file_name());
    let file = copy.get("instructions.md").zip(name).map(|(file, name)| {
        let mut tree = Tree::default();
        tree.insert(name, file.clone());
        Value::tree(&tree)
    });
    let tested = scenario["skill"]["name"].as_str();
    let mut inputs = vec![(Input::Instructions, file)];
    match plugin {
        Some(Named { name }) => inputs.extend([
            (Input::Plugin(name.clone()), folder("plugin")),
            (Input::EntryPoint, tested.map(Value::text)),
        ]),
        None => inputs.extend(tested.map(|_| (skill, folder("skill")))),
    }
    inputs
}
