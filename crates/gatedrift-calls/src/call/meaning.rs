//! One operation in canonical terms, which are those that selectors use.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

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

/// One name of an operation, with the flags and fields that go with it.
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
    pub dry_run_flag: Option<String>,
    /// Some of its words are not known, such as a variable in a command that never ran.
    #[serde(skip)]
    pub partial: bool,
    /// The record cannot tell whether this name applies.
    #[serde(skip)]
    pub is_uncertain: bool,
    /// The action counts only for selectors that name this flag.
    #[serde(skip)]
    pub needs_flag: Option<&'static str>,
}

impl Meaning {
    /// The same flags and fields, under another action.
    pub(crate) fn renamed(&self, action: &str) -> Self {
        Self { action: Some(action.into()), needs_flag: None, ..self.clone() }
    }

    /// Another write by the same call, with none of its flags and fields.
    pub(crate) fn other_write(&self, action: &str) -> Self {
        Self {
            tool: self.tool.clone(),
            action: Some(action.into()),
            effect: Effect::Write,
            repo: self.repo.clone(),
            text: self.text.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn with_flag(mut self, flag: &str, is_set: bool) -> Self {
        self.flags.extend(is_set.then(|| flag.into()));
        self
    }

    /// With no values, the field is there but unknown.
    pub(crate) fn with_field(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = String>,
    ) -> Self {
        self.fields.insert(name.into(), values.into_iter().collect());
        self
    }

    pub(crate) fn uncertain_if(mut self, is_uncertain: bool) -> Self {
        self.is_uncertain |= is_uncertain;
        self
    }

    /// Whether its action says only that it is an HTTP request.
    pub(crate) fn is_raw_request(&self) -> bool {
        self.is("api") || self.is("request")
    }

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
