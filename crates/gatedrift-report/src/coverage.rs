//! Which rules are checked, which of those checks are proven, and how they did.

use gatedrift_assess::Cell;
use gatedrift_assess::calibration::{ProofState, RuleCoverage, RuleState};
use gatedrift_spec::path::shown;
use gatedrift_spec::rules::{Quote, WrittenRule};
use serde_json::json;

use crate::ablation::excerpt_at;
use crate::document::{Block, Item, Section, Text, Tone, literal, plain, toned};
use crate::figures::{self, count};
use crate::json::pretty_json;
use crate::screen::Screen;
use crate::words::InWords;

/// The version of `coverage --json`.
const FORMAT: u32 = 1;

pub fn coverage(coverage: &RuleCoverage) -> String {
    let of_file = |rules: &[WrittenRule]| {
        let title = format!("Rules of {}", shown(&rules[0].file));
        Section::new(&title, [Block::list(rules.iter().map(|it| rule(coverage, it)))])
    };
    let lost = |quote: &Quote| name(quote).plain(": ").literal(&quote.words);
    let warnings = coverage.warnings().iter().map(|warning| plain(warning.words()));
    let sections = coverage.rulebook.rules.chunk_by(|a, b| a.file == b.file).map(of_file).chain([
        Section::new(
            "Quotes that no rule has",
            [Block::list(coverage.rulebook.lost.iter().map(lost))],
        ),
        Section::new("Warnings", [Block::list(warnings)]),
    ]);

    let mut screen = Screen::new("".into());
    sections.flatten().for_each(|section| screen.section(&section));
    screen.paragraph(&headline(coverage));
    screen.finish()
}

fn name(quote: &Quote) -> Text {
    literal(format_args!("{}/{}", quote.scenario, quote.check))
}

fn rule(coverage: &RuleCoverage, rule: &WrittenRule) -> Item {
    let state = match coverage.state(rule) {
        RuleState::Proven => toned(Tone::Good, "proven").plain("    "),
        RuleState::Unproven => toned(Tone::Unsure, "unproven").plain("  "),
        RuleState::Unchecked => toned(Tone::Bad, "unchecked").plain(" "),
    };
    let children = rule.quotes.iter().map(|quote| check(coverage, quote)).collect();
    Item { text: state.plain(excerpt_at(rule.line, &rule.text)), children }
}

fn check(coverage: &RuleCoverage, quote: &Quote) -> Item {
    let proof = coverage.proof_of(quote);
    let tone = if proof == ProofState::Proven { Tone::Good } else { Tone::Unsure };
    let mut text = name(quote).plain(": ").then(toned(tone, proof.words()));
    if proof == ProofState::NeedsJudge {
        text = text
            .faint(" (add a [judge] to the matrix, and try its samples with `calibrate --judge`)");
    }
    if quote.places > 1 {
        text = text.faint(format_args!(" (its quote fits {} rules)", quote.places));
    }
    let rate = |(cell, is_scripted): (&Cell, bool)| {
        literal(figures::column(&cell.tier, cell.variant.as_deref()))
            .plain(if is_scripted { " (scripted): " } else { ": " })
            .then(toned(cell.verdict, figures::result(cell)))
            .into()
    };
    Item { text, children: coverage.rates_of(quote).into_iter().map(rate).collect() }
}

fn headline(coverage: &RuleCoverage) -> Text {
    let rules = &coverage.rulebook.rules;
    let with = |state| rules.iter().filter(|rule| coverage.state(rule) == state).count();
    plain(format_args!(
        "{}: {} proven, {} checked but unproven, {} unchecked.",
        count(rules.len(), "rule"),
        with(RuleState::Proven),
        with(RuleState::Unproven),
        with(RuleState::Unchecked),
    ))
}

pub fn coverage_json(coverage: &RuleCoverage) -> String {
    let rate = |(cell, is_scripted): (&Cell, bool)| {
        let mut fields = json!(cell);
        fields["scripted"] = is_scripted.into();
        fields
    };
    let check = |quote: &Quote| {
        json!({
            "scenario": quote.scenario,
            "check": quote.check,
            "covers": quote.words,
            "ambiguous": quote.places > 1,
            "proof": coverage.proof_of(quote),
            "rates": Vec::from_iter(coverage.rates_of(quote).into_iter().map(rate)),
        })
    };
    let rule = |rule: &WrittenRule| {
        json!({
            "file": shown(&rule.file),
            "id": rule.id,
            "line": rule.line,
            "text": rule.text,
            "state": coverage.state(rule),
            "checks": Vec::from_iter(rule.quotes.iter().map(check)),
        })
    };
    let lost = |it: &Quote| json!({"scenario": it.scenario, "check": it.check, "covers": it.words});
    pretty_json(&json!({
        "format": FORMAT,
        "rules": Vec::from_iter(coverage.rulebook.rules.iter().map(rule)),
        "stale_quotes": Vec::from_iter(coverage.rulebook.lost.iter().map(lost)),
        "warnings": Vec::from_iter(coverage.warnings().iter().map(InWords::words)),
    }))
}
