//! What a plan will observe.

use gatedrift_sandbox::observation::describe;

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
}
