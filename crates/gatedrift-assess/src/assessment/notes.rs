//! What a reader should know beside the numbers.

use gatedrift_archive::Part;
use gatedrift_archive::trace::Method;
use gatedrift_host::adapter;
use gatedrift_spec::{Check, EventKind};
use serde::Serialize;

use crate::evidence::Status;
use crate::grade::Grader;
use crate::tally::{Gate, GateState, Group, Summary, TierTotals, Trial, distinct, trials_needed};
use crate::text::plural;

/// Something that changes no verdict, and that a reader should know before quoting one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub kind: WarningKind,
    /// What was seen, why it matters, and what to try.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// Another model answered than the tier names.
    ModelMismatch,
    /// The agent opened a file that gives the checks away.
    ReadTheChecks,
    /// The host offered the skill to a variant that must not have it.
    SkillLeaked,
    /// A trial failed no check, but never met a fault that its scenario plants.
    FaultNeverStruck,
    /// The judge's votes on a trial differed.
    JudgeDisagreed,
    /// No result of so few trials could reach a check's bar.
    TooFewTrials,
    /// With `--current`: more than the checks has changed since the trials ran.
    SourceChanged,
}

pub(super) fn warnings(
    grader: &Grader,
    drift: &[String],
    groups: &[Group],
    tiers: &[TierTotals],
) -> Vec<Warning> {
    let campaign = grader.campaign();
    let mut warnings = Vec::new();
    let mut warn = |kind, message| warnings.push(Warning { kind, message });

    for change in drift {
        let advice = "these results describe it as it was; run the matrix again to measure it now";
        warn(WarningKind::SourceChanged, format!("{change} since the trials ran, so {advice}"));
    }

    for totals in tiers {
        let Some(tier) = campaign.tier(&totals.tier) else { continue };
        let Some(asked) = &tier.model else { continue };
        for answered in totals.models.iter().filter(|it| !adapter(tier.format).serves(asked, it)) {
            let seen = format!("tier {} asks for {asked}, but {answered} answered", tier.name);
            let advice = "its rates describe another model; give `model` a full id";
            warn(WarningKind::ModelMismatch, format!("{seen}, so {advice}"));
        }
    }

    if let Some(place) = flagged(groups, |summary| summary.read_the_checks) {
        let advice = "so a pass may not be its own behaviour; run with --fence on to hide them";
        warn(WarningKind::ReadTheChecks, format!("the agent read the checks {place}, {advice}"));
    }
    if let Some(place) = flagged(groups, |summary| summary.skill_leaked) {
        let seen = format!("a variant without the skill was offered it {place}");
        let advice = "remove the other copy from the fixture or the host";
        warn(WarningKind::SkillLeaked, format!("{seen}, so it is no baseline; {advice}"));
    }

    for planned in &grader.scenarios {
        let name = &planned.scenario.id;
        let own = || groups.iter().filter(|group| group.id.scenario == *name);
        if let Some(place) = flagged(own(), |summary| summary.escaped_a_fault) {
            let seen = format!("a fault that {name} plants never struck {place}");
            let advice = "check its `on` and `nth`, and require the call that it waits for";
            let doubt = "so a pass there does not show that the agent copes with it";
            warn(WarningKind::FaultNeverStruck, format!("{seen}, {doubt}; {advice}"));
        }
        for (position, check) in planned.scenario.checks.iter().enumerate() {
            let needed = trials_needed(check.bar);
            if let Some(place) = flagged(own(), |summary| summary.disputed.contains(&position)) {
                let seen = format!("the judge's votes on {name}/{} differed {place}", check.id);
                let advice = "word it so that a stranger could apply it";
                warn(
                    WarningKind::JudgeDisagreed,
                    format!("{seen}, so it may be unclear; {advice}"),
                );
            }
            if needed > campaign.trials {
                let seen = format!(
                    "{name}/{} cannot pass in {}",
                    check.id,
                    plural(campaign.trials as usize, "trial")
                );
                warn(WarningKind::TooFewTrials, format!("{seen}: its bar needs at least {needed}"));
            }
        }
    }
    distinct(warnings)
}

/// How many trials have a flag, and where the first is; `None` if none has.
fn flagged<'a>(
    groups: impl IntoIterator<Item = &'a Group<'a>>,
    flag: impl Fn(&Summary) -> bool,
) -> Option<String> {
    let summaries = groups.into_iter().flat_map(|group| &group.trials).filter_map(|it| it.1);
    let flagged: Vec<_> = summaries.filter(|summary| flag(summary)).collect();
    Some(format!("in {} (see {})", plural(flagged.len(), "trial"), flagged.first()?.dir))
}

pub(super) fn not_measured(
    grader: &Grader,
    groups: &[Group],
    trials: &[Trial],
    gates: &[Gate],
    tiers: &[TierTotals],
) -> Vec<String> {
    let mut notes = Vec::new();
    if let Part::Shard(shard) = grader.campaign().part {
        notes.push(format!(
            "This is shard {} of {}; the others' trials are not here.",
            shard.index, shard.of
        ));
    }
    let with = |status| trials.iter().filter(move |trial| trial.status == status && !trial.witness);
    for reason in distinct(with(Status::NotRun).filter_map(|trial| trial.reason.as_ref())) {
        let count = with(Status::NotRun).filter(|it| it.reason.as_ref() == Some(reason)).count();
        notes.push(format!("{} never ran: {reason}.", plural(count, "trial")));
    }
    for (status, stands) in
        [(Status::Invalid, "a recorded violation"), (Status::Truncated, "what was already decided")]
    {
        let Some(first) = with(status).next() else { continue };
        let count = plural(with(status).count(), &format!("{status} trial"));
        let (id, reason) = (&first.id, first.reason.as_deref().unwrap_or_default());
        notes.push(format!("{count}, where only {stands} counts ({id}: {reason})."));
    }

    if let Some(place) = flagged(groups, |summary| summary.ran_debugger) {
        let remedy = "set `trace = false` on the tier if the task needs one";
        notes.push(format!(
            "The agent ran a debugger {place}, which fails under tracing; {remedy}."
        ));
    }
    let watches = |group: &&Group| {
        let selectors = group.planned.scenario.checks.iter().flat_map(Check::selectors);
        selectors.filter_map(EventKind::of).any(EventKind::needs_observer)
    };
    let is_untraced = |summary: &Summary| summary.observed_by != Some(Method::Traced);
    if let Some(place) = flagged(groups.iter().filter(watches), is_untraced) {
        let effect = "so a `run` or `edit` check is unknown wherever an unseen one could change it";
        notes.push(format!("Programs and edits were not traced {place}, {effect}."));
    }
    if grader.left_out > 0 {
        notes.push(format!("--mechanical left out {}.", plural(grader.left_out, "judged check")));
    }
    if grader.lacks_a_judge() {
        let remedy = "add [judge] to the matrix and run `gatedrift judge`, or use --mechanical";
        notes.push(format!("There is no judge, so judged checks are unknown: {remedy}."));
    }
    let probed = gates.iter().filter(|gate| gate.state == GateState::Probed);
    let probed = distinct(probed.map(|gate| format!("{}/{}", gate.scenario, gate.check)));
    if !probed.is_empty() {
        let checks = probed.join(", ");
        notes.push(format!("No control was run for {checks}: only the recorder's self-test (probe) vouches for the absence."));
    }
    let unpriced =
        distinct(tiers.iter().filter(|it| it.cost.unknown > 0).map(|it| it.tier.as_str()));
    if !unpriced.is_empty() {
        notes.push(format!(
            "Some or all of the cost is unknown, not zero, on {}.",
            unpriced.join(", ")
        ));
    }
    notes
}
