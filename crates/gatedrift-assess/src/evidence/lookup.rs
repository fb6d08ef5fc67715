//! Finds one trial, in a time that does not grow with the size of its campaign.

use gatedrift_archive::{Archive, AttemptDir, Campaign, Part, Role, Slot, TrialId};

/// How many attempts in a row may have been deleted before a later one is missed.
const MISSING_ATTEMPTS: u32 = 32;

/// The planned trials of one scenario and tier.
pub(crate) fn slots_of<'a>(
    campaign: &'a Campaign,
    scenario: &'a str,
    tier: &'a str,
) -> Box<dyn Iterator<Item = Slot> + 'a> {
    if campaign.part != Part::Whole {
        let is_own = move |slot: &Slot| slot.id.scenario == scenario && slot.id.tier == tier;
        return Box::new(campaign.slots().into_iter().filter(is_own));
    }
    let slot = move |variant: Option<String>, index| {
        let id = TrialId { scenario: scenario.into(), tier: tier.into(), variant, index };
        Slot { id, shard: 1, role: Role::Counted }
    };
    let variants = campaign.variants_of(scenario).into_iter();
    Box::new(
        variants
            .flat_map(move |it| (1..=campaign.trials).map(move |index| slot(it.clone(), index))),
    )
}

/// The planned trials that have this index.
pub(crate) fn slots_at(campaign: &Campaign, index: u32) -> Vec<Slot> {
    if campaign.part != Part::Whole || !(1..=campaign.trials).contains(&index) {
        return campaign.slots().into_iter().filter(|slot| slot.id.index == index).collect();
    }
    let firsts = Campaign { trials: 1, ..campaign.clone() }.slots().into_iter();
    firsts.map(|slot| Slot { id: TrialId { index, ..slot.id }, ..slot }).collect()
}

/// A trial's attempts, oldest first. Their folders are probed, since a cell's may hold thousands.
pub(crate) fn attempts_of(archive: &Archive, trial: &TrialId) -> Vec<AttemptDir> {
    let mut found: Vec<AttemptDir> = Vec::new();
    let mut number = 1;
    while number <= found.last().map_or(0, |last| last.number) + MISSING_ATTEMPTS {
        let path = trial.dir(number);
        found.extend(archive.root().join(&path).is_dir().then_some(AttemptDir { number, path }));
        number += 1;
    }
    found
}
