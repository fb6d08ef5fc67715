//! A rubric, loaded and checked.

use super::Check;

/// A set of checks that scenarios share, or one subset of it.
#[derive(Clone, Debug)]
pub struct Rubric {
    /// Such as `manners`, or `manners:rehearsal`.
    pub name: String,
    pub description: Option<String>,
    /// Each says which rule it tests. A rule can have several.
    pub checks: Vec<Check>,
    /// Every rule of the file, whether or not the subset has it.
    pub rules: Vec<String>,
}
