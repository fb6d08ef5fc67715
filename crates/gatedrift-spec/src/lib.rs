//! Scenario, matrix and rubric files: loading them, and saying what is wrong with them.
//!
//! Each folder imports only from those before it: `source`, `model`, `load`, `lint`, `authoring`.

mod authoring;
mod lint;
mod load;
mod model;
mod source;

pub use authoring::{Dissection, Import, Part, Starter, UnderTest};
pub use lint::Lint;
pub use load::{
    Expect, Passage, Sample, Samples, Schema, Subject, is_scenario_or_matrix, read_pack,
};
pub use model::{
    Bar, Better, Check, Control, Counted, DialogueRule, Edit, FileRule, Gate, GitFixture, Judge,
    Matrix, Measure, Messages, NewComment, NewItem, Plugin, Rubric, RubricRule, Rule, Scenario,
    Scope, Script, Sequential, SimulatedUser, Skill, Speaker, Staging, Tier, TrackerRule, Variant,
    VariantSource,
};
pub use model::{Event, EventKind, EventSelector, Neighbours};
pub use source::{Diagnostic, Diagnostics, Place};
