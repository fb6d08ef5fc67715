//! The files as users write them. Doc comments here become the schemas' help in editors.

mod check;
mod matrix;
mod pressure;
mod rubric;
mod scenario;
mod selector;
mod timeout;

pub(crate) use check::{CheckTable, MeasureTable};
pub(crate) use matrix::{ContainerTable, MatrixFile, ReplaceTable, TierTable, VariantTable};
pub(crate) use pressure::PressureFile;
pub(crate) use rubric::RubricFile;
pub use scenario::InputRole;
pub(crate) use scenario::{InputTable, PathOrFalse, SampleTable, ScenarioFile, TurnTable};
pub(crate) use selector::SelectorTable;
pub(crate) use timeout::Timeout;
