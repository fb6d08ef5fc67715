//! What changed between two plans. Trials may be pooled only where nothing did.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::{Campaign, ScenarioPlan, SkillPlan, TierPlan};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// Such as `the model of tier haiku`.
    pub what: String,
    pub before: String,
    pub after: String,
}

impl Difference {
    /// `None` if the two read the same.
    pub fn of(what: impl Display, [before, after]: [impl Display; 2]) -> Option<Self> {
        let (before, after) = (before.to_string(), after.to_string());
        (before != after).then(|| Self { what: what.to_string(), before, after })
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} → {}", self.what, self.before, self.after)
    }
}

impl Campaign {
    /// Everything that could make trials of the two behave, or be counted, differently.
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        let both = [self, after];
        let mut found: Vec<_> = [
            Difference::of("the number of trials", both.map(|plan| plan.trials)),
            Difference::of("early stopping", both.map(|plan| plan.early_stop)),
            Difference::of("--mechanical", both.map(|plan| plan.mechanical)),
            Difference::of("the scenarios", both.map(|plan| list(&plan.scenarios, |s| &s.id))),
            Difference::of("the tiers", both.map(|plan| list(&plan.tiers, |tier| &tier.name))),
            Difference::of("the variants", both.map(|plan| list(&plan.variants, |v| &v.name))),
        ]
        .into_iter()
        .flatten()
        .collect();
        found.extend(self.setting_differences(after));
        let scenarios = self.scenarios.iter().filter_map(|s| Some((s, after.scenario(&s.id)?)));
        for (scenario, other) in scenarios {
            for variant in self.variant_axis().iter().filter(|v| after.variant_axis().contains(v)) {
                let skills = [scenario, other].map(|plan| plan.skill(variant.as_deref()));
                found.extend(SkillPlan::difference(skills).filter(|new| !found.contains(new)));
            }
            found.extend(scenario.differences(other));
        }
        for (tier, other) in self.tiers.iter().filter_map(|t| Some((t, after.tier(&t.name)?))) {
            found.extend(tier.differences(other, &format!("tier {}", tier.name)));
        }
        found
    }

    /// The differences in what surrounds every trial: containment, judge and simulated user.
    pub fn setting_differences(&self, after: &Self) -> Vec<Difference> {
        let mut found = Vec::from_iter(Difference::of(
            "the containment",
            [self.containment, after.containment],
        ));
        let roles = [
            ("the judge", [&self.judge, &after.judge]),
            ("the simulated user", [&self.user, &after.user]),
        ];
        for (role, both) in roles {
            match both {
                [Some(before), Some(after)] => found.extend(before.differences(after, role)),
                _ => found.extend(Difference::of(
                    role,
                    both.map(|plan| plan.as_ref().map_or("none".into(), |p| p.host.to_string())),
                )),
            }
        }
        found
    }
}

impl ScenarioPlan {
    /// The differences other than in the skill, which depends on the variant.
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        let both = [self, after];
        let of = |what, values: [&str; 2]| {
            Difference::of(format_args!("the {what} of scenario {}", self.id), values)
        };
        let controls = both.map(|plan| list(&plan.controls, |id| id));
        let found = [
            of("fixture", both.map(|plan| plan.fixture.short())),
            of("prompt", both.map(|plan| plan.prompt.short())),
            of("stubs", both.map(|plan| plan.stubs.short())),
            of("controls", controls.each_ref().map(String::as_str)),
        ];
        found.into_iter().flatten().collect()
    }
}

impl SkillPlan {
    pub fn difference(both: [Option<&Self>; 2]) -> Option<Difference> {
        let name = &both.into_iter().flatten().next()?.name;
        let digests = both.map(|skill| skill.map_or("none", |skill| skill.tree.short()));
        Difference::of(format_args!("the skill {name}"), digests)
    }
}

impl TierPlan {
    /// `subject` names the tier in each difference. Where its login comes from is not one.
    pub fn differences(&self, after: &Self, subject: &str) -> Vec<Difference> {
        let both = [self, after];
        let of = |what, values: [String; 2]| {
            Difference::of(format_args!("the {what} of {subject}"), values)
        };
        let or = |value: &Option<String>, unset: &str| value.as_deref().unwrap_or(unset).to_owned();
        let named = [
            of("host", both.map(|tier| tier.host.to_string())),
            of("model", both.map(|tier| or(&tier.model, "the host's default"))),
            of("host version", both.map(|tier| or(&tier.version, "unknown"))),
            of("settings", both.map(|tier| tier.fingerprint.short().to_owned())),
        ];
        named.into_iter().flatten().collect()
    }
}

fn list<T>(items: &[T], name: impl Fn(&T) -> &String) -> String {
    match items {
        [] => "none".into(),
        _ => items.iter().map(|item| name(item).as_str()).collect::<Vec<_>>().join(", "),
    }
}
