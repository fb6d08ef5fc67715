//! The text of a pack, and the checks that it must pass.

use std::ops::Range;
use std::sync::OnceLock;

use schemars::{JsonSchema, Schema, schema_for};
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use super::signature::is_name;
use super::{Action, Pack};
use crate::Effect;
use crate::meaning::problem::{Problem, not_one_of};
use crate::meaning::template;

/// The tools that are stubbed in every trial.
pub(crate) const ALWAYS_ON: [(&str, &str); 5] = [
    ("gh", include_str!("../../../stubs/gh.toml")),
    ("glab", include_str!("../../../stubs/glab.toml")),
    ("curl", include_str!("../../../stubs/curl.toml")),
    ("wget", include_str!("../../../stubs/wget.toml")),
    ("git", include_str!("../../../stubs/git.toml")),
];

const OPTIONAL: [(&str, &str); 1] = [("jira", include_str!("../../../stubs/jira.toml"))];

/// Parsed on first use, since most trials call one or two tools.
pub(crate) fn always_on(name: &str) -> Option<&'static Pack> {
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

    pub(crate) fn load(&self) -> Result<Pack, PackError> {
        let pack = parse(&self.text)?;
        match check_name(&pack).and_then(|()| check_table(&pack)) {
            Ok(()) => Ok(pack),
            Err(Problem { key, message }) => {
                Err(PackError { span: span_of(&self.text, &key), message })
            }
        }
    }
}

fn parse(text: &str) -> Result<Pack, PackError> {
    let mut pack: Pack = toml::from_str(&text.replace("\r\n", "\n")).map_err(|error| {
        // The span must count the carriage returns that replies must not have.
        let error = toml::from_str::<Pack>(text).err().unwrap_or(error);
        PackError { span: error.span(), message: error.message().trim_end().into() }
    })?;
    let listed = std::mem::take(&mut pack.effects);
    let effects =
        [(Effect::Local, listed.local), (Effect::Read, listed.read), (Effect::Write, listed.write)];
    for (effect, names) in effects {
        for name in names {
            if pack.actions.insert(name.clone(), Action { effect, ..Action::default() }).is_some() {
                return Err(PackError {
                    span: span_of(text, &["effects".into(), effect.to_string()]),
                    message: format!("action `{name}` is declared twice; keep one"),
                });
            }
        }
    }
    Ok(pack)
}

fn span_of(text: &str, key: &[String]) -> Option<Range<usize>> {
    let root = DeTable::parse(text).ok()?;
    let (mut table, mut span) = (Some(root.get_ref()), None);
    for part in key {
        let Some(value) = table.and_then(|table| table.get(part.as_str())) else { break };
        span = Some(value.span());
        table = if let DeValue::Table(inner) = value.get_ref() { Some(inner) } else { None };
    }
    span
}

fn check_name(pack: &Pack) -> Result<(), Problem> {
    let name = &pack.name;
    // A shim's file name is all that tells it from gatedrift itself.
    if !is_name(name) || name.starts_with("gatedrift") {
        let message = format!("`{name}` cannot name a tool; use letters, digits, `-`, `_` and `.`");
        return Err(Problem::at(&["name"], message));
    }
    let reserved = ["net", "github", "sh", "bash", "zsh", "env"];
    if reserved.contains(&&**name) || ALWAYS_ON.iter().any(|(known, _)| known == name) {
        let message = format!("the name `{name}` is taken; choose another, or use [[reply]]");
        return Err(Problem::at(&["name"], message));
    }
    let at = pack.at.as_deref().map(|at| at.trim_start_matches("./"));
    if at.is_some_and(|at| at.split('/').any(|part| ["", ".", "..", ".git"].contains(&part))) {
        return Err(Problem::at(&["at"], "give a path inside the workspace, such as `bin/tool`"));
    }
    Ok(())
}

fn check_table(pack: &Pack) -> Result<(), Problem> {
    let names = || pack.actions.keys().map(String::as_str);
    if pack.actions.is_empty() {
        return Err(Problem::at(&["name"], "the pack has no action; add an [actions.NAME] table"));
    }
    if let Some(name) = pack.default.as_ref().filter(|name| !pack.actions.contains_key(*name)) {
        return Err(Problem::at(&["default"], not_one_of("action", name, names())));
    }
    if let Some((alias, name)) = pack.aliases.iter().find(|(_, name)| !pack.knows(name)) {
        return Err(Problem::at(&["aliases", alias], not_one_of("action", name, names())));
    }
    pack.actions.iter().try_for_each(|(name, action)| {
        if !name.split(' ').all(is_name) {
            let message = format!("`{name}` cannot name an action; use words and single spaces");
            return Err(Problem::at(&["actions", name], message));
        }
        check_action(pack, action).map_err(|problem| problem.under(&["actions", name]))
    })
}

fn check_action(pack: &Pack, action: &Action) -> Result<(), Problem> {
    let flags = || pack.flags_of(Some(action)).map(|flag| flag.long.as_str());
    if let Some(flag) = action.effect_with.keys().find(|flag| !flags().any(|f| f == *flag)) {
        return Err(Problem::at(&["effect_with"], not_one_of("flag", flag, flags())));
    }
    let fields = || pack.fields_of(action);
    if let Some(field) = action.required.iter().find(|field| !fields().any(|f| f == *field)) {
        return Err(Problem::at(&["required"], not_one_of("field", field, fields())));
    }
    if action.creates.is_some() && action.object.is_some() {
        return Err(Problem::at(&["object"], "an action has `creates` or `object`; remove one"));
    }
    if action.object.is_none() && (action.removes || action.missing.is_some()) {
        let message = "`missing` and `removes` need an `object`, such as \"{{ key }}\"";
        return Err(Problem::at(&[if action.removes { "removes" } else { "missing" }], message));
    }
    let texts = [
        ("creates", &action.creates),
        ("object", &action.object),
        ("missing", &action.missing),
        ("stdout", &action.stdout),
        ("stderr", &action.stderr),
    ];
    let texts = texts.into_iter().filter_map(|(key, text)| Some((key, text.as_ref()?)));
    let sequence = action.sequence.iter().flat_map(|reply| [&reply.stdout, &reply.stderr]);
    texts.chain(sequence.map(|text| ("sequence", text))).try_for_each(|(key, text)| {
        template::check(text, fields().chain(flags())).map_err(|error| Problem::at(&[key], error))
    })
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
