//! The summaries of a campaign's trials, and the assessment that they add up to.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatedrift_archive::{Campaign, Role, Slot, TrialId};

use super::absence::Absences;
use super::gate::GateId;
use super::{Summary, cells, conclusion, notes, totals};
use crate::assessor::Stage;
use crate::{Assessment, Assessor, Cost};

/// The version of `check --json`.
const FORMAT: u32 = 1;

/// A scenario, a tier and a variant.
type Key = (String, String, Option<String>);

/// By index, with the shard of each. Boxed, since a map's nodes are half empty.
type Trials = BTreeMap<u32, (u32, Box<Summary>)>;

fn key(id: &TrialId) -> Key {
    (id.scenario.clone(), id.tier.clone(), id.variant.clone())
}

/// A tier and a shard: the reach of a control's proof.
pub(super) type Site = (String, u32);

pub(super) fn site(slot: &Slot) -> Site {
    (slot.id.tier.clone(), slot.shard)
}

#[derive(Default)]
pub(crate) struct Ledger {
    trials: HashMap<Key, Trials>,
    /// How many trials of its control witnessed each absence check.
    pub(super) witnesses: HashMap<(GateId, Site), usize>,
    /// The scenarios of which a trial was attempted.
    pub(super) attempted: HashSet<(String, Site)>,
}

/// The counted trials of one scenario, tier and variant.
pub(super) struct Group<'a> {
    pub stage: &'a Stage,
    /// That of its first trial.
    pub id: &'a TrialId,
    pub trials: Vec<(&'a Slot, Option<&'a Summary>)>,
}

impl Ledger {
    pub(crate) fn enter(&mut self, slot: &Slot, summary: Option<Box<Summary>>) {
        let trials = self.trials.entry(key(&slot.id)).or_default();
        for gate in trials.remove(&slot.id.index).into_iter().flat_map(|(_, old)| old.witnessed) {
            self.witnesses.entry((gate, site(slot))).and_modify(|count| *count -= 1);
        }
        let Some(summary) = summary else { return };
        for gate in &summary.witnessed {
            *self.witnesses.entry((gate.clone(), site(slot))).or_default() += 1;
        }
        self.attempted.insert((slot.id.scenario.clone(), site(slot)));
        trials.insert(slot.id.index, (slot.shard, summary));
    }

    pub(super) fn trials_beside(&self, id: &TrialId) -> Option<&Trials> {
        self.trials.get(&key(id))
    }

    pub(super) fn summary(&self, id: &TrialId) -> Option<&Summary> {
        self.trials_beside(id)?.get(&id.index).map(|(_, summary)| &**summary)
    }

    pub(crate) fn assessment(&self, assessor: &Assessor, slots: &[Slot]) -> Assessment {
        let groups = self.groups(assessor, slots);
        let absences = Absences::new(self, assessor, slots);
        let gates = self.gates(assessor, slots);
        let cells: Vec<_> =
            groups.iter().flat_map(|it| self.cells(assessor, it, &gates, &absences)).collect();
        let summaries = || slots.iter().filter_map(|slot| self.summary(&slot.id));
        let judgements: BTreeMap<_, Cost> = summaries()
            .flat_map(|it| it.judgements.iter().map(|(key, cost)| (key, *cost)))
            .collect();
        let trials: Vec<_> = slots
            .iter()
            .map(|slot| totals::trial(slot, self.summary(&slot.id), &absences))
            .collect();
        let tiers = totals::tiers(self, assessor.campaign(), slots);
        Assessment {
            format: FORMAT,
            conclusion: conclusion::of(&cells, &gates, absences.hit_a_limit()),
            campaign: Campaign { judge: assessor.judge(), ..assessor.campaign().clone() },
            current: assessor.drift.is_some(),
            measures: groups.iter().flat_map(cells::measures).collect(),
            scorecards: cells::scorecards(&cells),
            judge_cost: (!judgements.is_empty()).then(|| judgements.into_values().sum()),
            gaps: totals::gaps(summaries()),
            warnings: notes::warnings(assessor, &groups, &tiers),
            not_measured: notes::not_measured(assessor, &trials, &gates, &tiers),
            cells,
            gates,
            tiers,
            trials,
        }
    }

    fn groups<'a>(&'a self, assessor: &'a Assessor, slots: &'a [Slot]) -> Vec<Group<'a>> {
        let runs = slots.chunk_by(|a, b| a.role == b.role && key(&a.id) == key(&b.id));
        let group = |slots: &'a [Slot]| {
            let id = &slots.first().filter(|slot| slot.role == Role::Counted)?.id;
            let trials = slots.iter().map(|slot| (slot, self.summary(&slot.id))).collect();
            Some(Group { stage: assessor.stage(&id.scenario)?, id, trials })
        };
        runs.filter_map(group).collect()
    }
}
