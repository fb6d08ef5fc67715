//! Several campaigns, oldest first.

use gatedrift_assess::Cell;
use gatedrift_compare::{CellKey, Obstacle, Shift};
use itertools::Itertools;

use super::about::skills;
use super::compared::{compared, not_compared};
use crate::document::{
    Block, Entry, Item, Row, Section, Style, Table, Text, literal, plain, toned,
};
use crate::figures::{self, percent};
use crate::report::{Report, grouped};
use crate::words::InWords;

/// `None` for a single campaign.
pub(crate) fn trend(reports: &[&Report<'_>]) -> Option<Section> {
    let [_, .., latest] = reports else { return None };
    let heading = |(position, report): (usize, &Report<'_>)| {
        let started = report.assessment.campaign.started;
        let text = plain(format_args!("{}. {}", position + 1, started.strftime("%Y-%m-%d")));
        Entry { text, note: started.strftime("%H:%M UTC").to_string() }
    };
    let noted = |group, label: Text, entry: &dyn Fn(usize) -> Option<Entry>| Row {
        group,
        label: label.into(),
        entries: (0..reports.len())
            .map(|at| entry(at).unwrap_or_else(|| plain("–").into()))
            .collect(),
    };
    let row = |group, label, text: &dyn Fn(&Report<'_>) -> Option<Text>| {
        noted(group, label, &|at| text(reports[at]).map(Entry::from))
    };
    let mut rows = vec![
        row(None, plain("skill"), &|report| {
            let skills = skills(&report.assessment.campaign);
            let hashes = skills.iter().map(|skill| literal(skill.tree.short()));
            (!skills.is_empty()).then(|| Text::default().list(hashes))
        }),
        row(None, plain("scenarios"), &|report| {
            Some(plain(report.assessment.campaign.scenarios.len()))
        }),
        row(None, plain("commit"), &|report| report.assessment.campaign.git.as_ref().map(plain)),
    ];
    let overall = |report: &Report<'_>| Some(report.change?.overall?.change);
    if reports.iter().any(|it| overall(it).is_some_and(|change| change != Shift::NotDetected)) {
        rows.push(row(None, plain("all scenarios"), &|report| {
            Some(marked(overall(report))).filter(|text| !text.0.is_empty())
        }));
    }
    for column in latest.columns() {
        let group = Some(column.label().words());
        rows.push(noted(group.clone(), plain("compliance"), &|at| {
            let text = plain(percent(reports[at].column_like(column)?.rank.compliance?));
            let differs = at > 0 && reports[at].has_other_checks(reports[at - 1], column);
            Some(Entry { text, note: if differs { "of other checks" } else { "" }.into() })
        }));
        let cells = reports.iter().enumerate().flat_map(|(at, report)| {
            report
                .assessment
                .cells
                .iter()
                .filter(move |it| column.has_cell(it))
                .map(move |it| (at, it))
        });
        for ((scenario, check), cells) in grouped(cells, |(_, it)| (&it.scenario, &it.check)) {
            let (first, state) =
                (cells[0].1, |it: &Cell| (it.verdict, it.rate, it.advisory, it.bar));
            let is_own = |place: &CellKey, id: &String| {
                column.has_place(place) && (&place.scenario, id) == (scenario, check)
            };
            let skipped = |at: usize| {
                reports[at].change?.not_compared.iter().find(|it| is_own(&it.place, &it.check))
            };
            let entry = |at: usize| {
                let why = skipped(at).map(|it| it.why.words());
                let Some((_, cell)) = cells.iter().find(|(own, _)| *own == at) else {
                    return Some(Entry { text: plain("–"), note: why? });
                };
                let mut compared = reports[at].change.iter().flat_map(|it| &it.cells);
                let shift = compared.find(|it| is_own(&it.place, &it.check)).map(|it| it.change);
                let rate = cell.proportion().map(|it| format!(" {it}")).unwrap_or_default();
                let advisory =
                    (cell.advisory && !column.totals.advisory).then(|| "advisory".into());
                let note = why.into_iter().chain(figures::bar(cell.bar)).chain(advisory).join(", ");
                Some(Entry {
                    text: toned(cell.verdict, cell.verdict).plain(rate).then(marked(shift)),
                    note,
                })
            };
            let was_edited = |at| skipped(at).is_some_and(|it| it.why == Obstacle::CheckChanged);
            let ran = reports.iter().filter(|it| it.column_like(column).is_some()).count();
            let moved = cells.len() < ran
                || cells.iter().any(|(at, it)| state(it) != state(first) || was_edited(*at));
            if moved {
                rows.push(noted(
                    group.clone(),
                    literal(format_args!("{scenario}/{check}")),
                    &entry,
                ));
            }
        }
    }
    let columns = reports.iter().copied().enumerate().map(heading).collect();
    let note = format!(
        "The checks whose result moved over {}. A move is marked better or worse only where the test of \
         gatedrift compare finds it so, against the campaign before.",
        figures::count(reports.len(), "campaign")
    );
    Section::new(
        "Trend",
        [answers(reports), Block::Table(Table { corner: "", columns, rows }), Block::Note(note)],
    )
}

/// What `compare` makes of the last step, and of each step at which the checks changed.
fn answers(reports: &[&Report<'_>]) -> Block {
    let answer = |at: usize| {
        let (before, after) = (reports[at - 1], reports[at]);
        let differs = after.columns().any(|column| after.has_other_checks(before, column));
        let comparison = after.change.filter(|_| differs || at + 1 == reports.len())?;
        let caution =
            "The checks changed, so a move in compliance does not show that the agent did. ";
        let text = plain(format_args!("From campaign {at} to {}: ", at + 1));
        let text = text.plain(if differs { caution } else { "" }).then(compared(comparison));
        let reasons =
            not_compared(comparison).into_iter().map(|it| plain("Not compared: ").then(it));
        Some(Item { text, children: reasons.map(Item::from).collect() })
    };
    Block::list((1..reports.len()).rev().filter_map(answer))
}

fn marked(change: Option<Shift>) -> Text {
    match change {
        Some(Shift::Worse) => plain(" ").styled(Style::Strong, "▼ worse"),
        Some(Shift::Better) => plain(" ").styled(Style::Strong, "▲ better"),
        Some(Shift::NotDetected) | None => Text::default(),
    }
}
