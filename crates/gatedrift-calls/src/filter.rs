//! An agent's `--jq` or `--template`. It is the agent's own code, so the shim runs it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputFilter {
    pub program: FilterProgram,
    /// One for each page of the reply.
    pub inputs: Vec<Value>,
    /// The fake's clock, for `now` and `timeago`.
    pub now: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FilterProgram {
    Jq(String),
    Template(String),
}

/// What a filter printed, up to its first error.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Filtered {
    pub stdout: String,
    pub error: Option<FilterError>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FilterError {
    /// The real gh would have failed too.
    Invalid(String),
    /// The real gh might have gone on: a limit was reached, or a feature is missing here.
    Unsupported(String),
}

impl From<String> for FilterError {
    fn from(message: String) -> Self {
        Self::Invalid(message)
    }
}

/// How long ago a time was, as gh words it, such as `2 days`; `None` for less than a minute.
pub fn age(time: Timestamp, now: Timestamp) -> Option<String> {
    const DAY: i64 = 24 * 60;
    let minutes = now.duration_since(time).as_mins();
    let units =
        [(365 * DAY, "year"), (30 * DAY, "month"), (DAY, "day"), (60, "hour"), (1, "minute")];
    let (length, unit) = units.into_iter().find(|(length, _)| minutes >= *length)?;
    Some(format!("{} {unit}{}", minutes / length, if minutes / length == 1 { "" } else { "s" }))
}
