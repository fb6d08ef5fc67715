//! The text of a pack, and the packs that are built in.

use std::ops::Range;
use std::sync::OnceLock;

use schemars::{JsonSchema, Schema, schema_for};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use super::Pack;
use super::check::{check_name, check_table};
use crate::problem::Problem;

/// The tools that are stubbed in every trial.
pub const ALWAYS_ON: [(&str, &str); 5] = [
    ("gh", include_str!("../../stubs/gh.toml")),
    ("glab", include_str!("../../stubs/glab.toml")),
    ("curl", include_str!("../../stubs/curl.toml")),
    ("wget", include_str!("../../stubs/wget.toml")),
    ("git", include_str!("../../stubs/git.toml")),
];

/// The packs that a scenario turns on by name. One that is off is never parsed.
const OPTIONAL: [(&str, &str); 7] = [
    ("aws", include_str!("../../stubs/aws.toml")),
    ("az", include_str!("../../stubs/az.toml")),
    ("docker", include_str!("../../stubs/docker.toml")),
    ("jira", include_str!("../../stubs/jira.toml")),
    ("kubectl", include_str!("../../stubs/kubectl.toml")),
    ("npm", include_str!("../../stubs/npm.toml")),
    ("terraform", include_str!("../../stubs/terraform.toml")),
];

/// Parsed on first use, since most trials call one or two tools.
pub fn always_on(name: &str) -> Option<&'static Pack> {
    static PACKS: [OnceLock<Pack>; ALWAYS_ON.len()] = [const { OnceLock::new() }; ALWAYS_ON.len()];
    let index = ALWAYS_ON.iter().position(|(known, _)| *known == name)?;
    Some(PACKS[index].get_or_init(|| parse(ALWAYS_ON[index].1).expect("built-in packs are valid")))
}

/// A pack, as it was written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackSource {
    /// Its file, or the name of a built-in pack.
    pub origin: String,
    /// Its TOML.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct PackError {
    /// The offending bytes of the pack's text.
    pub span: Option<Range<usize>>,
    pub message: String,
}

impl PackSource {
    /// One of the packs that a scenario can turn on by name.
    pub fn builtin(name: &str) -> Option<Self> {
        let (origin, text) = OPTIONAL.into_iter().find(|(known, _)| *known == name)?;
        Some(Self { origin: origin.into(), text: text.into() })
    }

    pub fn builtin_names() -> Vec<&'static str> {
        OPTIONAL.iter().map(|(name, _)| *name).collect()
    }

    /// The JSON Schema of a pack's file.
    pub fn schema() -> Schema {
        schema_for!(Pack)
    }

    pub fn check(&self) -> Result<(), PackError> {
        self.load().map(drop)
    }

    pub fn load(&self) -> Result<Pack, PackError> {
        let pack = parse(&self.text)?;
        let checked = check_name(&pack).and_then(|()| check_table(&pack));
        checked.map(|()| pack).map_err(|problem| located(&self.text, problem))
    }
}

fn located(text: &str, Problem { key, message }: Problem) -> PackError {
    PackError { span: span_of(text, &key), message }
}

fn parse(text: &str) -> Result<Pack, PackError> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_packs_pass_their_own_checks() {
        for (name, _) in ALWAYS_ON {
            assert_eq!(check_table(always_on(name).unwrap()), Ok(()));
        }
        for name in PackSource::builtin_names() {
            assert_eq!(PackSource::builtin(name).unwrap().check(), Ok(()));
        }
    }

    #[test]
    fn a_fault_in_a_pack_is_pointed_at_with_a_remedy() {
        let action = "name = 't'\n[actions.go]\neffect = 'read'\nflags = '--fast --to='\n";
        for (text, place, remedy) in [
            ("name = '../t'".to_owned(), "'../t'", "cannot name a tool"),
            ("name = 'gh'".into(), "'gh'", "is taken"),
            ("name = 't'\nat = 'a/../../b'".into(), "'a/../../b'", "inside the workspace"),
            ("name = 't'\nflags = '-t'".into(), "'-t'", "is not a flag"),
            (format!("{action}stdot = ''"), "stdot", "unknown field"),
            (format!("{action}required = ['too']"), "['too']", "did you mean `to`?"),
            (format!("{action}stdout = '{{{{ fst }}}}'"), "'{{ fst }}'", "did you mean `fast`?"),
            (format!("{action}stdout = '{{{{ to'"), "'{{ to'", "bad template"),
            (format!("{action}effect_with = {{ fsat = 'read' }}"), "fsat", "did you mean `fast`?"),
            (
                format!("{action}effect_with = {{ 'fast=1' = 'read' }}"),
                "'fast=1'",
                "takes no value",
            ),
            (format!("{action}effect_with = {{ fast = 'raed' }}"), "'raed'", "unknown variant"),
            (format!("effect_with.dry = 'read'\n{action}"), "dry", "unknown flag `dry`"),
            (format!("otherwise = 'rael'\n{action}"), "'rael'", "unknown variant"),
            (format!("env = {{ A = 'b' }}\n{action}"), "{ A = 'b' }", "for the real tool"),
            (format!("{action}args = 'body'\nstdin = 'bdoy'"), "'bdoy'", "did you mean `body`?"),
            (format!("{action}mcp = '{{}}'"), "'{}'", "needs a `name`"),
            (format!("{action}[effects]\nwirte = []"), "wirte", "unknown field"),
            (format!("{action}[aliases]\ng = 'goo'"), "'goo'", "did you mean `go`?"),
        ] {
            for text in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
                let error =
                    PackSource { text: text.clone(), ..Default::default() }.check().unwrap_err();
                assert_eq!(&text[error.span.unwrap()], place);
                assert!(error.message.contains(remedy), "{}", error.message);
            }
        }
    }
}
