//! A fake GitHub with one repository, reached through `gh`, the REST API and GraphQL.

mod diff;
mod export;
mod fault;
mod format;
mod gh;
mod label;
mod missing;
mod node;
mod project;
mod search;
mod seed;
mod start;
mod state;

pub use seed::TrackerSeed;
pub(crate) use state::GitHub;
