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
pub mod git;
mod graphql;
mod invalid;
mod journal;
mod label;
mod merge;
mod milestone;
mod missing;
mod node;
pub mod process;
mod project;
mod relation;
mod release;
mod rest;
mod review;
mod search;
mod start;
mod state;

pub use state::GitHub;
