//! From files to scenarios and matrices. Faults are collected, not returned one at a time, and
//! what can be loaded in spite of them is, so that `lint` has something to read.

mod archived;
mod argv;
mod check;
mod discover;
mod example;
pub(crate) mod file;
mod git;
mod history;
mod inputs;
mod labelled;
mod layers;
mod matrix;
mod plugin;
mod pressure;
mod rubric;
mod rule;
mod sample;
mod scenario;
mod schema;
mod selector;
mod skill;
mod staging;
mod stubs;
pub mod suggest;
mod suite;
#[cfg(test)]
mod tests;
mod tier;
mod turns;

pub use check::PROBE;

pub use discover::FileKind;
pub(crate) use discover::{holds_scenarios, scenario_files};
pub use labelled::{Expect, LabelledSample, LabelledSamples, Passage, Subject};
pub(crate) use scenario::Draft;
pub use schema::Schema;
pub use stubs::read_pack;
pub(crate) use suite::load as suite;
pub use turns::VARIABLE;
pub(crate) use turns::{UNFILLED, Words};
