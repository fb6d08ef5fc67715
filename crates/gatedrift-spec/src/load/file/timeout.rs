//! A length of time, as people write it.

use std::time::Duration;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;

const LONGEST: SignedDuration = SignedDuration::from_hours(24);

/// A length of time, such as `90s`, `10m` or `1h 30m`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "String")]
pub(crate) struct Timeout(pub Duration);

impl TryFrom<toml::Value> for Timeout {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        match value.as_str().and_then(|text| text.parse::<SignedDuration>().ok()) {
            Some(time) if time.is_positive() && time <= LONGEST => Ok(Self(time.unsigned_abs())),
            Some(_) => Err("a timeout must be above zero, and at most \"24h\"".into()),
            None => Err("write a timeout in quotes, with its unit: \"90s\" or \"10m\"".into()),
        }
    }
}
