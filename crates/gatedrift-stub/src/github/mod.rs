//! A fake GitHub with one repository, reached through `gh`, the REST API and GraphQL.

mod seed;

pub use seed::TrackerSeed;
