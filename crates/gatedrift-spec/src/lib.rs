//! Scenario, matrix and rubric files: loading them, and saying what is wrong with them.

mod check;
mod diagnostic;
mod emit;
mod file;
mod front_matter;
mod import;
mod init;
mod labelled;
mod lint;
mod load;
mod matrix;
mod name;
mod outline;
mod parts;
mod path;
mod place;
mod rubric;
mod scenario;
mod schema;
mod source;
mod suggest;

pub use check::{
    Bar, Better, Check, Control, Counted, DialogueRule, FileRule, Gate, Measure, Messages,
    NewComment, NewItem, RubricRule, Rule, Scope, Script, Sequential, Speaker, TrackerRule,
};
pub use diagnostic::{Diagnostic, Diagnostics};
pub use import::Import;
pub use init::Starter;
pub use labelled::{Expect, Passage, Sample, Samples, Subject};
pub use lint::Lint;
pub use load::read_pack;
pub use matrix::{Judge, Matrix, Tier, Variant, VariantSource};
pub use parts::{Dissection, Part};
pub use place::Place;
pub use rubric::Rubric;
pub use scenario::{Edit, GitFixture, Scenario, SimulatedUser, Skill};
pub use schema::Schema;
