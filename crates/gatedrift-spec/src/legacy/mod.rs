//! Scenarios, tiers and scripts as archives of formats 1 and 2 know them.

pub(crate) mod alias;
pub(crate) mod scenario;
