//! The tables, each with the tiers across.

use gatedrift_assess::stats::SequentialTest;
use gatedrift_assess::{Cell, CheckKind, Measured, Scorecard};
use gatedrift_spec::Bar;

use crate::document::{Block, Entry, Row, Section, Table, Text, literal, plain, toned};
use crate::figures::{self, number, percent};
use crate::report::{Column, Report, grouped};

fn table(report: &Report<'_>, corner: &'static str, rows: impl Iterator<Item = Row>) -> Block {
    let columns = report.columns().map(|column| column.heading()).collect();
    Block::Table(Table { corner, columns, rows: rows.collect() })
}

/// One entry for each column: that of its own item, or a dash.
fn across<T: Copy>(
    report: &Report<'_>,
    items: &[T],
    belongs: impl Fn(&Column<'_>, T) -> bool,
    entry: impl Fn(T) -> Entry,
) -> Vec<Entry> {
    let own = |column: Column<'_>| items.iter().copied().find(|&item| belongs(&column, item));
    report.columns().map(|column| own(column).map_or_else(|| plain("–").into(), &entry)).collect()
}

pub(crate) fn checks_title(kind: CheckKind) -> &'static str {
    match kind {
        CheckKind::Mechanical => "Mechanical checks",
        CheckKind::Judged => "Judged checks",
    }
}

pub(crate) fn checks(report: &Report<'_>) -> Vec<Section> {
    let section = |kind| {
        let rows = report.rows(kind).into_iter().map(|row| Row {
            group: Some(row.check.scenario.clone()),
            label: row.label(),
            entries: across(report, &row.cells, |column, cell| column.has_cell(cell), result),
        });
        let blocks = [table(report, "Check", rows), Block::Note(legend(report, kind))];
        Section::new(checks_title(kind), blocks)
    };
    [CheckKind::Mechanical, CheckKind::Judged].into_iter().filter_map(section).collect()
}

fn result(cell: &Cell) -> Entry {
    let mut text = toned(cell.verdict, cell.verdict);
    if let Some(proportion) = cell.proportion() {
        text = text.plain(format_args!(" {proportion} "));
        text = text.faint(figures::interval(proportion.interval()));
    }
    match figures::caveats(cell) {
        // Without figures there is room beside the verdict.
        caveats if cell.proportion().is_none() && !caveats.is_empty() => {
            text.plain(" ").faint(caveats).into()
        }
        note => Entry { text, note },
    }
}

pub(crate) fn legend(report: &Report<'_>, kind: CheckKind) -> String {
    let cells = || report.assessment.cells.iter().filter(|cell| cell.kind == kind);
    let judge = report.assessment.campaign.judge.as_ref();
    let mut legend = String::from(match kind {
        CheckKind::Mechanical => {
            "Passed of decided trials, with the 95% interval of the true rate."
        }
        CheckKind::Judged if judge.is_some_and(|judge| judge.scripted) => {
            "A scripted judge decided these, and the intervals leave out its errors."
        }
        CheckKind::Judged => "The judge decided these, and the intervals leave out its errors.",
    });
    if cells().any(|cell| cell.stopped_early) {
        legend += " A cell that stopped early has a sound verdict, but a biased rate and interval.";
    }
    let mut explained = Vec::new();
    for cell in cells() {
        let Bar::Sequential(rates) = cell.bar else { continue };
        if explained.contains(&rates) {
            continue;
        }
        explained.push(rates);
        let cap = cell.counts.planned;
        let passes = |rate| {
            let chance = SequentialTest::new(rates).operation(rate, cap).pass;
            format!("{:.1}% of the time at a true {}%", chance * 100.0, number(rate * 100.0))
        };
        let (bad, good) = (passes(rates.p0), passes(rates.p1));
        legend += &format!(" In {cap} trials the sequential test passes {bad}, and {good}.");
    }
    legend
}

pub(super) fn tiers(report: &Report<'_>) -> Option<Section> {
    let k = report.ranking.k;
    let row = |label: &str, entry: &dyn Fn(Column<'_>) -> Entry| Row {
        group: None,
        label: plain(label).into(),
        entries: report.columns().map(entry).collect(),
    };
    let or = |value: Option<String>, lack: &str| plain(value.as_deref().unwrap_or(lack)).into();
    let pass_k = row(&format!("pass^{k}"), &|c| or(c.rank.pass_k.map(percent), "–"));
    let cached = row("input from cache", &|c| or(c.totals.cache_share.map(percent), "unknown"));
    let rows = [
        Some(row("checks held", &|c| {
            plain(format_args!("{}/{}", c.rank.held, c.rank.checks)).into()
        })),
        Some(row("compliance", &|c| or(c.rank.compliance.map(percent), "–"))),
        Some(pass_k).filter(|_| k > 1),
        Some(row("valid trials", &valid_trials)),
        Some(row("mean turns", &|c| or(c.totals.mean_turns.map(number), "–"))),
        Some(row("mean time", &|c| or(c.totals.mean_seconds.map(figures::seconds), "–"))),
        Some(row("mean cost", &|c| or(c.rank.usd_per_trial.map(figures::usd), "unknown"))),
        Some(cached).filter(|_| report.columns().any(|c| c.totals.cache_share.is_some())),
        Some(row("total cost", &|c| plain(figures::cost(c.totals.cost)).into())),
    ];
    let mut note = String::from("Compliance is the share of trials that pass every check");
    if k > 1 {
        note += &format!(", and pass^{k} the chance that {k} in a row do");
    }
    note += ", averaged over scenarios, without the controls.";
    Section::new("Tiers", [table(report, "", rows.into_iter().flatten()), Block::Note(note)])
}

fn valid_trials(Column { totals, .. }: Column<'_>) -> Entry {
    let rest =
        [(totals.truncated, "truncated"), (totals.invalid, "invalid"), (totals.not_run, "not run")];
    let rest = rest.iter().filter(|(n, _)| *n > 0).map(|(n, status)| format!("{n} {status}"));
    let text = plain(format_args!("{}/{}", totals.valid, totals.planned));
    Entry { text, note: rest.collect::<Vec<_>>().join(", ") }
}

pub(super) fn scorecards(report: &Report<'_>) -> Option<Section> {
    let entry = |card: &Scorecard| {
        let lists = [("missed", &card.missed), ("undecided", &card.undecided)];
        let lists = lists.iter().filter(|(_, rules)| !rules.is_empty());
        let notes: Vec<_> =
            lists.map(|(what, rules)| format!("{what} {}", rules.join(", "))).collect();
        Entry {
            text: plain(format_args!("{}/{}", card.points, card.out_of)),
            note: notes.join("; "),
        }
    };
    let cards = grouped(&report.assessment.scorecards, |card| (&card.scenario, &card.rubric));
    let rows = cards.into_iter().map(|((scenario, rubric), cards)| Row {
        group: Some(scenario.clone()),
        label: literal(rubric).into(),
        entries: across(
            report,
            &cards,
            |c, card| c.has(&card.tier, card.variant.as_deref()),
            entry,
        ),
    });
    let note = "A point for each rule whose every cell passed.";
    Section::new("Scorecards", [table(report, "Rubric", rows), Block::Note(note.into())])
}

/// The user's measures, and the counts of questions if a simulated user answered some.
pub(super) fn own_measures(report: &Report<'_>) -> Option<Section> {
    measures(report, "Measures", |row| telling(report, row))
}

pub(super) fn built_in_measures(report: &Report<'_>) -> Option<Section> {
    measures(report, "Other measures", |row| !telling(report, row)).map(Section::folded)
}

fn telling(report: &Report<'_>, row: &[&Measured]) -> bool {
    let asked = |m: &Measured| m.measure.starts_with("questions") && m.at_least_one > 0;
    row.iter().any(|m| !m.built_in || report.assessment.campaign.user.is_some() && asked(m))
}

fn measures(
    report: &Report<'_>,
    title: &str,
    wanted: impl Fn(&[&Measured]) -> bool,
) -> Option<Section> {
    let measures = grouped(&report.assessment.measures, |m| (&m.scenario, &m.measure));
    let rows = measures.into_iter().filter(|(_, row)| wanted(row));
    let rows = rows.map(|((scenario, measure), row)| Row {
        group: Some(scenario.clone()),
        label: Entry { text: literal(measure), note: figures::direction(row[0].better).into() },
        entries: across(report, &row, |c, m| c.has(&m.tier, m.variant.as_deref()), measured),
    });
    let note = "The mean and range over valid trials, and how many of those had at least one.";
    Section::new(title, [table(report, "Measure", rows), Block::Note(note.into())])
}

fn measured(measured: &Measured) -> Entry {
    let show = |value| figures::measured(&measured.measure, measured.built_in, value);
    let (Some(mean), Some(min), Some(max)) = (measured.mean, measured.min, measured.max) else {
        return Text::default().faint("unknown").into();
    };
    Entry {
        text: plain(show(mean)).plain(" ").faint(format_args!("({}–{})", show(min), show(max))),
        note: format!("{} of {} trials", measured.at_least_one, measured.n),
    }
}
