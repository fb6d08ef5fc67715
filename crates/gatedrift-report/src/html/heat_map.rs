//! Checks by tiers, each cell a link to its trials, and the filters over them.

use gatedrift_assess::{Cell, CheckKind, Verdict};
use maud::{Markup, html};

use super::markup::{class, entry, group_row, scrolling, text};
use crate::document::toned;
use crate::inert::inline;
use crate::report::{CheckRow, Report};
use crate::{figures, sections};

pub(super) fn heat_map(report: &Report<'_>) -> Markup {
    html! {
        div #results {
            (filters(report))
            @for kind in [CheckKind::Mechanical, CheckKind::Judged] {
                @let rows = report.rows(kind);
                @if !rows.is_empty() {
                    section {
                        h2 { (sections::checks_title(kind)) }
                        (scrolling(sections::checks_title(kind), table(report, &rows)))
                        p.note { (sections::legend(report, kind)) " Open a cell for its trials." }
                    }
                }
            }
        }
    }
}

fn filters(report: &Report<'_>) -> Markup {
    html! {
        div.filters role="group" aria-label="Filters" {
            label { "Scenario " select {
                option { "all" }
                @for (at, scenario) in report.assessment.campaign.scenarios.iter().enumerate() {
                    option id={ "scenario-" (at) } { (inline(&scenario.id)) }
                }
            } }
            @for (at, column) in report.columns().enumerate() {
                label { input type="checkbox" id={ "tier-" (at) } checked; (inline(&column.name())) }
            }
            label { input #trouble type="checkbox"; "Only checks that do not hold" }
        }
    }
}

/// The CSS that makes the filters work. It holds numbers only, never a user's text.
pub(super) fn filter_rules(report: &Report<'_>) -> String {
    let scenarios = (0..report.assessment.campaign.scenarios.len())
        .map(|at| format!("#results:has(#scenario-{at}:checked) tbody:not(.scenario-{at})"));
    let tiers = (0..report.assessment.tiers.len())
        .map(|at| format!("#results:has(#tier-{at}:not(:checked)) .tier-{at}"));
    scenarios.chain(tiers).map(|selector| selector + " { display: none; }\n").collect()
}

fn table(report: &Report<'_>, rows: &[CheckRow<'_>]) -> Markup {
    let scenarios = &report.assessment.campaign.scenarios;
    html! {
        table.map {
            thead { tr {
                th scope="col" { "Check" }
                @for (at, column) in report.columns().enumerate() {
                    th scope="col" class={ "tier-" (at) } { (entry(&column.heading())) }
                }
            } }
            @for rows in rows.chunk_by(|a, b| a.check.scenario == b.check.scenario) {
                @let scenario = &rows[0].check.scenario;
                @let at = scenarios.iter().position(|plan| plan.id == *scenario).unwrap_or_default();
                tbody class={ "scenario-" (at) } {
                    (group_row(scenario, report.assessment.tiers.len()))
                    @for check in rows { (row(report, check)) }
                }
            }
        }
    }
}

fn row(report: &Report<'_>, row: &CheckRow<'_>) -> Markup {
    let cells = || row.cells.iter().map(|&position| (position, &report.assessment.cells[position]));
    html! {
        tr.holds[cells().all(|(_, cell)| cell.verdict == Verdict::Pass)] {
            th scope="row" {
                (entry(&row.label()))
                @if let Some(description) = &row.check.description { small.about { (inline(description)) } }
            }
            @for (at, column) in report.columns().enumerate() {
                td class={ "tier-" (at) } {
                    @if let Some((position, own)) = cells().find(|(_, c)| column.has_cell(c)) {
                        (cell(position, own, &column.label().words()))
                    }
                }
            }
        }
    }
}

fn cell(position: usize, cell: &Cell, tier: &str) -> Markup {
    let name = format!("{}/{} on {tier}: {}", cell.scenario, cell.check, figures::result(cell));
    // A failure is the darker the more trials failed.
    let failed = cell.rate.filter(|_| cell.verdict == Verdict::Fail).map(|rate| 1.0 - rate);
    let heat = failed.map(|failed| format!("--heat:{:.0}%", 10.0 + 20.0 * failed));
    let caveats = figures::caveats(cell);
    html! {
        a.cell.(class(cell.verdict.into())) href={ "#cell-" (position) } aria-label=(inline(&name)) style=[heat] {
            (text(&toned(cell.verdict, cell.verdict)))
            @if let Some(proportion) = cell.proportion() {
                @let (low, high) = figures::ends(proportion.interval());
                @let rate = (proportion.rate() * 100.0).round();
                span.count { (proportion) }
                span.range style={ "--low:" (low) "%;--high:" (high) "%;--rate:" (rate) "%" } {}
                span.ends { (figures::interval(proportion.interval())) }
            }
            @if !caveats.is_empty() { small { (caveats) } }
        }
    }
}
