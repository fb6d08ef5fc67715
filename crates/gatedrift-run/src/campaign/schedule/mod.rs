//! Which trial to launch next. There are no clocks or processes here, so it can be simulated.

#[cfg(test)]
mod simulation;

use std::collections::{BTreeSet, HashMap};

use gatedrift_archive::{Campaign, Slot};

/// With early stopping, how many of a lane's trials may be launched but not yet counted. Each one
/// is paid for even if the verdict comes before it: at 8, stopping early saves nothing.
const WINDOW: usize = 2;

/// What is known of the trials so far.
pub(crate) trait Referee {
    /// No further trial of a control can leave the slot blind.
    fn vouched_for(&self, slot: &Slot) -> bool;
    /// The trials of its controls so far leave the slot blind.
    fn blind(&self, slot: &Slot) -> bool;
    /// No further trial of the slot's scenario, tier and variant can change a verdict.
    fn settled(&self, slot: &Slot) -> bool;
}

/// A trial is known by its position in the campaign's slots.
#[derive(Debug, PartialEq)]
pub(crate) enum Decision {
    Launch(usize),
    /// These need not be run, as their verdicts are certain.
    Settled(Vec<usize>),
    /// These are not worth running, as their control is over and does not vouch for them.
    Blind(Vec<usize>),
}

/// The trials of one scenario, tier and variant.
#[derive(Debug, Default)]
struct Lane {
    tier: usize,
    waiting: BTreeSet<usize>,
    running: BTreeSet<usize>,
    launched: usize,
    controls: Vec<usize>,
    is_control: bool,
    /// Its controls rely on it in turn, so it can neither wait for them nor be skipped.
    is_in_a_circle: bool,
    /// The vendor has yet to cache its prompt, so it runs one trial at a time.
    is_cold: bool,
}

impl Lane {
    fn is_over(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }
}

fn relies_on_itself(lanes: &[Lane], lane: usize) -> bool {
    let (mut reached, mut next) = (BTreeSet::new(), vec![lane]);
    while let Some(at) = next.pop() {
        next.extend(lanes[at].controls.iter().filter(|&&control| reached.insert(control)));
    }
    reached.contains(&lane)
}

#[derive(Debug)]
pub(crate) struct Schedule<'a> {
    slots: &'a [Slot],
    lanes: Vec<Lane>,
    /// Each slot's lane.
    lane_of: Vec<usize>,
    early_stop: bool,
    keep_going: bool,
}

impl<'a> Schedule<'a> {
    /// No trial waits until it is added.
    pub(crate) fn new(campaign: &Campaign, slots: &'a [Slot], keep_going: bool) -> Self {
        let (mut known, mut firsts) = (HashMap::new(), Vec::new());
        let lane_of = slots.iter().map(|Slot { id, .. }| {
            *known.entry((&id.scenario, &id.tier, &id.variant)).or_insert_with(|| {
                firsts.push(id);
                firsts.len() - 1
            })
        });
        let lane_of = lane_of.collect();
        let mut lanes: Vec<Lane> = firsts.iter().map(|_| Lane::default()).collect();
        for (lane, id) in firsts.iter().enumerate() {
            lanes[lane].tier = campaign.tiers.iter().position(|it| it.name == id.tier).unwrap_or(0);
            let controls = campaign.scenario(&id.scenario).map_or(&[][..], |plan| &plan.controls);
            for (other, control) in firsts.iter().enumerate() {
                if control.tier == id.tier && controls.contains(&control.scenario) {
                    lanes[lane].controls.push(other);
                    lanes[other].is_control = true;
                }
            }
        }
        for lane in 0..lanes.len() {
            lanes[lane].is_in_a_circle = relies_on_itself(&lanes, lane);
        }
        Self { slots, lanes, lane_of, early_stop: campaign.early_stop, keep_going }
    }

    /// The position of a trial's tier among the campaign's.
    pub(crate) fn tier(&self, trial: usize) -> usize {
        self.lanes[self.lane_of[trial]].tier
    }

    /// Queues a trial for its first attempt, or for a retry.
    pub(crate) fn add(&mut self, trial: usize) {
        self.lanes[self.lane_of[trial]].waiting.insert(trial);
    }

    /// Limits each lane of a tier to one trial at a time, until [`Self::warm`] is called.
    pub(crate) fn start_cold(&mut self, tier: usize) {
        self.lanes.iter_mut().filter(|lane| lane.tier == tier).for_each(|lane| lane.is_cold = true);
    }

    pub(crate) fn is_cold(&self, trial: usize) -> bool {
        self.lanes[self.lane_of[trial]].is_cold
    }

    pub(crate) fn warm(&mut self, trial: usize) {
        self.lanes[self.lane_of[trial]].is_cold = false;
    }

    pub(crate) fn finish(&mut self, trial: usize) {
        self.warm(trial);
        self.lanes[self.lane_of[trial]].running.remove(&trial);
    }

    /// Takes a tier's waiting trials off the schedule, and returns how many they were.
    pub(crate) fn abandon(&mut self, tier: usize) -> usize {
        let lanes = self.lanes.iter_mut().filter(|lane| lane.tier == tier);
        lanes.map(|lane| std::mem::take(&mut lane.waiting).len()).sum()
    }

    pub(crate) fn waiting(&self) -> usize {
        self.lanes.iter().map(|lane| lane.waiting.len()).sum()
    }

    /// Controls go first, and then the lane with the fewest in flight. `None` if nothing can be
    /// done until a trial ends or a tier becomes `open`.
    pub(crate) fn next(
        &mut self,
        referee: &impl Referee,
        open: impl Fn(usize) -> bool,
    ) -> Option<Decision> {
        let mut ready = Vec::new();
        for (at, lane) in self.lanes.iter().enumerate() {
            let Some(&trial) = lane.waiting.first() else { continue };
            let slot = &self.slots[trial];
            if self.early_stop && referee.settled(slot) {
                return Some(Decision::Settled(self.clear(at)));
            }
            if !self.keep_going && !lane.is_in_a_circle && !referee.vouched_for(slot) {
                if !lane.controls.iter().all(|&control| self.lanes[control].is_over()) {
                    continue;
                }
                if referee.blind(slot) {
                    return Some(Decision::Blind(self.clear(at)));
                }
            }
            let is_ahead = lane.running.first().is_some_and(|oldest| trial >= oldest + WINDOW);
            let is_warming = lane.is_cold && !lane.running.is_empty();
            if open(lane.tier) && !is_warming && !(self.early_stop && is_ahead) {
                ready.push((!lane.is_control, lane.running.len(), lane.launched, at));
            }
        }
        let (.., at) = ready.into_iter().min()?;
        let lane = &mut self.lanes[at];
        let trial = lane.waiting.pop_first()?;
        lane.running.insert(trial);
        lane.launched += 1;
        Some(Decision::Launch(trial))
    }

    fn clear(&mut self, lane: usize) -> Vec<usize> {
        std::mem::take(&mut self.lanes[lane].waiting).into_iter().collect()
    }
}
