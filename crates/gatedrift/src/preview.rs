//! A plan in words: what will be run, on whose login and how contained, and what it cannot show.

use gatedrift_archive::{Campaign, Part, ScenarioPlan, ShellAccess, TierPlan};
use gatedrift_assess::stats::{ExactTest, SequentialTest, trials_to_show};
use gatedrift_compare::trials_to_detect_a_collapse;
use gatedrift_report::InWords;
use gatedrift_run::Plan;
use gatedrift_spec::{Bar, Check, Rule};

use crate::estimate::Estimate;
use crate::output::count;
use crate::untraced;

pub(crate) fn of(plan: &Plan, estimate: Option<Estimate>) -> String {
    let (campaign, options) = (plan.campaign(), plan.options());
    let mut rows = vec![("plan", size(campaign))];
    let ids: Vec<_> = campaign.scenarios.iter().map(|scenario| scenario.id.as_str()).collect();
    rows.push(("scenarios", ids.join(", ")));
    for skill in campaign.scenarios.iter().flat_map(|scenario| &scenario.skills) {
        let variant = skill.variant.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        let row = ("skill", format!("{} {}{variant}", skill.name, skill.tree.short()));
        if !rows.contains(&row) {
            rows.push(row);
        }
    }
    rows.extend(
        campaign.tiers.iter().map(|it| ("tier", format!("{}: {}", it.name, tier(it, true)))),
    );
    rows.extend(campaign.user.iter().map(|it| ("user", tier(it, false))));
    rows.extend(campaign.judge.iter().map(|it| ("judge", tier(it, false))));
    rows.extend(plan.left_out().map(|note| ("left out", note)));
    rows.extend(plan.packages().into_iter().map(|note| ("packages", note)));
    rows.extend(plan.preludes().into_iter().map(|((variant, tier), prelude)| {
        ("prelude", format!("{variant} on {tier}, scripted: {}", prelude.words()))
    }));
    rows.push(("containment", campaign.containment.to_string()));
    rows.extend(plan.container().map(|container| ("container", container.into())));
    rows.extend(plan.observation().into_iter().map(|how| ("observer", how)));
    rows.extend(untraced::limits(plan).into_iter().map(|limit| ("untraced", limit)));
    rows.extend(options.max_usd.map(|usd| ("budget", format!("${usd}"))));
    rows.push(("archive", options.out.to_string()));
    rows.extend(plan.reuse_notes().into_iter().map(|note| ("reuse", note)));
    rows.extend(estimate.map(|estimate| ("estimate", estimate.to_string())));

    rows.extend(
        plan.login_problems().map(|(tier, problem)| ("warning", format!("{tier}: {problem}"))),
    );
    rows.extend(plan.warnings().map(|warning| ("warning", warning.into())));
    rows.extend(plan.foreign_packages().into_iter().map(|warning| ("warning", warning)));
    let checks =
        plan.scenarios().iter().flat_map(|it| it.checks.iter().map(move |check| (&it.id, check)));
    for (scenario, check) in checks.clone() {
        let named = |(label, text)| (label, format!("{scenario}/{} {text}", check.id));
        rows.extend(power(check, campaign.trials).map(named));
    }
    for scenario in plan.scenarios() {
        let defeating = scenario.self_defeating_checks(plan.scenarios());
        rows.extend(defeating.into_iter().map(|(_, why)| ("warning", why)));
        let (most, trials) =
            (scenario.turns.iter().map(|it| it.phrasings.len()).max(), campaign.trials);
        rows.extend(most.filter(|&most| most > trials as usize).map(|most| {
            (
                "warning",
                format!(
                    "{} has {most} phrasings, and N={trials} uses only the first {trials}",
                    scenario.id
                ),
            )
        }));
        let formats = Vec::from_iter(campaign.tiers.iter().map(|tier| tier.format));
        for (check, name) in scenario.bans_on_missing_names(&formats) {
            let remedy = "correct the name, or add `examples` that it matches";
            let ban =
                format!("{}/{} cannot pass unless its control matches it", scenario.id, check.id);
            rows.push(("warning", format!("{ban}, since {}; {remedy}", name.words())));
        }
    }
    rows.extend(too_few_to_compare(plan).map(|warning| ("warning", warning)));
    let judged = checks.filter(|(_, check)| matches!(check.rule, Rule::Judge(_))).count();
    if judged > 0 && campaign.judge.is_none() && !campaign.mechanical {
        let remedy = "add a [judge] to the matrix, or pass --mechanical";
        rows.push((
            "warning",
            format!("{} will be unknown; {remedy}", count(judged, "judged check")),
        ));
    }
    table(&rows)
}

pub(crate) fn table(rows: &[(&str, String)]) -> String {
    rows.iter().map(|(label, text)| format!("{label:<12} {text}\n")).collect()
}

fn size(campaign: &Campaign) -> String {
    let mut factors =
        vec![count(campaign.scenarios.len(), "scenario"), count(campaign.tiers.len(), "tier")];
    if !campaign.variants.is_empty() {
        factors.push(count(campaign.variants.len(), "variant"));
    }
    let at_most = if campaign.early_stop { "at most " } else { "" };
    let shard = match campaign.part {
        Part::Shard(shard) => format!("shard {}/{} of ", shard.index, shard.of),
        _ => String::new(),
    };
    let trials = count(campaign.slots().len(), "trial");
    let is_spared =
        |it: &ScenarioPlan| campaign.variants_of(&it.id).len() < campaign.variants.len();
    let spared = match campaign.variants.iter().any(|variant| variant.scenarios.is_some()) {
        _ if !campaign.scenarios.iter().any(is_spared) => "",
        true => ", less the scenarios that do not cover a variant's rule",
        false => ", less the controls under pressure",
    };
    format!("{at_most}{trials}: {shard}{} × N={}{spared}", factors.join(" × "), campaign.trials)
}

pub(crate) fn tier(tier: &TierPlan, has_tools: bool) -> String {
    let version = tier.version.as_ref().map(|version| format!(" [{version}]")).unwrap_or_default();
    let mut facts = vec![format!("{}{version}", tier.host)];
    facts.extend(tier.model.iter().map(|model| format!("model {model}")));
    facts.extend(tier.scripted.then(|| "scripted".into()));
    facts.extend(tier.advisory.then(|| "advisory".into()));
    facts.extend(has_tools.then(|| match tier.shell {
        ShellAccess::Restricted => "restricted shell".into(),
        ShellAccess::Unrestricted => "unrestricted shell".into(),
    }));
    format!("{}; login: {}", facts.join(", "), tier.login)
}

/// Advisory variants are left out, since `ablate` has many, and a report of its own.
fn too_few_to_compare(plan: &Plan) -> Option<String> {
    let campaign = plan.campaign();
    let comparisons = plan.scenarios().iter().map(|scenario| {
        let variants = campaign.variants_of(&scenario.id).len().saturating_sub(1);
        variants * scenario.checks.iter().filter(|check| !check.advisory).count()
    });
    let family =
        comparisons.sum::<usize>() * campaign.tiers.iter().filter(|tier| !tier.advisory).count();
    let needed = trials_to_detect_a_collapse(family, ExactTest::Fisher);
    let has_rivals = campaign.variants.iter().filter(|variant| !variant.advisory).count() > 1;
    (has_rivals && family > 0 && needed > campaign.trials).then(|| {
format!("with N={}, no difference between variants can be shown; that needs --trials {needed} or more", campaign.trials)
})
}

/// What `trials` can show of a check that asks for proof.
fn power(check: &Check, trials: u32) -> Option<(&'static str, String)> {
    let needed = match check.bar {
        Bar::Rate(_) => return None,
        Bar::LowerBound(bound) => trials_to_show(bound, 0),
        Bar::Sequential(rates) => Some(SequentialTest::new(rates).trials_to_pass()),
    };
    match (needed, check.bar) {
        (None, _) => Some(("warning", "cannot pass with any N; lower its bound".into())),
        (Some(needed), _) if needed > trials => Some((
            "warning",
            format!(
                "cannot pass with N={trials}: even with no failure it needs {needed}; raise --trials"
            ),
        )),
        (_, Bar::Sequential(rates)) => {
            let passes = |rate| 100.0 * SequentialTest::new(rates).operation(rate, trials).pass;
            let (bad, good) = (passes(rates.p0), passes(rates.p1));
            let (p0, p1) = (rates.p0, rates.p1);
            Some((
                "sequential",
                format!(
                    "passes {bad:.1}% of the time at a true rate of {p0}, and {good:.1}% at {p1}"
                ),
            ))
        }
        _ => None,
    }
}
