//! The part of a fingerprint that follows from the plan.

use crate::{Campaign, Fingerprint, Input, Subject, TierPlan, Value};

impl Fingerprint {
    /// The inputs that the plan itself shows. The source of a login is not one of them.
    pub fn of_plan(campaign: &Campaign) -> Self {
        let mut fingerprint = Self::default();
        let plan = [
            (Input::Trials, Some(Value::text(campaign.trials))),
            (Input::EarlyStop, Some(Value::text(campaign.early_stop))),
            (Input::Mechanical, Some(Value::text(campaign.mechanical))),
            (Input::Scenarios, Value::names(campaign.scenarios.iter().map(|it| &it.id))),
            (Input::Tiers, Value::names(campaign.tiers.iter().map(|it| &it.name))),
            (Input::Variants, Value::names(campaign.variants.iter().map(|it| &it.name))),
        ];
        fingerprint.add(Subject::Plan, plan);
        let containment = Some(Value::text(campaign.containment));
        fingerprint.add(Subject::Containment, [(Input::Containment, containment)]);
        for plan in &campaign.scenarios {
            let controls = [(Input::Controls, Value::names(&plan.controls))];
            fingerprint.add(Subject::Controls(plan.id.clone()), controls);
        }
        fingerprint.add(Subject::Judge, []);
        fingerprint.add(Subject::User, []);
        for (subject, TierPlan { host, model, version, .. }) in campaign.tiers_by_subject() {
            let shown = [
                (Input::Host, &*host.to_string()),
                (Input::Model, model.as_deref().unwrap_or("the host's default")),
                (Input::HostVersion, version.as_deref().unwrap_or("unknown")),
            ]
            .map(|(input, text)| (input, Some(Value::text(text))));
            fingerprint.add(subject, shown);
        }
        fingerprint
    }
}

impl Campaign {
    /// The tiers, the judge and the simulated user.
    pub(crate) fn tiers_by_subject(&self) -> impl Iterator<Item = (Subject, &TierPlan)> {
        (self.tiers.iter().map(|tier| (Subject::Tier(tier.name.clone()), tier)))
            .chain(self.judge.iter().map(|tier| (Subject::Judge, tier)))
            .chain(self.user.iter().map(|tier| (Subject::User, tier)))
    }
}
