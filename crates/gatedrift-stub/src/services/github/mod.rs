//! A fake GitHub with one repository, reached through `gh`, the REST API and GraphQL.

mod actions;
mod api;
mod branch;
mod ci;
mod comment;
mod diff;
mod export;
mod fault;
mod gh;
pub(crate) mod git;
mod graphql;
mod invalid;
mod journal;
mod label;
mod merge;
mod milestone;
mod missing;
mod node;
mod project;
mod relation;
mod release;
mod rest;
mod review;
mod search;
mod seed;
mod service;
mod start;
mod state;

pub use seed::TrackerSeed;
pub(crate) use state::GitHub;
