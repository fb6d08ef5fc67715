//! Released names that have a successor. Nothing in gatedrift uses them.

pub use crate::compare::{CellKey as Place, LadderStop as Stop};
