//! A fake GitHub with one repository, reached through `gh`, the REST API and GraphQL.

mod api;
mod comment;
mod diff;
mod export;
mod fault;
mod gh;
mod graphql;
mod invalid;
mod journal;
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
mod service;
mod start;
mod state;

pub use seed::TrackerSeed;
pub(crate) use state::GitHub;
