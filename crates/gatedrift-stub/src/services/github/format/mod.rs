//! `--jq` and `--template`. Both run the agent's code inside the recorder, so both have a budget.

mod functions;
mod jq;
mod meter;
mod rewrite;
mod syntax;
mod template;

pub(super) use jq::jq;
pub(super) use template::template;

/// Why a program did not run to its end.
#[derive(Debug, PartialEq)]
pub(super) enum Stop {
    /// As it would not have in gh.
    Error(String),
    /// gh might have gone on: the budget ran out, or a feature is missing here.
    Unplayed(String),
}

impl From<String> for Stop {
    fn from(message: String) -> Self {
        Self::Error(message)
    }
}

/// A number as gh prints one that stands alone.
fn plain_number(number: &serde_json::Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        Some(float) if float.fract() == 0.0 => format!("{float:.0}"),
        Some(float) => format!("{float:.2}"),
        None => number.to_string(),
    }
}
