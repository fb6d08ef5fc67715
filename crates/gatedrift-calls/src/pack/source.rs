//! A pack as a scenario holds it.

use std::collections::BTreeSet;

use schemars::{JsonSchema, Schema, schema_for};
use serde::{Deserialize, Serialize};

use super::Pack;
use super::builtin::{optional_names, optional_text};
use super::check::{check_name, check_table};
use super::parse::{PackError, located, parse};

/// A pack, as it was written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackSource {
    /// Its file, or the name of a built-in pack.
    pub origin: String,
    /// Its TOML.
    pub text: String,
}

impl PackSource {
    /// One of the packs that a scenario can turn on by name.
    pub fn builtin(name: &str) -> Option<Self> {
        Some(Self { origin: name.into(), text: optional_text(name)? })
    }

    pub fn builtin_names() -> Vec<&'static str> {
        Vec::from_iter(BTreeSet::from_iter(optional_names()))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::{ALWAYS_ON, always_on, built_in};

    #[test]
    fn the_built_in_packs_pass_their_own_checks() {
        for (name, _) in ALWAYS_ON {
            assert_eq!(check_table(always_on(name).unwrap()), Ok(()));
        }
        assert_eq!(check_table(built_in("helm").unwrap()), Ok(()));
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
            (
                format!("{action}also = [{{ action = 'goo' }}]"),
                "[{ action = 'goo' }]",
                "did you mean `go`?",
            ),
            (
                format!("{action}sets = {{ zone = 'to' }}"),
                "{ zone = 'to' }",
                "unknown setting `zone`",
            ),
            (format!("finds = {{ kind = 'a' }}\n{action}"), "'a'", "needs one group"),
            (
                format!("shared = [{{ actions = ['goo'] }}]\n{action}"),
                "[{ actions = ['goo'] }]",
                "did you mean `go`?",
            ),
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
