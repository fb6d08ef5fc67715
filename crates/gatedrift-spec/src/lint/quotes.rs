//! Rules about `covers`, which keep a suite from drifting away from what it tests.

use itertools::Itertools;

use super::{Finding, Subject};
use crate::rules::{Quote, rule_files};
use crate::source::path::shown;

pub(super) fn stale(subject: &Subject) -> Vec<Finding> {
    let scenario = &subject.draft.scenario;
    let find = |quote| {
        let message = match &rule_files(scenario.skill.as_ref(), &scenario.staging)[..] {
            [] => "the scenario has no `skill`, `plugin` or `instructions` to quote; add one, or \
                   remove `covers`"
                .into(),
            [first, rest @ ..] => format!(
                "these words are not in {}{}; quote the rule as it reads now, or remove the check \
                 if the rule is gone",
                shown(first),
                if rest.is_empty() { "" } else { " or the files that go with it" },
            ),
        };
        finding(subject, quote, message)
    };
    subject.rulebook.lost.iter().filter_map(find).collect()
}

pub(super) fn ambiguous(subject: &Subject) -> Vec<Finding> {
    let rules = &subject.rulebook.rules;
    let find = |quote: &Quote| {
        let fitting = rules.iter().filter(|rule| rule.quotes.contains(quote)).take(3);
        let places = fitting.map(|rule| format!("{}:{}", shown(&rule.file), rule.line)).join(", ");
        let message = format!(
            "{} rules have these words, so the check proves none of them ({places}); quote more \
             of the one that it tests",
            quote.places
        );
        finding(subject, quote, message)
    };
    let quotes = rules.iter().flat_map(|rule| &rule.quotes).filter(|quote| quote.places > 1);
    quotes.unique_by(|quote| (&quote.check, &quote.words)).filter_map(find).collect()
}

fn finding(Subject { draft, .. }: &Subject, quote: &Quote, message: String) -> Option<Finding> {
    let mut checks = draft.scenario.checks.iter().zip(&draft.checks);
    let (check, table) = checks.find(|(check, _)| check.id == quote.check)?;
    let position = check.covers.iter().position(|words| *words == quote.words)?;
    let diagnostic = table.key("covers").key(position).error(message);
    Some(Finding { subject: check.id.clone(), diagnostic })
}
