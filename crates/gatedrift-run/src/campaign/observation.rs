//! What a plan will stage and observe.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::trace::Method;
use gatedrift_sandbox::observation::describe;
use gatedrift_sandbox::{Briefing, PackageFolder};

use gatedrift_spec::Tier;
use gatedrift_spec::path::shown;

use super::plan::Plan;

impl Plan {
    /// The user's files that no trial gets.
    pub fn left_out(&self) -> impl Iterator<Item = String> {
        self.left_out.notes()
    }

    /// The package folders that trials borrow, and how.
    pub fn packages(&self) -> BTreeSet<String> {
        let line = |folder: &PackageFolder| {
            let how = if self.machine.can_overlay(folder) { "an overlay" } else { "a copy" };
            format!("{}, lent to each trial as {how}", shown(&folder.dir))
        };
        self.package_folders().map(line).collect()
    }

    /// A warning for each package folder that the container cannot run.
    pub fn foreign_packages(&self) -> Vec<String> {
        let warning = |folder: &PackageFolder| {
            Some(format!(
                "{} was installed for another platform, and may fail in the container: {}; rebuild \
                 it in the scenario's `setup`, or install the packages in the image",
                shown(&folder.dir),
                folder.foreign_part()?
            ))
        };
        self.package_folders().filter(|_| Briefing::get().is_some()).filter_map(warning).collect()
    }

    fn package_folders(&self) -> impl Iterator<Item = &PackageFolder> {
        let all = self
            .worlds
            .iter()
            .flat_map(|world| world.variants().flat_map(|it| world.packages(it).folders()));
        BTreeMap::from_iter(all.map(|folder| (&folder.dir, &**folder))).into_values()
    }

    /// The image and the engine, if this is a container.
    pub fn container(&self) -> Option<&str> {
        Briefing::get().map(|briefing| &*briefing.container)
    }

    /// The tiers whose trials will not be traced.
    pub fn untraced_tiers(&self) -> Vec<&str> {
        let is_traced = |tier: &Tier| describe(&self.machine, tier.may_trace).0 == Method::Traced;
        self.matrix.tiers.iter().filter(|tier| !is_traced(tier)).map(|tier| &*tier.name).collect()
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
