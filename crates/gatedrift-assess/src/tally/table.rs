//! The summaries of a campaign's trials.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZero;
use std::thread;

use gatedrift_archive::{AttemptDir, Error, Part, Role, Slot, TrialId};

use super::facts::GateId;
use super::summary::Summary;
use crate::evidence::{AttemptEvidence, PlannedScenario, attempts_of, slots_of};
use crate::grade::{Finding, Grader};

/// More threads than this only add memory: the pass then waits on the disk.
const MAX_THREADS: usize = 8;

/// A scenario, a tier and a variant.
type Key = (String, String, Option<String>);

/// By index, with the shard of each. Boxed, since a map's nodes are half empty.
type Trials = BTreeMap<u32, (u32, Box<Summary>)>;

fn key(id: &TrialId) -> Key {
    (id.scenario.clone(), id.tier.clone(), id.variant.clone())
}

/// A tier and a shard: a control vouches only for trials that share both with it.
pub(super) type TierShard = (String, u32);

pub(super) fn tier_shard(slot: &Slot) -> TierShard {
    (slot.id.tier.clone(), slot.shard)
}

#[derive(Default)]
pub(crate) struct SummaryTable {
    trials: HashMap<Key, Trials>,
    /// How many trials of its control witnessed each absence check.
    pub(super) witnesses: HashMap<(GateId, TierShard), usize>,
    /// The scenarios of which a trial was attempted.
    pub(super) attempted: HashSet<(String, TierShard)>,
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
        table.attempted.insert((own.id.scenario.clone(), tier_shard(own)));
        let planned = grader.scenario(&own.id.scenario);
        let campaign = grader.campaign();
        for control in planned.iter().flat_map(|planned| planned.scenario.controls()) {
            let gates = grader.gates_controlled_by(&control).map(|(id, _)| id);
            let gates = Vec::from_iter(gates.filter(|id| id.0 == own.id.scenario));
            for slot in slots_of(campaign, &control, &own.id.tier) {
                let is_open =
                    |id: &GateId| table.witnesses.contains_key(&(id.clone(), tier_shard(&slot)));
                if !gates.iter().all(is_open) {
                    let attempts = attempts_of(&grader.archive, &slot.id);
                    table.enter(&slot, Summary::of(grader, &slot.id, &attempts, |_, _, _| ()));
                } else if campaign.part == Part::Whole {
                    break;
                }
            }
        }
        table
    }

    pub(super) fn enter(&mut self, slot: &Slot, summary: Option<Box<Summary>>) {
        let trials = self.trials.entry(key(&slot.id)).or_default();
        for gate in trials.remove(&slot.id.index).into_iter().flat_map(|(_, old)| old.witnessed) {
            self.witnesses.entry((gate, tier_shard(slot))).and_modify(|count| *count -= 1);
        }
        let Some(summary) = summary else { return };
        for gate in &summary.witnessed {
            *self.witnesses.entry((gate.clone(), tier_shard(slot))).or_default() += 1;
        }
        self.attempted.insert((slot.id.scenario.clone(), tier_shard(slot)));
        trials.insert(slot.id.index, (slot.shard, summary));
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
