//! What a report says, a section at a time.

mod about;
mod advice;
mod compared;
mod evidence;
mod failures;
mod findings;
mod phrasings;
mod tables;
mod trend;
mod variants;

pub(crate) use about::{facts, spending, title};
pub(crate) use advice::{advice_for, trial_to_look_at};
pub(crate) use compared::{compared, not_compared, place, shift};
pub(crate) use findings::{gate, headline, safe_tiers};
pub(crate) use tables::{checks, checks_title, legend};
pub(crate) use trend::trend;
pub(crate) use variants::variants;

use crate::document::Section;
use crate::report::Report;

/// What a short report has after the tables of checks.
pub(crate) fn essentials(report: &Report<'_>) -> Vec<Section> {
    let sections = [
        tables::scorecards(report),
        tables::own_measures(report),
        findings::unaided(report),
        phrasings::odd(report),
        failures::first_few(report),
        advice::all(report),
        about::warnings(report),
        about::gaps(report),
        about::also_not_measured(report),
    ];
    sections.into_iter().flatten().collect()
}

/// Everything that follows the tables of checks.
pub(crate) fn details(report: &Report<'_>) -> Vec<Section> {
    let sections = [
        phrasings::odd(report),
        evidence::failures(report),
        evidence::undecided(report),
        advice::all(report),
        tables::tiers(report),
        findings::ladder(report),
        findings::unaided(report),
        tables::scorecards(report),
        tables::own_measures(report),
        tables::built_in_measures(report),
        about::warnings(report),
        about::gaps(report),
        about::not_measured(report),
        about::campaign(report),
    ];
    sections.into_iter().flatten().collect()
}
