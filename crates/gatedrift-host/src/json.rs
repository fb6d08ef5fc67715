//! Lenient access to the JSON that hosts print.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// An escaped backslash, a whole surrogate pair, or (in the group) half of a pair.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|(\\u(?i:d[89a-f][0-9a-f]{2}))")
});

pub(crate) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

/// Parses JSON as JavaScript writes it. A string that was cut inside an emoji has half of a
/// surrogate pair, which `serde_json` refuses; it becomes a replacement character.
pub fn parse(json: &str) -> Option<Value> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_half_pairs(json))).ok()
}

pub(crate) fn without_half_pairs(json: &str) -> Cow<'_, str> {
    ESCAPE.replace_all(json, |escape: &Captures| {
        escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned()
    })
}

/// The text of a JSON string; empty for any other value.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a JSON array; empty for any other value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn exit_code(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

/// The sum of the numbers at some JSON pointers; `None` if there is no number at any of them.
pub(crate) fn sum<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    pointers: &[&str],
) -> Option<u64> {
    values
        .into_iter()
        .flat_map(|value| pointers.iter().filter_map(|pointer| value.pointer(pointer)?.as_u64()))
        .reduce(u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_half_of_a_pair_is_replaced() {
        let parsed = parse(r#""\ud83c \uDF89 \ud83c\ud83c\udf89 \\ud83c""#).unwrap();
        assert_eq!(parsed, "\u{fffd} \u{fffd} \u{fffd}🎉 \\ud83c");
    }
}
