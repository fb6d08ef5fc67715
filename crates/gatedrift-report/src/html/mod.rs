//! One HTML file that needs nothing else. Links and CSS do the navigating and the filtering.

mod chart;
mod heat_map;
mod markup;
mod steps;
mod trials;

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gatedrift_archive::TrialId;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::markup::{section, text};
pub use self::steps::HtmlTimeline;
use crate::document::{Section, Text};
use crate::inert::inline;
use crate::report::Report;
use crate::sections;

/// Moves the keyboard's focus along with the address. The report can be read without it.
const FOCUS: &str = include_str!("focus.js");

/// Allows that one script, and no request.
fn policy() -> String {
    let script = STANDARD.encode(Sha256::digest(FOCUS));
    format!(
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-{script}'"
    )
}

impl Report<'_> {
    /// With a trend if there are `earlier` campaigns, oldest first. `timelines` has the attempts of
    /// each trial.
    pub fn html(
        &self,
        earlier: &[Self],
        timelines: &HashMap<TrialId, Vec<HtmlTimeline>>,
    ) -> String {
        page(self, &Vec::from_iter(earlier.iter().chain([self])), timelines)
    }
}

fn page(
    report: &Report<'_>,
    reports: &[&Report<'_>],
    timelines: &HashMap<TrialId, Vec<HtmlTimeline>>,
) -> String {
    let title = sections::title(&report.assessment.campaign);
    let main = html! {
        div #overview {
            (heading(&title, &sections::headline(report), &sections::safe_tiers(report)))
            @if let Some(variants) = sections::variants(report) { (section(&variants)) }
            @if let Some(gate) = sections::gate(report) { (section(&gate)) }
            (heat_map::heat_map(report))
            div.charts { (chart::cost(report)) (chart::trend(reports)) }
            @for part in sections::trend(reports).into_iter().chain(sections::details(report)) {
                (section(&part))
            }
        }
        @for batch in report.batches() { (trials::page(report, &batch, timelines)) }
    };
    document(&title, &heat_map::filter_rules(report), main)
}

/// A page that has only sections.
pub(crate) fn plain_page(
    title: &str,
    headline: &Text,
    lead: &Text,
    sections: &[Section],
) -> String {
    let main = html! {
        div #overview { (heading(title, headline, lead)) @for part in sections { (section(part)) } }
    };
    document(title, "", main)
}

fn heading(title: &str, headline: &Text, lead: &Text) -> Markup {
    html! {
        header {
            p.brand { "gatedrift" }
            h1 { (inline(title)) }
            p.headline { (text(headline)) }
            p { (text(lead)) }
        }
    }
}

fn document(title: &str, more_style: &str, main: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy());
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { "gatedrift: " (inline(title)) }
                style { (PreEscaped(include_str!("report.css"))) (PreEscaped(more_style)) }
            }
            body {
                main { (main) }
                script { (PreEscaped(FOCUS)) }
            }
        }
    };
    page.into_string() + "\n"
}
