//! The summaries of a campaign's trials.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZero;
use std::thread;

use gatedrift_archive::{AttemptDir, Error, Part, Role, Slot, TrialId};

use super::facts::GateId;
use super::summary::Summary;
use crate::evidence::{AttemptEvidence, PlannedScenario, attempts_of, slots_of};
use crate::grade::{Finding, Grader};
use crate::reason::ControlCount;

/// More threads than this only add memory: the pass then waits on the disk.
const MAX_THREADS: usize = 8;

/// A scenario, a tier and a variant.
type Key = (String, String, Option<String>);

/// By index, with the shard of each. Boxed, since a map's nodes are half empty.
type Trials = BTreeMap<u32, (u32, Box<Summary>)>;

fn key(id: &TrialId) -> Key {
    (id.scenario.clone(), id.tier.clone(), id.variant.clone())
}

/// A tier and a shard. Each has a recorder of its own, which a control must prove.
type TierShard = (String, u32);

fn tier_shard(slot: &Slot) -> TierShard {
    (slot.id.tier.clone(), slot.shard)
}

#[derive(Default)]
pub(crate) struct SummaryTable {
    trials: HashMap<Key, Trials>,
    /// What each absence check's control showed, by tier and variant.
    controls: HashMap<(GateId, String, Option<String>), ControlCount>,
    /// How many trials of each absence check's control showed it, in any variant.
    witnesses: HashMap<(GateId, TierShard), u32>,
    /// The scenarios of which a trial was attempted.
    attempted: HashSet<(String, TierShard)>,
}

/// The counted trials of one scenario, tier and variant.
pub(crate) struct Group<'a> {
    pub planned: &'a PlannedScenario,
    /// That of its first trial.
    pub id: &'a TrialId,
    pub trials: Vec<(&'a Slot, Option<&'a Summary>)>,
}

impl SummaryTable {
    /// Reads and grades every attempt of the archive. For each slot it also gives what `keep` made
    /// of its attempts.
    pub(crate) fn read<T: Send>(
        grader: &Grader,
        slots: &[Slot],
        keep: impl Fn(&TrialId, &AttemptDir, &AttemptEvidence, &[Finding]) -> T + Sync,
    ) -> Result<(Self, Vec<Vec<T>>), Error> {
        let attempts = grader.archive.attempts(slots)?;
        let summaries = in_parallel(slots.len(), |index| {
            let (trial, mut kept) = (&slots[index].id, Vec::new());
            let summary = Summary::of(grader, trial, &attempts[index], |dir, attempt, findings| {
                kept.push(keep(trial, dir, attempt, findings));
            });
            (summary, kept)
        });
        let (mut table, mut all_kept) = (Self::default(), Vec::new());
        for (slot, (summary, kept)) in slots.iter().zip(summaries) {
            table.enter(slot, summary);
            all_kept.push(kept);
        }
        Ok((table, all_kept))
    }

    /// Reads only enough trials of its controls to settle the gates of one trial.
    pub(crate) fn read_controls(grader: &Grader, own: &Slot) -> Self {
        let mut table = Self::default();

        let planned = grader.scenario(&own.id.scenario);
        let campaign = grader.campaign();
        let vouching = campaign.vouching_variant(own.id.variant.as_deref());
        for control in planned.iter().flat_map(|planned| planned.scenario.controls()) {
            let gates = grader.gates_controlled_by(&control).map(|(id, _)| id);
            let gates = Vec::from_iter(gates.filter(|id| id.0 == own.id.scenario));
            let is_whole = campaign.part == Part::Whole;
            let slots = slots_of(campaign, &control, &own.id.tier);
            for slot in slots.filter(|slot| !is_whole || slot.id.variant.as_deref() == vouching) {
                if !gates.iter().all(|gate| table.stays_open(grader, gate, &slot)) {
                    let attempts = attempts_of(&grader.archive, &slot.id);
                    table.enter(&slot, Summary::of(grader, &slot.id, &attempts, |_, _, _| ()));
                } else if is_whole {
                    break;
                }
            }
        }
        table
    }

    pub(crate) fn enter(&mut self, slot: &Slot, summary: Option<Box<Summary>>) {
        let id = &slot.id;
        let mut count = |summary: &Summary, step: i32| {
            for (gate, shown) in &summary.shown {
                let shown = if *shown { step } else { 0 };
                let in_shard = self.witnesses.entry((gate.clone(), tier_shard(slot))).or_default();
                *in_shard = in_shard.saturating_add_signed(shown);
                if slot.role == Role::Counted {
                    let place = (gate.clone(), id.tier.clone(), id.variant.clone());
                    let count = self.controls.entry(place).or_default();
                    count.decided = count.decided.saturating_add_signed(step);
                    count.shown = count.shown.saturating_add_signed(shown);
                }
            }
        };
        let trials = self.trials.entry(key(id)).or_default();
        if let Some((_, replaced)) = trials.remove(&id.index) {
            count(&replaced, -1);
        }
        let Some(summary) = summary else { return };
        count(&summary, 1);
        self.attempted.insert((id.scenario.clone(), tier_shard(slot)));
        trials.insert(id.index, (slot.shard, summary));
    }

    /// What a ban's control showed for the tier and variant of `trial`.
    pub(super) fn control_count(
        &self,
        grader: &Grader,
        gate: &GateId,
        trial: &TrialId,
    ) -> ControlCount {
        let variant = grader.campaign().vouching_variant(trial.variant.as_deref());
        let place = (gate.clone(), trial.tier.clone(), variant.map(Into::into));
        self.controls.get(&place).copied().unwrap_or_default()
    }

    /// Whether a trial of a ban's control showed it on the tier and shard of `slot`.
    pub(super) fn is_shown_in_shard(&self, gate: &GateId, slot: &Slot) -> bool {
        self.witnesses.get(&(gate.clone(), tier_shard(slot))).is_some_and(|&count| count > 0)
    }

    /// Whether a scenario was attempted on the tier and shard of `slot`.
    pub(super) fn ran_in_shard(&self, scenario: &str, slot: &Slot) -> bool {
        self.attempted.contains(&(scenario.into(), tier_shard(slot)))
    }

    /// Whether a scenario was attempted on the tier and variant of `trial`.
    pub(super) fn ran_in_variant(&self, scenario: &str, trial: &TrialId) -> bool {
        let trials = self.trials_beside(&TrialId { scenario: scenario.into(), ..trial.clone() });
        trials.is_some_and(|trials| !trials.is_empty())
    }

    pub(super) fn trials_beside(&self, id: &TrialId) -> Option<&Trials> {
        self.trials.get(&key(id))
    }

    pub(crate) fn summary(&self, id: &TrialId) -> Option<&Summary> {
        self.trials_beside(id)?.get(&id.index).map(|(_, summary)| &**summary)
    }

    pub(crate) fn groups<'a>(&'a self, grader: &'a Grader, slots: &'a [Slot]) -> Vec<Group<'a>> {
        let runs = slots.chunk_by(|a, b| a.role == b.role && key(&a.id) == key(&b.id));
        let group = |slots: &'a [Slot]| {
            let id = &slots.first().filter(|slot| slot.role == Role::Counted)?.id;
            let trials = slots.iter().map(|slot| (slot, self.summary(&slot.id))).collect();
            Some(Group { planned: grader.scenario(&id.scenario)?, id, trials })
        };
        runs.filter_map(group).collect()
    }
}

/// `work` for each index below `count`. Each thread holds one attempt at a time.
fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> impl Iterator<Item = T> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let mut results = Vec::from_iter((0..count).map(|_| None));
    let mut shares = Vec::from_iter((0..threads).map(|_| Vec::new()));
    for (index, result) in results.iter_mut().enumerate() {
        shares[index % threads].push((index, result));
    }
    thread::scope(|scope| {
        for share in shares {
            scope.spawn(|| {
                share.into_iter().for_each(|(index, result)| *result = Some(work(index)))
            });
        }
    });
    results.into_iter().flatten()
}
