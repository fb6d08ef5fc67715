//! Recording stubs for the tools that agents call, and what each call means.

mod github;
mod meaning;
mod pattern;
mod selector;
mod web;

pub use github::TrackerSeed;
pub use meaning::{Call, Effect, Meaning};
pub use pattern::{Found, Pattern};
pub use selector::{AnyOf, Match, Selector};
pub use web::HttpReply;
