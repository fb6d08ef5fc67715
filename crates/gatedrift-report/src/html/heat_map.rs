//! Checks by tiers, each cell a link to its trials, and the filters over them.

use std::collections::BTreeSet;

use gatedrift_assess::{Cell, CheckKind, Verdict};
use maud::{Markup, html};

use super::markup::{cell_anchor, class, entry, group_row, scrolling, text};
use crate::document::{Text, literal, toned};
use crate::inert::inline;
use crate::report::{CheckRow, Report};
use crate::{figures, sections};

/// How many tiers fit a phone's width, and the widest that the page gets.
const FIT_A_PHONE: usize = 3;
const PAGE_REM: usize = 68;

pub(super) fn heat_map(report: &Report<'_>) -> Markup {
    html! {
        div #results tabindex="-1" {
            (filters(report))
            p.no-trouble.every-scenario { "Every check holds on the tiers shown." }
            @for (at, scenario) in report.assessment.campaign.scenarios.iter().enumerate() {
                @let has_checks = report.assessment.cells.iter().any(|it| it.scenario == scenario.id);
                p class={ "no-trouble only-" (at) } {
                    @if has_checks {
                        "Every check of " (inline(&scenario.id)) " holds on the tiers shown."
                    } @else {
                        (inline(&scenario.id)) " has no checks."
                    }
                }
            }
            @for kind in [CheckKind::Mechanical, CheckKind::Judged] {
                @let rows = report.rows(kind);
                @if !rows.is_empty() {
                    section {
                        h2 { (sections::checks_title(kind)) }
                        (sideways(report, &rows))
                        (scrolling(sections::checks_title(kind), table(report, &rows)))
                        p.note { (sections::legend(report, kind)) " Open a cell for its trials." }
                    }
                }
            }
        }
    }
}

/// Names the tiers that need a look, since in a narrow window they may be out of sight.
fn sideways(report: &Report<'_>, rows: &[CheckRow<'_>]) -> Markup {
    let troubled = troubled_tiers(report, rows.iter().flat_map(|row| row.cells.iter().copied()));
    let columns = report.columns().enumerate().filter(|(at, _)| troubled.contains(at));
    let names = Text::default().list(columns.map(|(_, column)| literal(column.name())));
    html! {
        @if report.assessment.tiers.len() > FIT_A_PHONE {
            p.sideways {
                "Scroll sideways for all " (report.assessment.tiers.len()) " columns →"
                @if !troubled.is_empty() { " Not every check holds on " (text(&names)) "." }
            }
        }
    }
}

fn filters(report: &Report<'_>) -> Markup {
    html! {
        div.filters role="group" aria-label="Filters" {
            label { "Scenario " select {
                option #every-scenario { "all" }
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

/// The CSS that depends on the campaign. It holds numbers only, never a user's text.
pub(super) fn filter_rules(report: &Report<'_>) -> String {
    let (scenarios, tiers) = (&report.assessment.campaign.scenarios, report.assessment.tiers.len());
    let mut rules = String::new();
    let mut hide =
        |selector: String| rules += &format!("#results{selector} {{ display: none; }}\n");
    for (at, scenario) in scenarios.iter().enumerate() {
        hide(format!(":has(#scenario-{at}:checked) tbody:not(.scenario-{at})"));
        hide(format!(":not(:has(#scenario-{at}:checked)) .only-{at}"));
        let cells = report.assessment.cells.iter().filter(|cell| cell.scenario == scenario.id);
        for tier in troubled_tiers(report, cells) {
            let chosen = format!("#every-scenario:checked, #scenario-{at}:checked");
            hide(format!(":has(#tier-{tier}:checked):has({chosen}) .no-trouble"));
        }
    }
    (0..tiers).for_each(|at| hide(format!(":has(#tier-{at}:not(:checked)) .tier-{at}")));
    for at in 0..tiers {
        rules +=
            &format!("#results:has(#tier-{at}:checked) .trouble-{at} {{ --shown: table-row; }}\n");
    }
    // A table that fits needs no scrolling of its own, so its heading can stick to the window.
    let needed = if tiers <= FIT_A_PHONE { 0 } else { 14 + 10 * tiers };
    if needed <= PAGE_REM {
        let fits = "#results .scroll { overflow: visible; max-height: none; }";
        rules += &format!("@media (min-width: {needed}rem) {{ {fits} }}\n");
    }
    let least = 14 + 9 * tiers;
    if least <= PAGE_REM {
        rules += &format!("@media (min-width: {least}rem) {{ .sideways {{ display: none; }} }}\n");
    }
    rules
}

/// The positions of the columns in which one of these cells does not pass.
fn troubled_tiers<'a>(
    report: &Report<'_>,
    cells: impl Iterator<Item = &'a Cell>,
) -> BTreeSet<usize> {
    let troubled = cells.filter(|cell| cell.verdict != Verdict::Pass);
    troubled.filter_map(|cell| report.columns().position(|column| column.has_cell(cell))).collect()
}

/// The classes by which a row is shown when only trouble is wanted.
fn trouble_classes(report: &Report<'_>, rows: &[CheckRow<'_>]) -> String {
    let cells = rows.iter().flat_map(|row| row.cells.iter().copied());
    let classes = troubled_tiers(report, cells).into_iter().map(|at| format!("trouble-{at}"));
    Vec::from_iter(classes).join(" ")
}

fn table(report: &Report<'_>, rows: &[CheckRow<'_>]) -> Markup {
    let scenarios = &report.assessment.campaign.scenarios;
    html! {
        table.map.few[report.assessment.tiers.len() <= FIT_A_PHONE] {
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
                    (group_row(scenario, report.assessment.tiers.len(), &trouble_classes(report, rows)))
                    @for check in rows { (row(report, check)) }
                }
            }
        }
    }
}

fn row(report: &Report<'_>, row: &CheckRow<'_>) -> Markup {
    html! {
        tr class=(trouble_classes(report, std::slice::from_ref(row))) {
            th scope="row" {
                (entry(&row.label()))
                @if let Some(description) = &row.check.description { small.about { (inline(description)) } }
            }
            @for (at, column) in report.columns().enumerate() {
                td class={ "tier-" (at) } {
                    @if let Some(own) = row.cells.iter().find(|it| column.has_cell(it)) {
                        (cell(own, &column.label().words()))
                    }
                }
            }
        }
    }
}

fn cell(cell: &Cell, tier: &str) -> Markup {
    let name = format!("{}/{} on {tier}: {}", cell.scenario, cell.check, figures::result(cell));
    // A failure is the darker the more trials failed.
    let failed = cell.rate.filter(|_| cell.verdict == Verdict::Fail).map(|rate| 1.0 - rate);
    let heat = failed.map(|failed| format!("--heat:{:.0}%", 10.0 + 20.0 * failed));
    let caveats = figures::caveats(cell);
    html! {
        a.cell.(class(cell.verdict.into())) href={ "#" (cell_anchor(cell)) } aria-label=(inline(&name)) style=[heat] {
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
