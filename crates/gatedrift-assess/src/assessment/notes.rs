//! What a reader should know beside the numbers.

use camino::Utf8PathBuf;
use gatedrift_archive::trace::Method;
use gatedrift_archive::{Part, Shard, TrialId};

use gatedrift_spec::{Check, EventKind, Selector};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use crate::grade::Grader;
use crate::reason::{Status, StatusReason};
use crate::tally::{GateResult, GateState, Group, Summary, TierTotals, Trial, trials_needed};

/// Something that a reader should know before quoting a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Warning {
    SourceChanged { change: String },
    ModelMismatch { tier: String, asked: String, answered: String },
    ReadTheChecks(Flagged),
    SkillLeaked(Flagged),
    FaultNeverStruck { scenario: String, place: Flagged },
    JudgeDisagreed { scenario: String, check: String, place: Flagged },
    TooFewTrials { scenario: String, check: String, trials: u32, needed: u32 },
}

/// Something that the numbers leave out.
#[derive(Clone, Debug, PartialEq)]
pub enum Unmeasured {
    OtherShards(Shard),
    NotValid {
        trials: usize,
        first: TrialId,
        reason: StatusReason,
    },
    Debugger(Flagged),
    Untraced(Flagged),
    JudgedLeftOut(usize),
    NoJudge,
    OnlyProbed(Vec<(String, String)>),
    Cost {
        tiers: Vec<String>,
    },
    Reused {
        trials: usize,
        first: Timestamp,
        last: Timestamp,
    },
    AllReused {
        tier: String,
    },
    /// The variants whose trials began with a prelude.
    ScriptedPrelude(Vec<String>),
}

/// How many trials a note is about, and the folder of the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Flagged {
    pub trials: usize,
    pub first: Utf8PathBuf,
}

pub(super) fn warnings(
    grader: &Grader,
    drift: &[String],
    groups: &[Group],
    tiers: &[TierTotals],
) -> Vec<Warning> {
    let campaign = grader.campaign();
    let mut warnings =
        Vec::from_iter(drift.iter().map(|it| Warning::SourceChanged { change: it.clone() }));
    for totals in tiers {
        let Some(plan) = campaign.tier(&totals.tier) else { continue };
        for answered in &totals.models {
            let Some(asked) = grader.asked_instead(plan, answered) else { continue };
            let [tier, asked, answered] = [&plan.name, asked, answered].map(String::clone);
            warnings.push(Warning::ModelMismatch { tier, asked, answered });
        }
    }
    warnings.extend(flagged(groups, |it| it.read_the_checks).map(Warning::ReadTheChecks));
    warnings.extend(flagged(groups, |it| it.skill_leaked).map(Warning::SkillLeaked));

    for planned in &grader.scenarios {
        let scenario = || planned.scenario.id.clone();
        let own = groups.iter().filter(|it| it.id.scenario == planned.scenario.id).collect_vec();
        if let Some(place) = flagged(own.clone(), |summary| summary.escaped_a_fault) {
            warnings.push(Warning::FaultNeverStruck { scenario: scenario(), place });
        }
        for (position, Check { id, bar, .. }) in planned.scenario.checks.iter().enumerate() {
            if let Some(place) = flagged(own.clone(), |it| it.disputed.contains(&position)) {
                warnings.push(Warning::JudgeDisagreed {
                    scenario: scenario(),
                    check: id.clone(),
                    place,
                });
            }
            let (check, trials, needed) = (id.clone(), campaign.trials, trials_needed(*bar));
            if needed > trials {
                warnings.push(Warning::TooFewTrials {
                    scenario: scenario(),
                    check,
                    trials,
                    needed,
                });
            }
        }
    }
    warnings.into_iter().unique().collect()
}

/// `None` if no trial has the flag.
fn flagged<'a>(
    groups: impl IntoIterator<Item = &'a Group<'a>>,
    flag: impl Fn(&Summary) -> bool,
) -> Option<Flagged> {
    let summaries = groups.into_iter().flat_map(|group| &group.trials).filter_map(|it| it.1);
    let mut flagged = summaries.filter(|summary| flag(summary));
    Some(Flagged { first: flagged.next()?.dir.clone(), trials: 1 + flagged.count() })
}

pub(super) fn not_measured(
    grader: &Grader,
    groups: &[Group],
    trials: &[Trial],
    gates: &[GateResult],
    tiers: &[TierTotals],
) -> Vec<Unmeasured> {
    let mut notes = Vec::new();
    if let Part::Shard(shard) = grader.campaign().part {
        notes.push(Unmeasured::OtherShards(shard));
    }
    for status in [Status::NotRun, Status::Invalid, Status::Truncated] {
        let mut rest = trials.iter().filter(|it| it.status == status && !it.witness).collect_vec();
        while let Some(Trial { id, reason: Some(reason), .. }) = rest.first().copied() {
            // Trials that never ran have few reasons, so each gets a note of its own.
            let is_alike =
                |it: &mut &Trial| status != Status::NotRun || it.reason.as_ref() == Some(reason);
            let trials = rest.extract_if(.., is_alike).count();
            notes.push(Unmeasured::NotValid { trials, first: id.clone(), reason: reason.clone() });
        }
    }

    notes.extend(flagged(groups, |summary| summary.ran_debugger).map(Unmeasured::Debugger));
    let watches = |group: &&Group| {
        let selectors = group.planned.scenario.checks.iter().flat_map(Check::selectors);
        selectors.filter_map(Selector::kind).any(EventKind::needs_observer)
    };
    let is_untraced = |summary: &Summary| summary.observed_by != Some(Method::Traced);
    notes.extend(flagged(groups.iter().filter(watches), is_untraced).map(Unmeasured::Untraced));
    notes.extend((grader.left_out > 0).then_some(Unmeasured::JudgedLeftOut(grader.left_out)));
    notes.extend(grader.lacks_a_judge().then_some(Unmeasured::NoJudge));
    let scenarios = grader.scenarios.iter().map(|planned| &planned.scenario);
    let pressed =
        scenarios.flat_map(|it| &it.pressures).filter(|(_, it)| it.pressure.prelude.is_some());
    let variants = pressed.map(|(variant, _)| variant.clone()).unique().collect_vec();
    notes.extend((!variants.is_empty()).then_some(Unmeasured::ScriptedPrelude(variants)));
    let probed = gates.iter().filter(|gate| gate.state == GateState::Probed);
    let probed = probed.map(|it| (it.scenario.clone(), it.check.clone())).unique().collect_vec();
    notes.extend((!probed.is_empty()).then_some(Unmeasured::OnlyProbed(probed)));
    let names =
        |has: fn(&&TierTotals) -> bool| tiers.iter().filter(has).map(|it| it.tier.clone()).unique();
    let unpriced = names(|tier| tier.cost.unknown > 0).collect_vec();
    notes.extend((!unpriced.is_empty()).then_some(Unmeasured::Cost { tiers: unpriced }));

    let reused = trials.iter().filter_map(|trial| trial.reused_from).sorted().collect_vec();
    if let (Some(&first), Some(&last)) = (reused.first(), reused.last()) {
        notes.push(Unmeasured::Reused { trials: reused.len(), first, last });
    }
    for tier in names(|tier| !tier.scripted) {
        let ran = trials.iter().filter(|it| it.id.tier == tier && it.status != Status::NotRun);
        if ran.map(|it| it.reused_from.is_some()).all_equal_value() == Ok(true) {
            notes.push(Unmeasured::AllReused { tier });
        }
    }
    notes
}
