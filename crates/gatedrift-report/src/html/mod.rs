//! One HTML file that needs nothing else. It has no script, and its policy allows none: links and
//! CSS do the navigating and the filtering.

mod chart;
mod heat_map;
mod markup;
mod trials;

use gatedrift_archive::TrialId;
use gatedrift_assess::{Assessment, EventTimeline};
use maud::{DOCTYPE, PreEscaped, html};

use self::markup::{section, text};
use crate::inert::inline;
use crate::report::Report;
use crate::sections;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A report of `latest`, with a trend if there are `earlier` campaigns, oldest first. `timelines`
/// gives the attempts of one of its trials.
pub fn html_report(
    latest: &Assessment,
    earlier: &[Assessment],
    timelines: impl Fn(&TrialId) -> Vec<EventTimeline>,
) -> String {
    let reports: Vec<Report<'_>> = earlier.iter().chain([latest]).map(Report::new).collect();
    let report = &reports[earlier.len()];
    let title = inline(&sections::title(&latest.campaign));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "gatedrift: " (title) }
                style { (PreEscaped(include_str!("report.css"))) (PreEscaped(heat_map::filter_rules(report))) }
            }
            body {
                main {
                    div #overview {
                        header {
                            p.brand { "gatedrift" }
                            h1 { (title) }
                            p.headline { (text(&sections::headline(report))) }
                            p { (text(&sections::safe_tiers(report))) }
                        }
                        @if let Some(gate) = sections::gate(report) { (section(&gate)) }
                        (heat_map::heat_map(report))
                        div.charts { (chart::cost(report)) (chart::trend(&reports)) }
                        @for part in sections::trend(&reports).into_iter().chain(sections::details(report)) {
                            (section(&part))
                        }
                    }
                    @for batch in report.batches() { (trials::page(report, &batch, &timelines)) }
                }
            }
        }
    };
    page.into_string() + "\n"
}
