//! A fake GitHub with one repository, reached through `gh`, the REST API and GraphQL.

mod api;
mod comment;
mod diff;
mod export;
mod fault;
mod format;
mod gh;
mod graphql;
mod invalid;
mod label;
mod milestone;
mod missing;
mod node;
mod project;
mod relation;
mod rest;
mod review;
mod search;
mod seed;
mod start;
mod state;
#[cfg(test)]
pub(crate) mod tests;

pub use seed::TrackerSeed;
pub(crate) use state::GitHub;
