//! The entry point: assesses a whole archive.

use std::collections::{BTreeMap, HashMap};

use gatedrift_archive::{Archive, Campaign, Error, Identity, Part, Slot, TierPlan, TrialId};
use gatedrift_spec::Scenario;

use super::result::Assessment;
use super::timeline::EventTimeline;
use super::{conclusion, notes};
use crate::evidence::{Cost, attempts_of, slots_at, slots_of};
use crate::grade::{AssessOptions, Grader, Wanted};
use crate::tally::{self, GateResult, GateState, NotRunReasons, Summary, SummaryTable};

/// The version of `check --json`.
const FORMAT: u32 = 1;

/// The assertion pass. It starts no process, and writes nothing.
pub fn assess(
    archive: &Archive,
    scenarios: &[Scenario],
    options: &AssessOptions,
) -> Result<Assessment, Error> {
    Assessor::new(archive, scenarios, options)?.assess()
}

pub struct Assessor {
    pub(crate) grader: Grader,
    /// If the checks are those of the source files, what else in them has changed.
    pub(crate) drift: Option<Vec<String>>,
}

impl Assessor {
    pub fn new(
        archive: &Archive,
        scenarios: &[Scenario],
        options: &AssessOptions,
    ) -> Result<Self, Error> {
        Ok(Self { grader: Grader::as_planned(archive, scenarios, options)?, drift: None })
    }

    pub fn assess(&self) -> Result<Assessment, Error> {
        let slots = self.grader.campaign().slots();
        let (table, _) = SummaryTable::read(&self.grader, &slots, |_, _, _, _| ())?;
        Ok(self.conclude(&table, slots))
    }

    /// The same in one pass with every attempt's timeline, of which only what `keep` makes stays in
    /// memory.
    pub fn assess_with_timelines<T: Send>(
        &self,
        keep: impl Fn(EventTimeline) -> T + Sync,
    ) -> Result<(Assessment, HashMap<TrialId, Vec<T>>), Error> {
        let slots = self.grader.campaign().slots();
        let (table, kept) =
            SummaryTable::read(&self.grader, &slots, |trial, dir, attempt, findings| {
                keep(EventTimeline::of(trial, dir, attempt, findings))
            })?;
        let kept = slots.iter().map(|slot| slot.id.clone()).zip(kept).collect();
        Ok((self.conclude(&table, slots), kept))
    }

    /// The planned trials that have this index, one for each scenario, tier and variant.
    pub fn slots_at(&self, index: u32) -> Vec<Slot> {
        slots_at(self.grader.campaign(), index)
    }

    /// A trial's timelines and the gates that are shut for it, without assessing the other trials.
    pub fn one_trial(&self, slot: &Slot) -> (Vec<EventTimeline>, Vec<GateResult>) {
        let (grader, id) = (&self.grader, &slot.id);
        let in_each_shard = match grader.campaign().part {
            Part::Whole => vec![slot.clone()],
            _ => slots_of(grader.campaign(), &id.scenario, &id.tier)
                .filter(|it| it.id.variant == id.variant)
                .collect(),
        };
        let mut timelines = Vec::new();
        let own =
            Summary::of(grader, id, &attempts_of(&grader.archive, id), |dir, attempt, findings| {
                timelines.push(EventTimeline::of(id, dir, attempt, findings));
            });
        let mut table = SummaryTable::read_controls(grader, slot);
        table.enter(slot, own);
        let mut gates = table.gates(grader, &in_each_shard);
        gates.retain(|gate| gate.state == GateState::Blind);
        (timelines, gates)
    }

    fn conclude(&self, table: &SummaryTable, slots: Vec<Slot>) -> Assessment {
        let grader = &self.grader;
        let groups = table.groups(grader, &slots);
        let not_run = NotRunReasons::new(table, grader, &slots);
        let gates = table.gates(grader, &slots);
        let cells: Vec<_> =
            groups.iter().flat_map(|it| table.cells(grader, it, &gates, &not_run)).collect();
        let summaries = || slots.iter().filter_map(|slot| table.summary(&slot.id));
        let judgements: BTreeMap<_, Cost> = summaries()
            .flat_map(|it| it.judgements.iter().map(|(key, cost)| (key, *cost)))
            .collect();
        let trials: Vec<_> = slots
            .iter()
            .map(|slot| tally::trial(slot, table.summary(&slot.id), &not_run))
            .collect();
        let tiers = tally::tiers(table, grader.campaign(), &slots);
        let drift = self.drift.as_deref().unwrap_or_default();
        let judged = |reused| -> Cost {
            let own = judgements
                .iter()
                .filter(|(key, _)| grader.archive.is_verdict_reused(key) == reused);
            own.map(|(_, cost)| *cost).sum()
        };
        let paid = |reused| -> Cost {
            let attempts = summaries().flat_map(|it| it.costs.iter().zip(&it.reused));
            let own = attempts.filter(|(_, ran)| ran.is_some() == reused).map(|(cost, _)| *cost);
            own.chain([judged(reused)]).sum()
        };
        Assessment {
            format: FORMAT,
            conclusion: conclusion::of(grader.campaign(), &cells, &gates, not_run.hit_a_limit()),
            campaign: Campaign { judge: grader.judge(), ..grader.campaign().clone() },
            archive: grader.archive.clone(),
            scenarios: self.scenarios(),
            current: self.drift.is_some(),
            measures: groups.iter().flat_map(tally::measures).collect(),
            scorecards: tally::scorecards(&cells),
            judge_cost: (!judgements.is_empty()).then(|| judgements.values().copied().sum()),
            spent: paid(false),
            spent_on_judge: judged(false),
            reused_cost: paid(true),
            observed_by: summaries().filter_map(|it| it.observed_by).collect(),
            gaps: tally::gaps(summaries()),
            warnings: notes::warnings(grader, drift, &groups, &tiers),
            not_measured: notes::not_measured(grader, &groups, &trials, &gates, &tiers),
            cells,
            gates,
            tiers,
            trials,
        }
    }

    pub fn archive(&self) -> &Archive {
        &self.grader.archive
    }

    /// With the checks that it applies.
    pub fn scenarios(&self) -> Vec<Scenario> {
        self.grader.scenarios.iter().map(|planned| planned.scenario.clone()).collect()
    }

    /// Whether there are judged checks, and no judge for them.
    pub fn lacks_a_judge(&self) -> bool {
        self.grader.lacks_a_judge()
    }

    pub fn needs_judge_or_script(&self) -> bool {
        self.grader.needs_judge_or_script()
    }

    /// Makes this the judge whose verdicts count, unless there is another; says whether it is.
    pub fn adopt_judge(&mut self, judge: &Identity) -> bool {
        self.grader.options.judge.get_or_insert_with(|| judge.clone()).matches(judge)
    }

    /// Notes in the archive a judge that the campaign did not plan, so that reports can name it.
    pub fn appoint(&self, judge: &TierPlan) -> Result<(), Error> {
        self.grader.appoint(judge)
    }

    /// The missing verdicts, read a trial at a time. `votes` is how many a judgement must have.
    pub fn wanted(&self, votes: u32) -> Result<impl Iterator<Item = Wanted>, Error> {
        self.grader.wanted(votes)
    }
}
