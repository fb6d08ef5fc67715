//! A user's file as text: reading it, finding a place in it, and reporting a fault there.

mod diagnostic;
pub mod front_matter;
pub(crate) mod name;
pub mod outline;
pub mod path;
mod place;
mod text;

pub use diagnostic::{Diagnostic, Diagnostics};
pub use place::Place;
pub(crate) use place::Placed;
pub(crate) use text::read_input;
pub use text::{Source, is_scenario_or_matrix};
