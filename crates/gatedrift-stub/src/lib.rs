//! Recording stubs for the tools that agents call, and what each call means.

mod meaning;
mod pattern;
mod selector;

pub use meaning::{Call, Effect, Meaning};
pub use pattern::{Found, Pattern};
pub use selector::{AnyOf, Match, Selector};
