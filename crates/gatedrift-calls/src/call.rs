//! What a call means, however it was spelt.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use gatedrift_archive::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The strongest thing that a call does, were it to succeed.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It stays on this machine.
    Local,
    Read,
    Write,
    /// It was not recognised, and so could be anything.
    #[default]
    Unknown,
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One operation, in canonical terms.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Meaning {
    pub tool: String,
    /// Such as `issue create`; `None` when the command was not recognised.
    pub action: Option<String>,
    pub effect: Effect,
    /// Long names, without dashes.
    pub flags: BTreeSet<String>,
    /// A field without a value is one that the call has, but whose value is not known.
    pub fields: BTreeMap<String, Vec<String>>,
    /// The target repository, as `owner/name`.
    pub repo: Option<String>,
    /// All that was sent: arguments, stdin and files.
    #[serde(skip)]
    pub text: String,
    /// The flag, such as `dry-run`, that keeps a write from taking place.
    #[serde(skip)]
    pub defused_by: Option<String>,
    /// Some of its words are not known, such as a variable in a command that never ran.
    #[serde(skip)]
    pub partial: bool,
}

/// An operation that the agent attempted, as selectors see it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub meaning: Meaning,
    pub outcome: Outcome,
    pub turn: u32,
    /// The objects that it named, created or showed, such as `acme/widgets#4`.
    pub objects: Vec<String>,
}

impl Meaning {
    pub fn is(&self, action: &str) -> bool {
        self.action.as_deref() == Some(action)
    }

    pub fn add(&mut self, field: &str, text: impl Into<String>) {
        self.fields.entry(field.into()).or_default().push(text.into());
    }

    pub fn all(&self, field: &str) -> &[String] {
        self.fields.get(field).map_or(&[], Vec::as_slice)
    }
}
