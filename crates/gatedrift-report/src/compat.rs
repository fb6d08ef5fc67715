//! Released names that have a successor. Nothing in gatedrift uses them.

use camino::Utf8Path;
use gatedrift_archive::TrialId;
use gatedrift_assess::{Assessment, EventTimeline, Timeline};

use crate::html::html_report;
use crate::timeline::{Length, trial_timeline};

#[deprecated(note = "use `html_report`, which shows programs and edits too")]
pub fn html(
    latest: &Assessment,
    earlier: &[Assessment],
    timelines: impl Fn(&TrialId) -> Vec<Timeline>,
) -> String {
    html_report(latest, earlier, |trial| timelines(trial).into_iter().map(Into::into).collect())
}

#[deprecated(note = "use `trial_timeline`, which shows programs and edits too")]
pub fn timeline(
    assessment: &Assessment,
    attempts: &[Timeline],
    archive: &Utf8Path,
    length: Length,
) -> String {
    let attempts = Vec::from_iter(attempts.iter().cloned().map(EventTimeline::from));
    trial_timeline(assessment, &attempts, archive, length)
}
