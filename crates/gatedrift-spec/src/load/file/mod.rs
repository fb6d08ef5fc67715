//! The files as users write them. Doc comments here become the schemas' help in editors.

mod check;
mod matrix;
mod rubric;
mod scenario;
mod selector;
mod timeout;

pub(crate) use check::{CheckTable, MeasureTable};
pub(crate) use matrix::{ContainerTable, MatrixFile, TierTable, VariantTable};
pub(crate) use rubric::RubricFile;
pub use scenario::InputRole;
pub(crate) use scenario::{InputTable, PathOrFalse, ScenarioFile};
pub(crate) use selector::SelectorTable;
pub(crate) use timeout::Timeout;
