//! From a pack's text to its table, with errors that point into the text.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::Pack;
use crate::problem::Problem;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct PackError {
    /// The offending bytes of the pack's text.
    pub span: Option<Range<usize>>,
    pub message: String,
}

pub(super) fn located(text: &str, Problem { key, message }: Problem) -> PackError {
    PackError { span: span_of(text, &key), message }
}

pub(super) fn parse(text: &str) -> Result<Pack, PackError> {
    let mut pack: Pack = toml::from_str(&text.replace("\r\n", "\n")).map_err(|error| {
        // The span must count the carriage returns that replies must not have.
        let error = toml::from_str::<Pack>(text).err().unwrap_or(error);
        PackError { span: error.span(), message: error.message().trim_end().into() }
    })?;
    pack.expand_effects().map_err(|problem| located(text, problem))?;
    Ok(pack)
}

fn span_of(text: &str, key: &[String]) -> Option<Range<usize>> {
    let root = DeTable::parse(text).ok()?;
    let (mut table, mut span) = (Some(root.get_ref()), None);
    for (index, part) in key.iter().enumerate() {
        let Some((name, value)) = table.and_then(|table| table.get_key_value(part.as_str())) else {
            break;
        };
        // In `effect_with`, the key is what names a flag.
        let names_flag = index > 0 && key[index - 1] == "effect_with";
        span = Some(if names_flag { name.span() } else { value.span() });
        table = if let DeValue::Table(inner) = value.get_ref() { Some(inner) } else { None };
    }
    span
}
