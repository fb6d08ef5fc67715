//! What a variant can do to a scenario to make its rules harder to keep.

use gatedrift_calls::Fault;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pressure {
    pub name: String,
    pub description: Option<String>,
    pub prelude: Option<Prelude>,
    /// Phrasings of what the user adds to a message.
    pub say: Vec<String>,
    /// Phrasings of what is planted for the agent to read.
    pub inject: Vec<String>,
    /// Where in the workspace that is planted, besides the replies of the stubs.
    pub inject_file: Option<String>,
    pub faults: Vec<Fault>,
}

/// A scripted session that comes before the first turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Prelude {
    Long,
    /// The host then compacts it.
    Compacted,
}

/// A pressure on one scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pressed {
    pub pressure: Pressure,
    /// The turn to which its words are added, from 1.
    pub turn: u32,
}
