//! A user's file as text: reading it, finding a place in it, and reporting a fault there.

mod diagnostic;
mod file;
pub mod front_matter;
pub mod imports;
pub(crate) mod name;
pub mod outline;
pub mod path;
mod place;
pub(crate) mod spelling;
mod text;

pub use diagnostic::{Diagnostic, Diagnostics};
pub use file::Source;
pub use place::Place;
pub(crate) use place::Placed;
pub use text::is_scenario_or_matrix;
pub(crate) use text::read_input;
