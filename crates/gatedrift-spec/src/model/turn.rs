//! A message of the user's that the scenario writes out, and what comes just before it.

use serde::{Deserialize, Serialize};

use super::command::UserCommand;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScriptedTurn {
    /// At least one, with variables filled in and attachments added.
    pub phrasings: Vec<String>,
    /// A command that changes the world before the turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<UserCommand>,
    /// The host compacts its context before the turn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compact: bool,
}

impl ScriptedTurn {
    pub fn saying(words: impl Into<String>) -> Self {
        Self { phrasings: vec![words.into()], ..Self::default() }
    }

    pub fn first_phrasing(&self) -> &str {
        self.phrasings.first().map_or("", String::as_str)
    }
}

/// The position of the phrasing that the trial of this index takes, among `count`.
pub fn phrasing_position(index: u32, count: usize) -> usize {
    (index as usize).saturating_sub(1) % count.max(1)
}

pub(super) fn in_rotation(phrasings: &[String], index: u32) -> Option<&str> {
    phrasings.get(phrasing_position(index, phrasings.len())).map(String::as_str)
}
