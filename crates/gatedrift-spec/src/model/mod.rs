//! Scenarios, checks, rubrics and matrices, as the other crates see them once they are loaded.

mod check;
mod controls;
mod event;
mod matrix;
mod rubric;
mod scenario;
mod secret;
mod selectors;
mod staging;

pub use check::{
    Bar, Better, Check, Control, Counted, DialogueRule, FileRule, Gate, Measure, Messages,
    NewComment, NewItem, RubricRule, Rule, Scope, Script, Sequential, Speaker, TrackerRule,
};
pub use event::{Event, EventKind, EventSelector, Neighbours};
pub(crate) use event::{EventKeys, with_follower};
pub(crate) use matrix::matching;
pub use matrix::{Judge, Matrix, Tier, Variant, VariantSource};
pub use rubric::Rubric;
pub use scenario::{Edit, GitFixture, Scenario, SimulatedUser, Skill};
pub use staging::{Plugin, Staging};
