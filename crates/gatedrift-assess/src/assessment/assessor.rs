//! The entry point: assesses a whole archive.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatedrift_archive::{
    Archive, AttemptDir, Campaign, Digest, Error, Part, Slot, TierPlan, TrialId,
};
use gatedrift_spec::Scenario;

use super::details::Details;
use super::result::{Assessment, FullAssessment};
use super::timeline::EventTimeline;
use super::{conclusion, notes};
use crate::evidence::{Cost, attempts_of, slots_at, slots_of};
use crate::grade::{Grader, Options, Wanted};
use crate::tally::{self, Gate, GateState, NotRunReasons, Summary, SummaryTable};

/// The version of `check --json`.
const FORMAT: u32 = 1;

/// The assertion pass. It starts no process, and writes nothing.
pub fn assess(
    archive: &Archive,
    scenarios: &[Scenario],
    options: &Options,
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
        options: &Options,
    ) -> Result<Self, Error> {
        Ok(Self { grader: Grader::as_planned(archive, scenarios, options)?, drift: None })
    }

    pub fn assess(&self) -> Result<Assessment, Error> {
        Ok(self.assess_in_full()?.assessment)
    }

    pub fn assess_in_full(&self) -> Result<FullAssessment, Error> {
        let slots = self.grader.campaign().slots();
        let (table, _) = SummaryTable::read(&self.grader, &slots, |_, _, _, _| ())?;
        Ok(self.conclude(&table, slots))
    }

    /// The same in one pass with every attempt's timeline, of which only what `keep` makes stays in
    /// memory.
    pub fn assess_with_timelines<T: Send>(
        &self,
        keep: impl Fn(EventTimeline) -> T + Sync,
    ) -> Result<(FullAssessment, HashMap<TrialId, Vec<T>>), Error> {
        let slots = self.grader.campaign().slots();
        let (table, kept) =
            SummaryTable::read(&self.grader, &slots, |trial, dir, attempt, findings| {
                keep(EventTimeline::of(trial, dir, attempt, findings))
            })?;
        let kept = slots.iter().map(|slot| slot.id.clone()).zip(kept).collect();
        Ok((self.conclude(&table, slots), kept))
    }

    /// One timeline for each of a trial's attempts.
    pub fn event_timelines(&self, trial: &TrialId, attempts: &[AttemptDir]) -> Vec<EventTimeline> {
        let mut timelines = Vec::new();
        Summary::of(&self.grader, trial, attempts, |dir, attempt, findings| {
            timelines.push(EventTimeline::of(trial, dir, attempt, findings));
        });
        timelines
    }

    /// The planned trials that have this index, one for each scenario, tier and variant.
    pub fn slots_at(&self, index: u32) -> Vec<Slot> {
        slots_at(self.grader.campaign(), index)
    }

    /// A trial's timelines and the gates that are shut for it, without assessing the other trials.
    pub fn one_trial(&self, slot: &Slot) -> (Vec<EventTimeline>, Vec<Gate>) {
        let (grader, id) = (&self.grader, &slot.id);
        let mut shards = HashSet::new();
        let in_each_shard = match grader.campaign().part {
            Part::Whole => vec![slot.clone()],
            _ => slots_of(grader.campaign(), &id.scenario, &id.tier)
                .filter(|it| shards.insert(it.shard))
                .collect(),
        };
        let mut gates = SummaryTable::read_controls(grader, slot).gates(grader, &in_each_shard);
        gates.retain(|gate| gate.state == GateState::Blind);
        (self.event_timelines(id, &attempts_of(&grader.archive, id)), gates)
    }

    fn conclude(&self, table: &SummaryTable, slots: Vec<Slot>) -> FullAssessment {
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
        let details = Details::of(grader, table, &slots, &tiers, &judgements);
        let mut not_measured = notes::not_measured(grader, &groups, &trials, &gates, &tiers);
        not_measured.extend(details.reuse_notes(table, &slots, &tiers));
        let assessment = Assessment {
            format: FORMAT,
            conclusion: conclusion::of(&cells, &gates, not_run.hit_a_limit()),
            campaign: Campaign { judge: grader.judge(), ..grader.campaign().clone() },
            current: self.drift.is_some(),
            measures: groups.iter().flat_map(tally::measures).collect(),
            scorecards: tally::scorecards(&cells),
            judge_cost: (!judgements.is_empty()).then(|| judgements.into_values().sum()),
            gaps: tally::gaps(summaries()),
            warnings: notes::warnings(grader, drift, &groups, &tiers),
            not_measured,
            cells,
            gates,
            tiers,
            trials,
        };
        FullAssessment { assessment, details }
    }

    pub fn archive(&self) -> &Archive {
        &self.grader.archive
    }

    /// Whether there are judged checks, and no judge for them.
    pub fn lacks_a_judge(&self) -> bool {
        self.grader.lacks_a_judge()
    }

    /// Whether any check needs a judge or a script.
    pub fn has_outside_checks(&self) -> bool {
        self.grader.has_outside_checks()
    }

    /// Makes this the judge whose verdicts count, unless there is another; says whether it is.
    pub fn adopt_judge(&mut self, judge: Digest) -> bool {
        *self.grader.options.judge.get_or_insert_with(|| judge.clone()) == judge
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
