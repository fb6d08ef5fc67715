//! A rubric file.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::CheckTable;

/// A set of checks that scenarios share. Its name is its file's stem.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "gatedrift rubric")]
pub(crate) struct RubricFile {
    pub description: Option<String>,
    /// Named parts of it, each a list of rules or of checks' ids.
    #[serde(default)]
    pub subsets: BTreeMap<String, Vec<String>>,
    pub check: Vec<CheckTable>,
}
