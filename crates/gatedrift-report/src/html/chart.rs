//! Compliance against cost, and over time. Each figure is also in a table.

use itertools::Itertools;
use maud::{Markup, html};

use crate::figures::{self, percent};
use crate::inert::inline;
use crate::report::{Column, Report};

const LEFT: f64 = 44.0;
const RIGHT: f64 = 300.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = 174.0;
const LABEL_HEIGHT: f64 = 15.0;

/// One tier and variant.
struct Series {
    label: String,
    points: Vec<Point>,
}

struct Point {
    /// As shares of the two axes.
    at: (f64, f64),
    /// Every check holds there.
    safe: bool,
    /// It counts the same checks as the point before, so a line may join them.
    joined: bool,
}

impl Series {
    fn new(column: Column<'_>, points: Vec<Point>) -> Self {
        let scripted = if column.totals.scripted { " (scripted)" } else { "" };
        Self { label: inline(&column.name()) + scripted, points }
    }
}

impl Point {
    fn new(x: f64, column: Column<'_>, joined: bool) -> Option<Self> {
        Some(Self { at: (x, column.rank.compliance?), safe: column.rank.all_hold(), joined })
    }
}

/// Time stands in when no tier's cost is known. An unknown cost is never drawn as zero.
pub(super) fn cost(report: &Report<'_>) -> Markup {
    let priced = report.columns().any(|c| c.rank.usd_per_trial.is_some_and(|usd| usd > 0.0));
    let price = |c: &Column<'_>| if priced { c.rank.usd_per_trial } else { c.totals.mean_seconds };
    let highest = report.columns().filter_map(|column| price(&column)).fold(0.0, f64::max);
    let end = round_up(highest);
    let (mut series, mut left_out) = (Vec::new(), Vec::new());
    for column in report.columns() {
        match price(&column).and_then(|price| Point::new(price / end, column, false)) {
            Some(point) => series.push(Series::new(column, vec![point])),
            None => left_out.push(inline(&column.name())),
        }
    }
    let (title, axis, show): (_, _, fn(f64) -> String) = match priced {
        true => ("Cost against compliance", "mean cost of a trial", figures::usd),
        false => ("Time against compliance", "mean time of a trial", figures::seconds),
    };
    let mut note = String::from("A filled mark is a tier on which every check holds.");
    if !priced {
        note += " No tier has a known cost above zero, so time stands in.";
    }
    if !left_out.is_empty() {
        note += &format!(" Not drawn, for want of a figure: {}.", left_out.join(", "));
    }
    let ticks = [0.0, 0.5, 1.0].map(|share| (share, show(share * end)));
    chart(title, axis, &ticks, series, &note)
}

pub(super) fn trend(reports: &[&Report<'_>]) -> Markup {
    let [_, .., latest] = reports else { return Markup::default() };
    let x = |position: usize| position as f64 / (reports.len() - 1) as f64;
    let series = latest.columns().map(|column| {
        let points = reports.iter().enumerate().filter_map(|(position, report)| {
            let before = reports[position.saturating_sub(1)];
            let has_point =
                before.column_like(column).is_some_and(|it| it.rank.compliance.is_some());
            let joined = has_point && !report.has_other_checks(before, column);
            Point::new(x(position), report.column_like(column)?, joined)
        });
        Series::new(column, points.collect())
    });
    let positions = (0..reports.len()).step_by(reports.len().div_ceil(12));
    let ticks: Vec<_> = positions.map(|at| (x(at), (at + 1).to_string())).collect();
    let note = "Campaigns are numbered as in the table of the trend. A filled mark is one in which \
 every check holds. A line breaks where the checks changed.";
    chart("Compliance over time", "campaign", &ticks, series.collect(), note)
}

/// The next of 1, 2, 5, 10 and so on.
fn round_up(value: f64) -> f64 {
    let unit = 10_f64.powf(value.max(1e-6).log10().floor());
    [1.0, 2.0, 5.0]
        .map(|step| step * unit)
        .into_iter()
        .find(|&end| end >= value)
        .unwrap_or(unit * 10.0)
}

fn place((x, y): (f64, f64)) -> (f64, f64) {
    ((LEFT + x * (RIGHT - LEFT)).round(), (BOTTOM - y * (BOTTOM - TOP)).round())
}

fn chart(
    title: &str,
    axis: &str,
    ticks: &[(f64, String)],
    mut series: Vec<Series>,
    note: &str,
) -> Markup {
    series.retain(|series| !series.points.is_empty());
    let end = |series: &Series| place(series.points[series.points.len() - 1].at);
    series.sort_by(|a, b| end(a).1.total_cmp(&end(b).1));
    if series.is_empty() {
        return Markup::default();
    }
    let levels = label_levels(series.iter().map(|series| end(series).1));
    let top = (levels[0] - TOP).min(0.0);
    html! {
        section {
            h2 { (title) }
            svg viewBox={ "0 " (top) " 460 " (BOTTOM + 42.0 - top) } role="img" aria-label=(title) {
                @for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
                    @let (_, y) = place((0.0, share));
                    line.grid x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) {}
                    text.tick x=(LEFT - 9.0) y=(y + 4.0) text-anchor="end" { (percent(share)) }
                }
                @for (share, label) in ticks {
                    text.tick x=(place((*share, 0.0)).0) y=(BOTTOM + 20.0) text-anchor="middle" { (label) }
                }
                text.tick x=(LEFT.midpoint(RIGHT)) y=(BOTTOM + 37.0) text-anchor="middle" { (axis) }
                @for (series, level) in series.iter().zip(&levels) { (draw(series, end(series), *level)) }
            }
            p.note { (note) }
        }
    }
}

/// Labels stand in the margin, each level with its mark, or as near above it as there is room.
fn label_levels(marks_from_the_top: impl DoubleEndedIterator<Item = f64>) -> Vec<f64> {
    let mut levels: Vec<f64> = Vec::new();
    for mark in marks_from_the_top.rev() {
        levels.insert(0, levels.first().map_or(mark, |below| mark.min(below - LABEL_HEIGHT)));
    }
    levels
}

fn draw(series: &Series, (x, y): (f64, f64), level: f64) -> Markup {
    let path = |points: &[Point]| {
        points.iter().map(|it| place(it.at)).map(|(x, y)| format!("{x},{y}")).join(" ")
    };
    html! {
        g.series {
            polyline.leader points={ (x) "," (y) " " (RIGHT) "," (y) " " (RIGHT + 12.0) "," (level) } {}
            @for run in series.points.chunk_by(|_, next| next.joined).filter(|run| run.len() > 1) {
                polyline.line points=(path(run)) {}
            }
            @for point in &series.points {
                @let (x, y) = place(point.at);
                circle.safe[point.safe] cx=(x) cy=(y) r="4.5" {}
            }
            text x=(RIGHT + 16.0) y=(level + 4.0) { (series.label) }
        }
    }
}
