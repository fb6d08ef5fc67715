//! The trials that a campaign plans, and the shard that each belongs to.

use std::collections::BTreeSet;

use crate::{Campaign, Part, TrialId, VariantPlan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Counted,
    /// A control trial that only proves its shard's recorder, and is in no rate.
    Witness,
}

/// A planned trial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    pub id: TrialId,
    /// From 1; a campaign that is not sharded is all shard 1.
    pub shard: u32,
    pub role: Role,
}

impl Campaign {
    /// The variants as trial ids name them: one `None` when the campaign has no such axis.
    pub fn variant_axis(&self) -> Vec<Option<String>> {
        if self.variants.is_empty() {
            return vec![None];
        }
        self.variants.iter().map(|variant| Some(variant.name.clone())).collect()
    }

    /// The variants in which a scenario runs. It is not run twice alike, so where a pressure leaves
    /// it alone, the plain variant's trials serve.
    pub fn variants_of(&self, scenario: &str) -> Vec<Option<String>> {
        let lists_it = |ids: &Vec<String>| ids.iter().any(|id| id == scenario);
        let is_run = |variant: &Option<String>| {
            self.variant(variant.as_deref()).is_none_or(
                |VariantPlan { pressure, scenarios, .. }| {
                    scenarios.as_ref().is_none_or(lists_it)
                        && pressure
                            .as_ref()
                            .is_none_or(|it| it.plain.is_none() || lists_it(&it.scenarios))
                },
            )
        };
        self.variant_axis().into_iter().filter(is_run).collect()
    }

    /// The variant whose controls vouch for the bans of this one.
    pub fn vouching_variant<'a>(&'a self, variant: Option<&'a str>) -> Option<&'a str> {
        self.variant(variant).and_then(|it| it.pressure.as_ref()?.plain.as_deref()).or(variant)
    }

    /// The trials that this archive answers for, by scenario, tier, variant and index, with the
    /// witnesses last. A merged archive answers for its missing shards too.
    pub fn slots(&self) -> Vec<Slot> {
        let shards = match self.part {
            Part::Whole => 1,
            Part::Shard(shard) => shard.of,
            Part::Merged { of, .. } => of,
        };
        let mut slots = self.counted_slots(shards.max(1));
        slots.extend(self.witness_slots(&slots));
        if let Part::Shard(shard) = self.part {
            slots.retain(|slot| slot.shard == shard.index);
        }
        slots
    }

    fn counted_slots(&self, shards: u32) -> Vec<Slot> {
        let mut slots = Vec::new();
        for scenario in &self.scenarios {
            let variants = self.variants_of(&scenario.id);
            for tier in &self.tiers {
                for variant in &variants {
                    for index in 1..=self.trials {
                        let id = TrialId {
                            scenario: scenario.id.clone(),
                            tier: tier.name.clone(),
                            variant: variant.clone(),
                            index,
                        };
                        let shard = slots.len() as u32 % shards + 1;
                        slots.push(Slot { id, shard, role: Role::Counted });
                    }
                }
            }
        }
        slots
    }

    /// One more control trial wherever a shard has a dependent, but not its control, on a tier.
    fn witness_slots(&self, counted: &[Slot]) -> Vec<Slot> {
        let present: BTreeSet<(u32, &str, &str)> =
            counted.iter().map(|slot| (slot.shard, &*slot.id.tier, &*slot.id.scenario)).collect();
        let needed: BTreeSet<(u32, &str, &str)> = present
            .iter()
            .filter_map(|&(shard, tier, scenario)| Some((shard, tier, self.scenario(scenario)?)))
            .flat_map(|(shard, tier, plan)| {
                plan.controls.iter().map(move |id| (shard, tier, &**id))
            })
            .collect();
        let witness = |&(shard, tier, control): &(u32, &str, &str)| {
            let id = TrialId {
                scenario: control.into(),
                tier: tier.into(),
                variant: self.variants_of(control).into_iter().next().flatten(),
                index: self.trials + shard,
            };
            Slot { id, shard, role: Role::Witness }
        };
        needed.difference(&present).map(witness).collect()
    }
}
