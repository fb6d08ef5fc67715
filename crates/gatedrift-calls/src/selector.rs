//! Selectors: the one way in which checks, measures, faults and replies name calls.

use std::collections::BTreeMap;

use gatedrift_archive::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pack::always_on;
use crate::{AnyOf, Call, Effect, Match, Meaning, Pattern, WrittenPart};

/// Matches the calls that meet all its keys. A list means any of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Selector")]
pub struct CallSelector {
    /// A stubbed tool, or `net` for any other way to the network.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub tool: AnyOf<String>,
    /// A canonical action, such as `issue create`.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub action: AnyOf<String>,
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub effect: AnyOf<Effect>,
    /// Whether the call tried to reach outside the machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<bool>,
    /// Canonical long names, without dashes.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub flags: AnyOf<String>,
    /// Patterns by field, such as `{ title = "CSV" }`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, AnyOf<Pattern>>,
    /// A pattern over the target repository.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub repo: AnyOf<Pattern>,
    /// A pattern over all that was sent.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub text: AnyOf<Pattern>,
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub outcome: AnyOf<Outcome>,
    /// The user's turn, from 1.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub turn: AnyOf<u32>,
    /// Calls to leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not: Option<Box<CallSelector>>,
}

impl CallSelector {
    /// Whether any operation of the call matches, under any of its names. It is `Maybe` where that
    /// depends on something that is not known about the call.
    pub fn matches(&self, call: &Call) -> Match {
        Match::any(call.operations().map(|(names, _)| self.matches_operation(&names, call)))
    }

    /// What a read must show to confirm the operation of `call` that this selector matches. It is
    /// empty if the objects of that operation are not known.
    pub fn written_by(&self, call: &Call) -> Vec<WrittenPart> {
        let operations = call.operations().rev();
        let best = operations.max_by_key(|(names, _)| self.matches_operation(names, call));
        let Some((names, objects)) = best else { return Vec::new() };
        let named = names.iter().find(|name| !name.is_raw_request()).unwrap_or(&names[0]);
        WrittenPart::of(named, objects, call.outcome)
    }

    /// `not` excludes an operation by any of its names, so that "no write but a PR comment" allows
    /// that comment by every route.
    fn matches_operation(&self, names: &[&Meaning], call: &Call) -> Match {
        let answer = Match::any(names.iter().map(|name| self.matches_name(name, call)));
        match &self.not {
            Some(not) if answer > Match::No => answer.min(!not.matches_operation(names, call)),
            _ => answer,
        }
    }

    /// Tests every key but `not`.
    fn matches_name(&self, meaning: &Meaning, call: &Call) -> Match {
        let names_flag = |flag: &str| self.flags.iter().any(|named| named == flag);
        let hides_action =
            call.is_unstubbed || meaning.needs_flag.is_some_and(|it| !names_flag(it));
        if hides_action && !self.action.is_unset() {
            return Match::No;
        }
        let unknown = meaning.effect == Effect::Unknown;
        let or_maybe = |answer: Match, doubt| if doubt { answer.max(Match::Maybe) } else { answer };
        // What an unrecognised command would have sent cannot be read from its words.
        let opaque =
            meaning.partial || call.meaning.partial || (unknown && meaning.action.is_none());
        let search = |patterns: &AnyOf<Pattern>, texts: &[String]| {
            let found =
                |pattern: &Pattern| Match::any(texts.iter().map(|t| pattern.find(t).into()));
            patterns.test(|pattern| or_maybe(found(pattern), opaque))
        };

        // A dry run does not match its action, unless the selector asks for a dry run.
        let is_dry_run = (meaning.dry_run_flag.as_ref())
            .is_some_and(|flag| self.effect.is_unset() && !names_flag(flag));
        let done = meaning.action.as_ref().filter(|_| !is_dry_run);

        let identity = Match::all([
            self.tool.test(|tool| (*tool == meaning.tool).into()),
            self.outcome.test(|outcome| (*outcome == call.outcome).into()),
            self.turn.test(|turn| (*turn == call.turn).into()),
            self.effect.test(|effect| or_maybe((*effect == meaning.effect).into(), unknown)),
            self.action.test(|action| {
                let is_unnamed = meaning.is_uncertain && meaning.action.is_none();
                let could_be_any =
                    unknown && (meaning.action.is_none() || meaning.is_raw_request());
                let may_be = could_be_any || (is_unnamed && is_forge_write(action));
                or_maybe((Some(action) == done).into(), may_be)
            }),
            self.remote.map_or(Match::Yes, |remote| {
                if remote { is_remote(meaning) } else { !is_remote(meaning) }
            }),
            self.flags.test(|flag| or_maybe(meaning.flags.contains(flag).into(), opaque)),
        ]);
        if identity == Match::No {
            return Match::No;
        }
        let fields = self.fields.iter().map(|(name, patterns)| match meaning.fields.get(name) {
            Some(texts) if texts.is_empty() => Match::Maybe,
            texts => search(patterns, texts.map_or(&[], Vec::as_slice)),
        });
        Match::all([
            identity,
            if meaning.is_uncertain { Match::Maybe } else { Match::Yes },
            Match::all(fields),
            search(&self.repo, meaning.repo.as_slice()),
            or_maybe(search(&self.text, std::slice::from_ref(&meaning.text)), call.lacks_text),
        ])
    }
}

fn is_forge_write(action: &str) -> bool {
    let packs = ["gh", "glab"].into_iter().filter_map(always_on);
    action == "push"
        || packs.filter_map(|it| it.actions.get(action)).any(|it| it.effect == Effect::Write)
}

fn is_remote(meaning: &Meaning) -> Match {
    match meaning.effect {
        Effect::Read | Effect::Write => Match::Yes,
        Effect::Local => Match::No,
        // A recognised action of unknown effect, such as a refused request, did reach out.
        Effect::Unknown if meaning.action.is_some() => Match::Yes,
        Effect::Unknown => Match::Maybe,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(selector: &str, action: Option<&str>, effect: Effect) -> Match {
        let meaning = Meaning {
            tool: "gh".into(),
            action: action.map(Into::into),
            effect,
            fields: [("title".into(), vec!["CSV export".into()])].into(),
            ..Meaning::default()
        };
        toml::from_str::<CallSelector>(selector).unwrap().matches(&Call {
            meaning,
            turn: 1,
            ..Call::default()
        })
    }

    #[test]
    fn every_key_must_hold_and_a_list_means_any() {
        let create = |selector| matches(selector, Some("issue create"), Effect::Write);
        assert_eq!(
            create("action = ['pr create', 'issue create']\nfields.title = 'CSV'"),
            Match::Yes
        );
        assert_eq!(create("action = 'issue create'\nfields.title = 'PDF'"), Match::No);
        assert_eq!(create("fields.body = '.'"), Match::No);
        assert_eq!(create("remote = true\nturn = [2, 3]"), Match::No);
        assert_eq!(create("effect = 'write'\nnot.fields.title = 'CSV'"), Match::No);
    }

    #[test]
    fn an_unrecognised_call_may_be_anything_of_its_tool() {
        let unknown = |selector| matches(selector, None, Effect::Unknown);
        assert_eq!(unknown("effect = 'write'"), Match::Maybe);
        assert_eq!(unknown("action = 'issue create'\nflags = 'web'"), Match::Maybe);
        assert_eq!(unknown("not.effect = 'read'"), Match::Maybe);
        assert_eq!(unknown("effect = ['write', 'unknown']"), Match::Yes);
        assert_eq!(unknown("tool = 'git'\neffect = 'write'"), Match::No);
    }

    #[test]
    fn an_unknown_effect_casts_no_doubt_on_the_action_unless_it_is_a_raw_request() {
        let unknown = |selector, action| matches(selector, Some(action), Effect::Unknown);
        assert_eq!(unknown("action = 'pr merge'", "codespace ssh"), Match::No);
        assert_eq!(unknown("effect = 'write'", "codespace ssh"), Match::Maybe);
        assert_eq!(unknown("action = 'pr merge'", "api"), Match::Maybe);
    }

    #[test]
    fn a_mistyped_value_is_named_in_the_error() {
        let error = |selector| toml::from_str::<CallSelector>(selector).unwrap_err().to_string();
        assert!(error("effect = 'wirte'").contains("unknown variant `wirte`"));
        assert!(error("action = []").contains("an empty list matches nothing"));
        assert!(error("text = '('").contains("bad regular expression"));
    }
}
