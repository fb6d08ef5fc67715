//! How checks did on labelled samples, for a terminal.

use gatedrift_assess::calibration::{Agreed, Agreement, Calibration, RuleGrade, Scored, Share};
use gatedrift_assess::{CheckKind, Grade};
use gatedrift_spec::Expect;

use crate::document::{Block, Entry, Item, Row, Section, Table, Text, Tone, literal, plain, toned};
use crate::figures::{self, count};
use crate::screen::Screen;
use crate::words::InWords;

pub fn calibration(calibration: &Calibration) -> String {
    let mut screen = Screen::new("".into());
    let sections = [
        Section::new("Samples", [Block::list(calibration.results.iter().map(sample))]),
        agreement(calibration),
        lacking(&calibration.rules),
    ];
    sections.iter().flatten().for_each(|section| screen.section(section));
    screen.paragraph(&headline(calibration));
    screen.finish()
}

fn sample(scored: &Scored) -> Item {
    let verdict = match scored.matched {
        true => toned(Tone::Good, "ok").plain("       "),
        false => toned(Tone::Bad, "MISMATCH").plain(" "),
    };
    let ids = |ids: &[String]| if ids.is_empty() { "-".into() } else { ids.join(",") };
    let expect = if scored.expect == Expect::Pass { "pass" } else { "fail" };
    let (failed, info) = (ids(&scored.failed), ids(&scored.info));
    let text = verdict.literal(&scored.id);
    let text = text.plain(format_args!("  expect={expect} failed={failed} info={info}"));
    let mut lines = Vec::from_iter(scored.rules.iter().flat_map(|it| disagreements(scored, it)));
    if !scored.matched && lines.is_empty() {
        let checks = scored.rules.iter().flat_map(|rule| &rule.checks);
        let unknown = checks.into_iter().find(|check| check.grade == Grade::Unknown);
        lines.push(plain(unknown.map_or("no rule fired".into(), |check| check.why.words())));
    }
    if !lines.is_empty() {
        lines.dedup_by_key(|line| line.words());
        lines.push(Text::default().faint(&scored.dir));
    }
    Item { text, children: lines.into_iter().map(Item::from).collect() }
}

/// Where one kind of check goes against the label, even if the other kind makes up for it.
fn disagreements(scored: &Scored, rule: &RuleGrade) -> Vec<Text> {
    let Some(wanted) = scored.wanted(rule) else { return Vec::new() };
    if rule.checks.is_empty() {
        return vec![literal(&rule.rule).plain(" needs a judge; name one with --judge")];
    }
    let line = |kind| {
        let checks = || rule.checks.iter().filter(move |check| check.kind == kind);
        let first = |grade| checks().find(|check| check.grade == grade);
        let check = first(Grade::Failed).or(first(Grade::Unknown)).or(first(Grade::Passed));
        let check = check.or(checks().next()).filter(|check| check.grade != wanted)?;
        let said = |id| literal(id).plain(" ").then(toned(check.grade, check.grade));
        Some(match (kind, check.grade) {
            (CheckKind::Mechanical, Grade::Passed) => {
                literal(&rule.rule).plain(" did not fire mechanically")
            }
            _ => said(&check.check).plain(": ").plain(check.why.words()),
        })
    };
    [CheckKind::Mechanical, CheckKind::Judged].into_iter().filter_map(line).collect()
}

fn agreement(Calibration { rules, scripted_judge, .. }: &Calibration) -> Option<Section> {
    let share = |hits: Share| match hits {
        Share { of: 0, .. } => plain("-"),
        Share { agreed, of } => {
            toned(if agreed == of { Tone::Good } else { Tone::Bad }, format!("{agreed}/{of}"))
        }
    };
    let shares = |agreed: Option<Agreed>| {
        let Agreed { known_bad, known_good } = agreed.unwrap_or_default();
        [known_bad, known_good].map(|hits| Entry::from(share(hits)))
    };
    let shown = if rules.iter().any(|rule| rule.judged.is_some()) { 4 } else { 2 };
    let row = |rule: &Agreement| Row {
        group: rule.scenario.clone(),
        label: literal(&rule.rule).into(),
        entries: [shares(rule.mechanical), shares(rule.judged)].concat()[..shown].into(),
    };
    let judged = if *scripted_judge { "scripted judge" } else { "judged" };
    let heads = ["mechanical", judged].map(|kind| {
        ["known-bad", "known-good"].map(|label| Entry { text: plain(label), note: kind.into() })
    });
    let rows = rules.iter().filter(|rule| rule.known_bad + rule.known_good > 0).map(row).collect();
    let table = Table { corner: "Rule", columns: heads.concat()[..shown].into(), rows };
    Section::new("Agreement with the labels", [Block::Table(table)])
}

fn lacking(rules: &[Agreement]) -> Option<Section> {
    let line = |label: &str, lacks: fn(&&Agreement) -> bool| {
        let name = |Agreement { scenario, rule, .. }: &Agreement| match scenario {
            Some(scenario) => literal(format_args!("{scenario}/{rule}")),
            None => literal(rule),
        };
        let names = Vec::from_iter(rules.iter().filter(lacks).map(name));
        (!names.is_empty()).then(|| plain(label).list(names))
    };
    let lines = [
        line("no known-bad sample: ", |rule| rule.known_bad == 0),
        line("no known-good sample: ", |rule| rule.known_good == 0),
    ];
    Section::new("Rules that lack a sample", [Block::list(lines.into_iter().flatten())])
}

fn headline(calibration: &Calibration) -> Text {
    let matched = calibration.results.iter().filter(|result| result.matched).count();
    let tone = if calibration.all_matched() { Tone::Good } else { Tone::Bad };
    let skipped = match calibration.skipped.len() {
        0 => String::new(),
        n => format!("; skipped {n} about rules outside the subset"),
    };
    let cost =
        calibration.judge_cost.map(|it| format!(" The judge's cost: {}.", figures::cost(it)));
    toned(tone, format!("{matched} of {} matched", count(calibration.results.len(), "sample")))
        .plain(format_args!("{skipped}.{}", cost.unwrap_or_default()))
}
