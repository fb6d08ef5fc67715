//! Scenario, matrix and rubric files: loading them, and saying what is wrong with them.
//!
//! Each folder imports only from those before it: `source`, `model`, `legacy`, `identity`, `load`,
//! `rules`, `lint`.

mod identity;
mod legacy;
mod lint;
mod load;
mod model;
pub mod rules;
mod source;

pub use lint::Lint;
pub use load::file::InputRole;
pub use load::{
    Expect, FileKind, LabelledSample, LabelledSamples, PROBE, Passage, Schema, Subject, VARIABLE,
    read_pack, suggest,
};
pub use model::*;
pub use source::{
    Diagnostic, Diagnostics, Place, Source, front_matter, imports, is_scenario_or_matrix, outline,
    path,
};
