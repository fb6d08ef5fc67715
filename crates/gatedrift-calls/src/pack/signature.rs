//! The short notation in which a pack declares flags and arguments.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::Deserialize;

/// What follows a flag.
#[derive(Clone, Debug, PartialEq)]
pub enum Takes {
    Nothing,
    Text,
    Integer,
    /// Values separated by commas.
    List,
    OneOf(Vec<String>),
    /// A file, or `-` for stdin, whose content becomes this field.
    File(String),
    /// A file, a folder or `-`, whose content becomes this field too, if it can be read.
    Document(String),
    /// A value only if it is attached, as in `--force-with-lease=main`.
    Attached,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FlagSpec {
    pub short: Option<char>,
    pub long: String,
    pub takes: Takes,
}

impl FlagSpec {
    fn parse(word: &str) -> Option<Self> {
        let (short, rest) = match word.split_once("/--") {
            Some((short, rest)) => (Some(short.strip_prefix('-')?.parse().ok()?), rest),
            None => (None, word.strip_prefix("--").or_else(|| go_style(word))?),
        };
        let (long, suffix) = rest.split_at(rest.find(['=', '[']).unwrap_or(rest.len()));
        let takes = match suffix {
            "" => Takes::Nothing,
            "=" => Takes::Text,
            "=int" => Takes::Integer,
            "=," => Takes::List,
            "[=]" => Takes::Attached,
            _ if let Some(field) = suffix.strip_prefix("=<") => {
                Takes::Document(is_name(field).then(|| field.into())?)
            }
            _ => match suffix.strip_prefix("=@") {
                Some(field) => Takes::File(is_name(field).then(|| field.into())?),
                None => {
                    let choices = suffix.strip_prefix("={")?.strip_suffix('}')?;
                    Takes::OneOf(choices.split('|').map(Into::into).collect())
                }
            },
        };
        is_name(long).then(|| Self { short, long: long.into(), takes })
    }

    pub(crate) fn needs_value(&self) -> bool {
        !matches!(self.takes, Takes::Nothing | Takes::Attached)
    }

    /// The field that takes the content of the document that it names.
    pub(crate) fn document(&self) -> Option<&str> {
        if let Takes::Document(field) = &self.takes { Some(field) } else { None }
    }

    /// The field that its value fills, if it takes one.
    pub fn field(&self) -> Option<&str> {
        match &self.takes {
            Takes::Nothing => None,
            Takes::File(field) => Some(field),
            _ => Some(&self.long),
        }
    }
}

impl fmt::Display for FlagSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(short) = self.short {
            write!(f, "-{short}, ")?;
        }
        write!(f, "--{}", self.long)
    }
}

/// What follows the dash of a long flag that has only one, as in `-auto-approve`.
fn go_style(word: &str) -> Option<&str> {
    word.strip_prefix('-').filter(|rest| rest.find(['=', '[']).unwrap_or(rest.len()) > 1)
}

pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Flags, separated by spaces: `-w/--web`, `-t/--title=` (a value), `--limit=int`, `--label=,`
/// (a list), `--state={open|closed}`, `--body-file=@body` (a file), `--file=<manifest` (a document)
/// and `--color[=]`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Flags(#[schemars(with = "String")] Vec<FlagSpec>);

impl Flags {
    pub(super) fn extend(&mut self, more: &Self) {
        self.0.extend_from_slice(more);
    }
}

impl TryFrom<String> for Flags {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parse = |word| {
            FlagSpec::parse(word).ok_or_else(|| {
                format!("`{word}` is not a flag; write `--web`, `-t/--title=` or `--label=,`")
            })
        };
        text.split_whitespace().map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Deref for Flags {
    type Target = [FlagSpec];

    fn deref(&self) -> &[FlagSpec] {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArgSpec {
    pub name: String,
    pub optional: bool,
    pub many: bool,
}

impl fmt::Display for ArgSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, dots) = (&self.name, if self.many { "..." } else { "" });
        if self.optional { write!(f, "[<{name}>{dots}]") } else { write!(f, "<{name}>{dots}") }
    }
}

/// The names of the arguments, separated by spaces: `key`, `[optional]` and `many...`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Args(#[schemars(with = "String")] Vec<ArgSpec>);

impl Args {
    pub fn required(&self) -> usize {
        self.iter().filter(|arg| !arg.optional).count()
    }

    /// The name of the argument at `index`.
    pub fn name(&self, index: usize) -> Option<&str> {
        self.get(index).or(self.last().filter(|arg| arg.many)).map(|arg| arg.name.as_str())
    }
}

impl TryFrom<String> for Args {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parse = |word: &str| {
            let bracketed = word.strip_prefix('[').and_then(|word| word.strip_suffix(']'));
            let inner = bracketed.unwrap_or(word);
            let name = inner.strip_suffix("...").unwrap_or(inner);
            if !is_name(name) {
                return Err(format!(
                    "`{word}` is not an argument; write `key`, `[key]` or `key...`"
                ));
            }
            Ok(ArgSpec { name: name.into(), optional: bracketed.is_some(), many: name != inner })
        };
        text.split_whitespace().map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Deref for Args {
    type Target = [ArgSpec];

    fn deref(&self) -> &[ArgSpec] {
        &self.0
    }
}
