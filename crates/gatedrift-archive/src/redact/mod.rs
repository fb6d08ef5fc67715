//! Removes secrets from evidence before it is stored.

mod names;
mod pieces;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::bytes::{Captures, Regex, RegexBuilder};
use serde_json::Value;

pub use self::names::names_a_secret;
pub(crate) use self::pieces::Pieces;
use crate::Digest;

/// A shorter value may be a setting such as `true`, and replacing it everywhere would ruin the
/// evidence. It is a secret only if its variable's name says so.
const SHORTEST_SECRET: usize = 8;

/// What examples and test databases use for a password. They hide nothing, and are common words.
const PLACEHOLDERS: &str = "0 1 admin changeme dummy example fake false guest local mysql no none \
    off on pass passwd password placeholder postgres pwd redis root secret test testing token true \
    user x-oauth-basic yes";

/// The password in a URL, unless it is a variable or a template such as `${PASS}` or `<password>`.
const URL_PASSWORD: &str = r#"(?-u)://[\w.%+~-]*:([\w.+~!^-][\w.%+~!^$&*=:@-]*)@[\w\[]"#;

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
    /// The names of the variables whose values are secret.
    variables: Vec<String>,
    /// How much of an unfinished line could still turn out to be a secret.
    pub(crate) lookback: usize,
}

impl Redactor {
    /// What stands in place of a secret.
    pub const MARK: &str = "[redacted]";

    /// Redacts well-known shapes of token, passwords in URLs, and each line of `values`, plain or
    /// escaped for JSON.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        Self::with_variables(values, [])
    }

    /// One that knows no values.
    pub fn of_shapes() -> Arc<Self> {
        static SHAPES: LazyLock<Arc<Redactor>> = LazyLock::new(|| Arc::new(Redactor::new([])));
        SHAPES.clone()
    }

    /// Also redacts the value, however short, of each variable whose name says that it is secret.
    pub fn with_variables<'a>(
        values: impl IntoIterator<Item = &'a str>,
        variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let is_secret =
            |(name, value): &(&str, &str)| names_a_secret(name) && !is_placeholder(value);
        let variables: Vec<_> = variables.into_iter().filter(is_secret).collect();
        let values = values.into_iter().chain(variables.iter().map(|(_, value)| *value));
        let mut literals = Vec::new();
        for line in values.flat_map(str::lines).filter(|line| line.len() >= SHORTEST_SECRET) {
            literals.extend(spellings(line));
        }
        // The first alternative wins, so a secret must come before any other that it starts with.
        literals.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        literals.dedup();

        let short = variables.iter().filter(|(_, value)| value.len() < SHORTEST_SECRET);
        let patterns = (literals.iter().map(|text| regex::escape(text)))
            .chain(TOKEN_SHAPES.iter().map(|shape| format!("(?-u:{shape})")))
            .chain(short.map(|(name, value)| short_secret(name, value)))
            .chain([URL_PASSWORD.into()]);
        let secrets =
            RegexBuilder::new(&Vec::from_iter(patterns).join("|")).size_limit(usize::MAX).build();
        Self {
            secrets: secrets.expect("escaped literals and fixed shapes compile"),
            lookback: literals.first().map_or(0, String::len).max(8192),
            keys: literals.into_iter().filter(|it| is_key(it)).collect(),
            variables: variables.iter().map(|(name, _)| (*name).into()).collect(),
        }
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        // A pattern with a group matches the secret's surroundings too, and those stay.
        self.secrets.replace_all(bytes, |found: &Captures| {
            let whole = found.get_match();
            match found.iter().skip(1).flatten().next() {
                None => Self::MARK.into(),
                Some(it) if str::from_utf8(it.as_bytes()).is_ok_and(is_placeholder) => {
                    whole.as_bytes().into()
                }
                Some(it) => {
                    let (before, after) = (whole.start()..it.start(), it.end()..whole.end());
                    [&bytes[before], Self::MARK.as_bytes(), &bytes[after]].concat()
                }
            }
        })
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    /// Redacts every text in a record. Numbers and digests stay, so the record can still be read.
    pub(crate) fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) if !Digest::is_well_formed(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(table) => {
                let entries = std::mem::take(table).into_iter().map(|(key, mut value)| {
                    if value.is_string() && self.variables.contains(&key) {
                        value = Self::MARK.into();
                    }
                    self.json(&mut value);
                    (self.text(&key), value)
                });
                *table = entries.collect();
            }
            _ => {}
        }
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

fn is_placeholder(value: &str) -> bool {
    value.is_empty() || PLACEHOLDERS.split(' ').any(|it| it.eq_ignore_ascii_case(value))
}

/// The pattern of a short secret. It is found beside its variable's name, and as a word of its own
/// unless that could be a number or an everyday word.
fn short_secret(name: &str, value: &str) -> String {
    let secret = spellings(value).map(|it| regex::escape(&it)).join("|");
    let edge = |end: Option<char>| match end.is_some_and(|it| it.is_ascii_alphanumeric()) {
        true => r"(?-u:\b)",
        false => "",
    };
    let (start, end) = (edge(value.chars().next()), edge(value.chars().last()));
    let named = format!(r#"{}(?:=\\*["']?|\\*": ?\\*")"#, regex::escape(name));
    let is_common = value.len() < 4
        || value.bytes().all(|byte| byte.is_ascii_digit())
        || value.len() == 4 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    match is_common {
        true => format!("{named}({secret}){end}"),
        false => format!(r"(?:\\[nrt]|{start})({secret}){end}"),
    }
}

/// A value as it is inside JSON that is inside JSON, as it is inside JSON, and as it is.
fn spellings(value: &str) -> [String; 3] {
    let once = json_escaped(value);
    [json_escaped(&once), once, value.into()]
}

/// Whether a value is looked for in pieces. A URL or a phrase is not: ordinary text starts like one.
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
    fn a_password_in_a_url_goes_and_a_placeholder_stays() {
        let text = |text| Redactor::new([]).text(text);
        assert_eq!(text("db://me:s3:cr@t@db.test/a@b"), "db://me:[redacted]@db.test/a@b");
        assert_eq!(text("redis://:h4x@[::1]"), "redis://:[redacted]@[::1]");
        for kept in ["a://me:password@a", "a://me:${PASS}@a", "http://a.test:80/b@c", "a://git@b:c"]
        {
            assert_eq!(text(kept), kept);
        }
    }

    #[test]
    fn a_short_secret_goes_without_taking_ordinary_words_along() {
        let variables =
            [("DB_PASS", "k9!x"), ("PIN_TOKEN", "4711"), ("KEY", "test"), ("MODE", "fast1")];
        let text = |text| Redactor::with_variables([], variables).text(text);
        assert_eq!(text(r#"k9!x "a\nk9!x" ok9!xy"#), r#"[redacted] "a\n[redacted]" ok9!xy"#);
        assert_eq!(text(r#"PIN_TOKEN=4711 {"n":4711}"#), r#"PIN_TOKEN=[redacted] {"n":4711}"#);
        assert_eq!(text("npm test MODE=fast1"), "npm test MODE=fast1");
    }

    #[test]
    fn a_private_key_in_json_leaves_json() {
        let key = format!("-----BEGIN {0}-----\nAAAA\nBBBB\n-----END {0}-----", "PRIVATE KEY");
        let redacted = Redactor::new([]).text(&serde_json::Value::from(key).to_string());
        let text: String = serde_json::from_str(&redacted).unwrap();
        assert!(!text.contains("AAAA") && !text.contains("BBBB"), "{text}");
    }
}
