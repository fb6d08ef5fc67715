//! Two campaigns, tiers or variants, side by side.

use gatedrift_archive::Difference;
use gatedrift_assess::CheckKind;

use gatedrift_assess::stats::ExactTest;
use gatedrift_compare::{CellRate, Compared, Comparison, MarginVerdict, MeasureChange, Overall};

use crate::document::{Block, Entry, Row, Section, Table, Text, Tone, literal, plain, toned};
use crate::figures::{self, p_value};
use crate::markdown::document as markdown_document;

use crate::report::grouped;
use crate::screen::Screen;
use crate::sections::{self, shift};

/// Built-in measures that move with almost any change, and so are only there to look up.
const MINOR: [&str; 3] = ["time", "calls", "reads"];

/// `names` says what the side before, and the side after, are.
pub fn comparison_terminal(comparison: &Comparison, names: &[String; 2]) -> String {
    let mut screen = Screen::new("".into());
    screen.paragraph(&sides(comparison, names));
    screen.blank();
    all_sections(comparison).iter().for_each(|section| screen.section(section));
    screen.paragraph(&power(comparison));
    screen.paragraph(&overall(comparison));
    screen.paragraph(&sections::compared(comparison));
    screen.finish()
}

pub fn comparison_markdown(comparison: &Comparison, names: &[String; 2]) -> String {
    let lead = [
        sections::compared(comparison),
        overall(comparison),
        power(comparison),
        sides(comparison, names),
    ];
    format!("\n{}", markdown_document("Comparison", &lead, &all_sections(comparison)))
}

fn sides(comparison: &Comparison, [before, after]: &[String; 2]) -> Text {
    let text =
        plain("Before is ").literal(before).plain(", and after is ").literal(after).plain(".");
    match comparison.scripted.is_empty() {
        true => text,
        false => text
            .plain(" These tiers are scripted, and say nothing about any model: ")
            .list(comparison.scripted.iter().map(literal))
            .plain("."),
    }
}

fn overall(comparison: &Comparison) -> Text {
    let Some(Overall { before, after, p_adjusted, change }) = comparison.overall else {
        return Text::default();
    };
    plain(format_args!("Over all scenarios, {before} trials passed every check before, and "))
        .plain(format_args!("{after} after: "))
        .then(shift(change))
        .plain(format_args!(" (p {}).", p_value(p_adjusted)))
}

fn power(comparison: &Comparison) -> Text {
    let Some(needed) = comparison.trials_needed else { return Text::default() };
    let text = toned(Tone::Unsure, "Too few trials");
    if comparison.margin.is_some() {
        return text.plain(format_args!(
            ": two sides that pass every trial need {needed} each to show this margin."
        ));
    }
    text.plain(format_args!(
        ": in one cell, even a fall from all to none could go undetected. Run {needed} or more a side, \
         or compare fewer cells with --scenario or --check."
    ))
}

fn all_sections(comparison: &Comparison) -> Vec<Section> {
    let changes = match comparison.changes.is_empty() {
        true => Block::list([plain("Nothing in the skill, scenarios, models or hosts.")]),
        false => Block::list(comparison.changes.iter().map(|change| {
            let text = plain(&change.what)
                .plain(Difference::name_parts(&change.parts))
                .plain(": ")
                .literal(&change.before);
            text.plain(" → ").literal(&change.after)
        })),
    };
    let (own, built_in): (Vec<_>, Vec<_>) = comparison.measures.iter().partition(|measure| {
        !measure.built_in
            || measure.improved.is_some() && !MINOR.contains(&measure.measure.as_str())
    });
    let broken =
        grouped(&comparison.newly_broken, |ban| &ban.place).into_iter().map(|(place, bans)| {
            literal(sections::place(place))
                .plain(": ")
                .list(bans.iter().map(|ban| literal(&ban.check)))
        });
    let sections = [
        Section::new("What changed", [changes]),
        Section::new("Bans that newly fail", [Block::list(broken)]),
        cells(comparison, CheckKind::Mechanical),
        cells(comparison, CheckKind::Judged),
        measures("Measures", own),
        measures("Other measures", built_in).map(Section::folded),
        Section::new("Not compared", [Block::list(sections::not_compared(comparison))]),
    ];
    sections.into_iter().flatten().collect()
}

fn table(corner: &'static str, columns: &[&str], rows: impl Iterator<Item = Row>) -> Block {
    let columns = columns.iter().map(|name| plain(name).into()).collect();
    Block::Table(Table { corner, columns, rows: rows.collect() })
}

fn cells(comparison: &Comparison, kind: CheckKind) -> Option<Section> {
    let sample = |sample: CellRate| Entry {
        text: plain(sample.proportion),
        note: if sample.unknown > 0 {
            format!("{} unknown", sample.unknown)
        } else {
            String::new()
        },
    };
    let row = |cell: &Compared| {
        let difference = plain(figures::points(cell.difference)).plain(" ");
        let verdict = match cell.margin {
            Some(MarginVerdict::Within) => toned(Tone::Good, "within the margin"),
            Some(MarginVerdict::Beyond) => toned(Tone::Bad, "beyond the margin"),
            Some(MarginVerdict::Undecided) => toned(Tone::Unsure, "undecided"),
            None => shift(cell.change),
        };
        let note = if cell.advisory { "advisory" } else { "" };
        Row {
            group: Some(sections::place(&cell.place)),
            label: literal(&cell.check).into(),
            entries: vec![
                sample(cell.before),
                sample(cell.after),
                difference
                    .faint(format_args!("({})", figures::points_interval(cell.interval)))
                    .into(),
                plain(p_value(cell.p_holm)).into(),
                Entry { text: verdict, note: note.into() },
            ],
        }
    };
    let test = match comparison.test {
        ExactTest::Fisher => "Fisher's",
        ExactTest::Boschloo => "Boschloo's",
    };
    let rule = match comparison.margin {
        Some(margin) => format!(
            "It is within the margin if that starts at {} or above, however the unknown trials went.",
            figures::number(-100.0 * margin)
        ),
        None => format!(
            "Only p decides: it is {test} exact test with Holm's correction, and must be 0.05 or less."
        ),
    };
    let note = format!("The difference is in percentage points, with its 95% interval. {rule}");
    let rows = comparison.cells.iter().filter(|cell| cell.kind == kind).map(row);
    let table = table("Check", &["before", "after", "difference", "p", ""], rows);
    Section::new(sections::checks_title(kind), [table, Block::Note(note)])
}

fn measures(title: &str, measures: Vec<&MeasureChange>) -> Option<Section> {
    let row = |change: &MeasureChange| {
        let mean = |mean, n| {
            let mean = figures::measured(&change.measure, change.built_in, mean);
            plain(mean).plain(" ").faint(format_args!("n={n}")).into()
        };
        let moved = match change.improved {
            Some(true) => "moved the better way",
            Some(false) => "moved the worse way",
            None => "the same",
        };
        Row {
            group: Some(sections::place(&change.place)),
            label: literal(&change.measure).into(),
            entries: vec![
                mean(change.before, change.before_n),
                mean(change.after, change.after_n),
                Text::default().faint(figures::direction(change.better)).into(),
                plain(moved).into(),
            ],
        }
    };
    let table = table("Measure", &["before", "after", "", ""], measures.into_iter().map(row));
    Section::new(title, [table, Block::Note("Means are not tested, and decide nothing.".into())])
}
