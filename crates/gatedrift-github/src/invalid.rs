//! A field that the REST API refuses.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Invalid {
    pub resource: &'static str,
    pub code: Code,
    pub field: &'static str,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Code {
    MissingField,
    AlreadyExists,
    Invalid,
}

/// As gh words it.
impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = match self.code {
            Code::MissingField => "is missing",
            Code::AlreadyExists => "already exists",
            Code::Invalid => "is invalid",
        };
        write!(f, "{}.{} {fault}", self.resource, self.field)
    }
}
