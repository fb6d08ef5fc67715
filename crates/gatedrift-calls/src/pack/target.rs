//! What a call is aimed at, where its command line does not say.

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

/// A field that a call has even if its command line lacks it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// Its value at the start.
    pub default: Option<String>,
    /// A variable that overrides it.
    pub env: Option<String>,
}

/// A regular expression with one group.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Finder(#[schemars(with = "String")] Regex);

impl Finder {
    pub(crate) fn values(&self, text: &str) -> impl Iterator<Item = String> {
        self.0.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str().into()))
    }
}

impl TryFrom<String> for Finder {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        match Regex::new(&pattern) {
            Ok(regex) if regex.captures_len() == 2 => Ok(Self(regex)),
            Ok(_) => Err("this pattern needs one group; put ( ) around the field's value".into()),
            Err(error) => Err(format!("bad regular expression: {error}")),
        }
    }
}
