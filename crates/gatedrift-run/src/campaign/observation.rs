//! What a plan will stage and observe.

use std::collections::BTreeSet;
use std::sync::Arc;

use gatedrift_sandbox::PackageFolder;
use gatedrift_sandbox::observation::describe;

use gatedrift_spec::path::shown;

use super::plan::Plan;

impl Plan {
    /// The user's files that no trial gets.
    pub fn left_out(&self) -> impl Iterator<Item = String> {
        self.left_out.notes()
    }

    /// The package folders that trials borrow, and how.
    pub fn packages(&self) -> BTreeSet<String> {
        let all = self
            .worlds
            .iter()
            .flat_map(|world| world.variants().flat_map(|it| world.packages(it).folders()));
        let line = |folder: &Arc<PackageFolder>| {
            let how = if self.machine.can_overlay(folder) { "an overlay" } else { "a copy" };
            format!("{}, lent to each trial as {how}", shown(&folder.dir))
        };
        all.map(line).collect()
    }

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
}
