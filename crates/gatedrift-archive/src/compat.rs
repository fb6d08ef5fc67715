//! Released items that have a successor. Nothing in gatedrift uses them.

use crate::fingerprint::{compare, of_controls, of_scenario, of_tier};
use crate::{Campaign, Difference, Fingerprint, ScenarioPlan, SkillPlan, Subject, TierPlan};

impl Campaign {
    #[deprecated = "use `Fingerprint::differences`, which sees more"]
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        Fingerprint::new(self, &()).differences(&Fingerprint::new(after, &()))
    }

    #[deprecated = "use `Fingerprint::differences_in`"]
    pub fn setting_differences(&self, after: &Self) -> Vec<Difference> {
        let subjects = [Subject::Containment, Subject::Judge, Subject::User];
        Fingerprint::new(self, &()).differences_in(subjects, &Fingerprint::new(after, &()))
    }
}

impl ScenarioPlan {
    #[deprecated = "use `Fingerprint::differences_in`"]
    pub fn differences(&self, after: &Self) -> Vec<Difference> {
        let [before, after] = [self, after].map(|it| [of_scenario(it), of_controls(it)].concat());
        compare(&before, &after, Subject::Scenario(self.id.clone()))
    }
}

impl SkillPlan {
    #[deprecated = "use `Fingerprint::compare`"]
    pub fn difference(both: [Option<&Self>; 2]) -> Option<Difference> {
        let name = &both.into_iter().flatten().next()?.name;
        let digests = both.map(|skill| skill.map_or("none", |skill| skill.tree.short()));
        Difference::of(format_args!("the skill {name}"), digests)
    }
}

impl TierPlan {
    #[deprecated = "use `Fingerprint::compare`"]
    pub fn differences(&self, after: &Self, subject: &str) -> Vec<Difference> {
        compare(&of_tier(self), &of_tier(after), format_args!(" of {subject}"))
    }
}
