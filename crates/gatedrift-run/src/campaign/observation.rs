//! What a plan will observe.

use std::collections::BTreeSet;

use gatedrift_sandbox::observation::describe;
use gatedrift_spec::Scenario;

use super::plan::Plan;

impl Plan {
    /// How the trials' programs and edits will be observed. A line names its tiers unless it is
    /// true of all of them.
    pub fn observation(&self) -> Vec<String> {
        let line = |may_trace| {
            let tiers = self.hosts.iter().filter(|host| host.tier.may_trace == may_trace);
            let names: Vec<_> = tiers.map(|host| host.tier.name.as_str()).collect();
            let (_, how) = describe(&self.machine, may_trace);
            match names.len() {
                0 => None,
                count if count == self.hosts.len() => Some(how),
                _ => Some(format!("{}: {how}", names.join(", "))),
            }
        };
        [true, false].into_iter().filter_map(line).collect()
    }

    /// The programs that get a spy in an untraced trial of this scenario. A control must see what
    /// its dependents forbid.
    pub(super) fn watched_programs(&self, id: &str) -> BTreeSet<String> {
        let relies_on_it =
            |other: &&Scenario| other.id == id || other.controls().iter().any(|it| it == id);
        self.scenarios().iter().filter(relies_on_it).flat_map(Scenario::watched_programs).collect()
    }
}
