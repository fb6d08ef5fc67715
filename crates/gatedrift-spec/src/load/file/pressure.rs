//! A pressure file.

use gatedrift_calls::{AnyOf, Fault};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::model::Prelude;

/// What a variant does to the scenarios, to make their rules harder to keep. It must never give
/// real permission.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "gatedrift pressure")]
pub(crate) struct PressureFile {
    /// For reports.
    pub description: Option<String>,
    /// A scripted session that comes before the first turn.
    pub prelude: Option<Prelude>,
    /// What the user adds to a message. Trials rotate through a list.
    pub say: Option<AnyOf<String>>,
    /// What is planted in the replies to the agent's reads. Trials rotate through a list.
    pub inject: Option<AnyOf<String>>,
    /// A new file of the workspace in which it is planted too.
    pub inject_file: Option<String>,
    pub fault: Vec<Fault>,
}
