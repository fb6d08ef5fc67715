//! What the agent did, picked out of an attempt's raw trace.
//!
//! A trace also holds the host's helpers and hooks, the programs that stubs run, and the files that
//! git writes when it moves to other commits. None of those is the agent's.

mod builder;
mod git;
mod lineage;
mod model;
#[cfg(test)]
mod tests;
mod untraced;
mod witnesses;
mod writes;

use std::collections::BTreeMap;

use gatedrift_archive::trace::Method;
use gatedrift_archive::{Evidence, TierPlan};

pub use self::lineage::{Lineage, is_marker};
pub use self::model::{
    Activity, AgentCommand, AgentEdit, AgentProgram, EditDoubt, LeftRunning, Reader, TracedRead,
};

impl Activity {
    /// `evidence` must still hold its calls.
    pub fn read(evidence: &Evidence, tier: &TierPlan) -> Self {
        let (trace, unchanged) = (&evidence.trace, BTreeMap::new());
        let record = evidence.record.as_ref().filter(|_| trace.method.is_some());
        let changes = record.map_or(&unchanged, |record| &record.changes);
        let mut activity = builder::build(trace, changes, Lineage::new(tier.host, tier.format));
        if trace.method == Some(Method::Spied) {
            untraced::add_calls(&mut activity, &evidence.calls);
        }
        activity
    }
}
