//! Several campaigns, oldest first.

use gatedrift_assess::Cell;
use gatedrift_assess::compare::{Compared, Shift};

use super::about::skills;
use crate::document::{Block, Entry, Row, Section, Style, Table, Text, literal, plain, toned};
use crate::figures::{self, percent};
use crate::report::{Report, grouped};

/// `None` for a single campaign.
pub(crate) fn trend(reports: &[&Report<'_>]) -> Option<Section> {
    let [_, .., latest] = reports else { return None };
    let heading = |(position, report): (usize, &Report<'_>)| {
        let started = report.assessment.campaign.started;
        let text = plain(format_args!("{}. {}", position + 1, started.strftime("%Y-%m-%d")));
        Entry { text, note: started.strftime("%H:%M UTC").to_string() }
    };
    let row = |group, label: Text, entry: &dyn Fn(&Report<'_>) -> Option<Text>| Row {
        group,
        label: label.into(),
        entries: reports.iter().map(|r| entry(r).unwrap_or_else(|| plain("–")).into()).collect(),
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
        rows.push(row(group.clone(), plain("compliance"), &|report| {
            report.column_like(column)?.rank.compliance.map(percent).map(plain)
        }));
        let cells = reports.iter().flat_map(|report| &report.assessment.cells);
        let checks = grouped(cells.filter(|c| column.has_cell(c)), |c| (&c.scenario, &c.check));
        for ((scenario, check), _) in checks.iter().filter(|(_, cells)| moved(cells)) {
            rows.push(row(group.clone(), literal(format_args!("{scenario}/{check}")), &|report| {
                let mut cells = report.assessment.cells.iter().filter(|c| column.has_cell(c));
                let cell = cells.find(|c| c.scenario == **scenario && c.check == **check)?;
                let rate = cell.proportion().map(|proportion| format!(" {proportion}"));
                Some(
                    toned(cell.verdict, cell.verdict)
                        .plain(rate.unwrap_or_default())
                        .then(marked(change(report, cell))),
                )
            }));
        }
    }
    let columns = reports.iter().copied().enumerate().map(heading).collect();
    let note = format!(
        "The checks whose result moved over {}. A move is marked better or worse only where the test of \
         gatedrift compare finds it so, against the campaign before.",
        figures::count(reports.len(), "campaign")
    );
    Section::new("Trend", [Block::Table(Table { corner: "", columns, rows }), Block::Note(note)])
}

/// What the comparison with the campaign before found of a cell.
fn change(report: &Report<'_>, cell: &Cell) -> Option<Shift> {
    let is_own = |it: &&Compared| {
        (&it.place.scenario, it.place.tier.as_ref(), &it.place.variant, &it.check)
            == (&cell.scenario, Some(&cell.tier), &cell.variant, &cell.check)
    };
    Some(report.change?.cells.iter().find(is_own)?.change)
}

fn marked(change: Option<Shift>) -> Text {
    match change {
        Some(Shift::Worse) => plain(" ").styled(Style::Strong, "▼ worse"),
        Some(Shift::Better) => plain(" ").styled(Style::Strong, "▲ better"),
        Some(Shift::NotDetected) | None => Text::default(),
    }
}

fn moved(cells: &[&Cell]) -> bool {
    cells.iter().any(|cell| (cell.verdict, cell.rate) != (cells[0].verdict, cells[0].rate))
}
