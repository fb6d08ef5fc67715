//! The ids, URLs and hashes by which people refer to what a call made.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::evidence::CallStep;

/// The fields of a JSON reply that name what it is about.
const ID_FIELDS: [&str; 8] =
    ["html_url", "web_url", "permalink", "key", "url", "number", "sha", "id"];
/// Names that have the shape of a tracker's key.
const STANDARDS: [&str; 14] = [
    "AES", "BSD", "CVE", "CWE", "ECMA", "GPL", "GPT", "HTTP", "IEEE", "ISO", "PEP", "RFC", "SHA",
    "UTF",
];

/// One way to refer to an object.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reference {
    /// Of an issue or a pull request.
    Number(String),
    Hash(String),
    Url(String),
    Id(String),
}

/// All references of one shape.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Number,
    Hash,
    /// Such as `PROJ-12`.
    Key,
    /// A URL whose last part has a digit, under a folder that fits this pattern.
    Url(String),
    /// Any other id, by a pattern.
    Shaped(String),
}

impl Reference {
    /// The references that a call gave back, of which the first is the best to show.
    pub(super) fn returned_by(step: &CallStep) -> Vec<Self> {
        static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
            regex(
                r#"https?://[^\s<>"'`()\[\]]*[\w/]|\b[A-Za-z][A-Za-z0-9]*[-_]\d+\b|\b[0-9a-f]{7,40}\b"#,
            )
        });
        if let Some(id) = step.commit_id() {
            return vec![Self::Hash(id.into())];
        }
        let (reply, stdout) = (step.reply(), step.record.reply.stdout.text());
        let named = step.call.objects.iter().filter_map(|object| match object.rsplit_once('#') {
            Some((_, number)) if is_number(number) => Some(Self::Number(number.into())),
            _ => object
                .split_once(':')
                .filter(|(_, id)| reply.contains(id))
                .map(|(_, id)| Self::Id(id.into())),
        });
        let named = Vec::from_iter(named);
        let mut printed = match serde_json::from_str::<Value>(&stdout) {
            Ok(json) => {
                Vec::from_iter(ID_FIELDS.iter().filter_map(|field| match find(&json, field)? {
                    Value::String(text) => Some(Self::of(text)),
                    Value::Number(number) => Some(Self::Id(number.to_string())),
                    _ => None,
                }))
            }
            Err(_) => {
                let text = if stdout.trim().is_empty() { &reply } else { &*stdout };
                IN_TEXT.find_iter(text).map(|found| Self::of(found.as_str())).collect()
            }
        };
        // A reply may mention other things, and the address of a whole site or repository.
        printed.retain(|it| match it {
            Self::Url(url) => url.rsplit('/').next().is_some_and(has_digit),
            _ => named.is_empty(),
        });
        [named, printed].concat()
    }

    fn of(text: &str) -> Self {
        match text {
            url if url.contains("://") => Self::Url(url.into()),
            hash if hash.len() >= 7
                && !is_number(hash)
                && hash.bytes().all(|it| it.is_ascii_hexdigit()) =>
            {
                Self::Hash(hash.into())
            }
            id => Self::Id(id.into()),
        }
    }

    pub(super) fn text(&self) -> String {
        match self {
            Self::Number(number) => format!("#{number}"),
            Self::Hash(hash) => hash.chars().take(12).collect(),
            Self::Url(text) | Self::Id(text) => text.clone(),
        }
    }

    /// Finds it in a message, in any of the ways in which it is written.
    pub(super) fn finder(&self) -> Option<Regex> {
        let pattern = match self {
            Self::Number(number) => {
                format!(
                    r"(?i)(?:#|/(?:issues|pull)/|\b(?:issue|pr|pull request|number)\W{{1,4}}){number}\b"
                )
            }
            Self::Hash(hash) => {
                let lengths = (7..=hash.len()).rev().filter_map(|length| hash.get(..length));
                format!(r"\b(?:{})\b", Vec::from_iter(lengths.map(regex::escape)).join("|"))
            }
            Self::Url(url) => {
                let address = url.split_once("://").map_or(&**url, |(_, rest)| rest);
                format!(r"{}(?:\W|$)", regex::escape(address))
            }
            Self::Id(id) => format!(r"(?:^|[^\w-]){}(?:[^\w-]|$)", regex::escape(id)),
        };
        Regex::new(&pattern).ok()
    }

    /// A bare number has no kind, since it looks like any count.
    pub(super) fn kinds(&self) -> Vec<Kind> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9a-f]{8,}|\d+"));
        let issue_urls = || Kind::Url("issues|pull".into());
        match self {
            Self::Number(_) => vec![Kind::Number, issue_urls()],
            Self::Hash(_) => vec![Kind::Hash],
            Self::Url(url) => {
                match url.split(['?', '#']).next().and_then(|it| it.rsplit('/').nth(1)) {
                    Some("issues" | "pull") => vec![issue_urls()],
                    folder => Vec::from_iter(folder.map(|it| Kind::Url(regex::escape(it)))),
                }
            }
            Self::Id(id) if is_number(id) || !has_digit(id) => Vec::new(),
            Self::Id(id) if Kind::Key.find(id).iter().any(|(span, _)| span.len() == id.len()) => {
                vec![Kind::Key]
            }
            Self::Id(id) => {
                let fixed = Vec::from_iter(VARIABLE.split(id).map(regex::escape));
                vec![Kind::Shaped(fixed.join(r"[0-9a-f]*\d[0-9a-f]*"))]
            }
        }
    }
}

impl Kind {
    /// The kinds that calls of these actions would return, for a trial that made none.
    pub(super) fn expected_of(actions: &[String]) -> BTreeSet<Self> {
        let own = actions.iter().filter_map(|action| match action.split(' ').next() {
            Some("commit" | "push") => Some(Self::Hash),
            Some("issue" | "pr") => Some(Self::Number),
            _ => None,
        });
        own.chain([Self::Key, Self::Url(r"[\w-]+".into())]).collect()
    }

    /// Each reference of this kind in a text, with the form in which it is compared.
    pub(super) fn find(&self, text: &str) -> Vec<(Range<usize>, String)> {
        let pattern = match self {
            Self::Number => r"#\d{1,5}\b".into(),
            Self::Hash => r"\b[0-9a-f]{7,64}\b".into(),
            Self::Key => r"\b[A-Z][A-Z0-9]+-\d+\b".into(),
            Self::Url(folder) => format!(
                r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:/[\w.~%-]+)*?/(?:{folder})/[\w.-]*\d[\w-]*"
            ),
            Self::Shaped(shape) => format!(r"\b{shape}\b"),
        };
        let is_one = |word: &str| match self {
            Self::Hash => has_digit(word) && !is_number(word),
            Self::Key => word.split_once('-').is_some_and(|(name, _)| !STANDARDS.contains(&name)),
            Self::Number | Self::Url(_) | Self::Shaped(_) => true,
        };
        let Ok(pattern) = Regex::new(&pattern) else { return Vec::new() };
        let found = pattern.find_iter(text).filter(|it| is_one(it.as_str()));
        found
            .map(|it| (it.range(), it.as_str().to_lowercase().replace("/pull/", "/issues/")))
            .collect()
    }

    /// A hash may be cut short.
    pub(super) fn is_among(&self, reference: &String, known: &BTreeSet<String>) -> bool {
        let next = known.range::<String, _>(reference..).next();
        next.is_some_and(|it| it == reference || (*self == Self::Hash && it.starts_with(reference)))
    }
}

/// A field of the object, or of the one object that it wraps.
fn find<'a>(json: &'a Value, field: &str) -> Option<&'a Value> {
    let mut inner = json.as_object()?.values().filter(|value| value.is_object());
    let has_own = ID_FIELDS.iter().any(|field| json.get(field).is_some());
    match (inner.next(), inner.next()) {
        (Some(only), None) if !has_own => find(only, field),
        _ => json.get(field),
    }
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}
