//! Scenarios, checks, rubrics and matrices, as the other crates see them once they are loaded.

mod ablation;
mod check;
mod command;
mod controls;
mod event;
mod matrix;
mod pressed;
mod pressure;
mod rubric;
mod sample;
mod scenario;

mod selector;
mod selector_keys;
mod staging;
mod turn;
mod variant;
mod workspace;
mod world;

pub use ablation::{Dissection, Part};
pub use check::{
    Bar, Better, Check, Control, Counted, DialogueRule, Each, FileRule, Gate, Measure, Messages,
    NewComment, NewItem, RubricRule, Rule, Scope, Script, Sequential, TrackerRule,
};
pub use command::UserCommand;
pub(crate) use event::why_never_a_program;
pub use event::{Event, EventFilter, EventKind, EventMatcher, EventSelector, Speaker};
pub use matrix::{Container, Judge, Matrix, Tier, matching};
pub use pressure::{Prelude, Pressed, Pressure};
pub use rubric::Rubric;
pub use sample::ScriptedSample;
pub use scenario::{GitChange, GitFixture, Scenario, SimulatedUser};
pub use selector::Selector;
pub use selector_keys::SelectorKey;
pub use staging::{EarlierSession, Plugin, Skill, Staging};
pub use turn::{ScriptedTurn, phrasing_position};
pub use variant::{Replacement, Variant, VariantSource};
pub(crate) use workspace::add_to_tree;
pub use world::{MissingName, World};
