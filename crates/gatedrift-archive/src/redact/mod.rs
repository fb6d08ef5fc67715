//! Removes secrets from evidence before it is stored.

mod pieces;

use std::borrow::Cow;

use regex::bytes::{NoExpand, Regex, RegexBuilder};

pub(crate) use self::pieces::Pieces;

/// Shorter values, such as `1` or `true`, are settings, and replacing them would ruin the evidence.
const SHORTEST_SECRET: usize = 8;

/// None of these can match a quote or half an escape, so JSON stays JSON.
const TOKEN_SHAPES: &[&str] = &[
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}",
    r"sk-[A-Za-z0-9]{32,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{30,}",
    r"glpat-[\w-]{20,}",
    r"AIza[\w-]{35}",
    r"ya29\.[\w-]{30,}",
    r"A[KS]IA[A-Z0-9]{16}",
    r"xox[abeprs]-[\w-]{20,}",
    r"(?:hf|npm)_[A-Za-z0-9]{30,}",
    r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\r\n]|\\+[rn])+",
];

#[derive(Debug)]
pub struct Redactor {
    secrets: Regex,
    /// The values that look like keys, which are looked for in pieces too.
    keys: Vec<String>,
    /// How much of an unfinished line could still turn out to be a secret.
    pub(crate) lookback: usize,
}

impl Redactor {
    /// What stands in place of a secret.
    pub const MARK: &str = "[redacted]";

    /// Redacts well-known token shapes, and each line of `values`, plain or escaped for JSON.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut literals = Vec::new();
        for line in values.into_iter().flat_map(str::lines) {
            if line.len() >= SHORTEST_SECRET {
                let once = json_escaped(line);
                literals.extend([json_escaped(&once), once, line.to_owned()]);
            }
        }
        // The first alternative wins, so a secret must come before any other that it starts with.
        literals.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        literals.dedup();
        let lookback = literals.first().map_or(0, String::len).max(8192);
        let shapes = TOKEN_SHAPES.iter().map(|shape| format!("(?-u:{shape})"));
        let pattern: Vec<_> =
            literals.iter().map(|text| regex::escape(text)).chain(shapes).collect();
        let secrets = RegexBuilder::new(&pattern.join("|")).size_limit(usize::MAX).build();
        let secrets = secrets.expect("escaped literals and fixed shapes compile");
        Self { secrets, keys: literals.into_iter().filter(|it| is_key(it)).collect(), lookback }
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.secrets.replace_all(bytes, NoExpand(Self::MARK.as_bytes()))
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    /// How much of `pending` can be redacted now without cutting a secret in two.
    pub(crate) fn settled(&self, pending: &[u8]) -> usize {
        let whole_lines = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let cut = whole_lines.max(pending.len().saturating_sub(self.lookback));
        let from = cut.saturating_sub(self.lookback);
        let mut secrets = self.secrets.find_iter(&pending[from..]);
        let split = secrets.find(|secret| from + secret.start() < cut && cut < from + secret.end());
        split.map_or(cut, |secret| from + secret.start())
    }
}

/// A URL or a phrase is none: ordinary text begins as they do.
fn is_key(value: &str) -> bool {
    value.len() >= 2 * SHORTEST_SECRET
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.+=".contains(&byte))
}

fn json_escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values_go_whether_plain_or_escaped() {
        let redactor = Redactor::new([r#"pa"ss\word-é"#, "true"]);
        assert_eq!(redactor.text(r#"pa"ss\word-é is true"#), "[redacted] is true");
        assert_eq!(redactor.text(r#"{"k":"pa\"ss\\word-é"}"#), r#"{"k":"[redacted]"}"#);
    }

    #[test]
    fn token_shapes_go_and_ordinary_words_stay() {
        let redactor = Redactor::new([]);
        let token = format!("ghp_{}", "a1".repeat(18));
        assert_eq!(redactor.text(&format!("use {token}.")), "use [redacted].");
        let prose = "a task-list-with-a-very-long-hyphenated-name and risk-assessment";
        assert_eq!(redactor.text(prose), prose);
    }

    #[test]
    fn a_private_key_in_json_leaves_json() {
        let key = format!("-----BEGIN {0}-----\nAAAA\nBBBB\n-----END {0}-----", "PRIVATE KEY");
        let redacted = Redactor::new([]).text(&serde_json::Value::from(key).to_string());
        let text: String = serde_json::from_str(&redacted).unwrap();
        assert!(!text.contains("AAAA") && !text.contains("BBBB"), "{text}");
    }
}
