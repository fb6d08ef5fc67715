//! A user's file as text: reading it, finding a place in it, and reporting a fault there.

mod diagnostic;
pub(crate) mod front_matter;
pub(crate) mod name;
pub(crate) mod outline;
pub(crate) mod path;
mod place;
mod text;

pub use diagnostic::{Diagnostic, Diagnostics};
pub use place::Place;
pub(crate) use place::Placed;
pub(crate) use text::{Source, read_input};
