//! Released functions whose successors are methods of [`Report`]. Nothing in gatedrift uses them.

use camino::Utf8Path;
use gatedrift_archive::TrialId;
use gatedrift_assess::{Assessment, EventTimeline, Timeline};

use crate::html::HtmlTimeline;
use crate::junit::Advisory;
use crate::report::Report;
use crate::timeline::{Length, trial_timeline};

#[deprecated(note = "use `Report::terminal_in_full`")]
pub fn terminal(assessment: &Assessment, archive: &Utf8Path) -> String {
    Report::without_details(assessment).terminal_in_full(archive)
}

#[deprecated(note = "use `Report::markdown`")]
pub fn markdown(latest: &Assessment, earlier: &[Assessment]) -> String {
    let earlier = Vec::from_iter(earlier.iter().map(Report::without_details));
    Report::without_details(latest).markdown(&earlier)
}

#[deprecated(note = "use `Report::html`")]
pub fn html(
    latest: &Assessment,
    earlier: &[Assessment],
    timelines: impl Fn(&TrialId) -> Vec<Timeline>,
) -> String {
    let rendered =
        |id: &TrialId| timelines(id).into_iter().map(|it| HtmlTimeline::new(it.into())).collect();
    let timelines = latest.trials.iter().map(|trial| (trial.id.clone(), rendered(&trial.id)));
    let earlier = Vec::from_iter(earlier.iter().map(Report::without_details));
    Report::without_details(latest).html(&earlier, &timelines.collect())
}

#[deprecated(note = "use `Report::junit`")]
pub fn junit(assessment: &Assessment, advisory: Advisory) -> String {
    Report::without_details(assessment).junit(advisory)
}

#[deprecated(note = "use `Report::json`")]
pub fn json(assessment: &Assessment) -> String {
    Report::without_details(assessment).json()
}

#[deprecated(note = "use `Report::csv`")]
pub fn csv(assessment: &Assessment) -> String {
    Report::without_details(assessment).csv()
}

#[deprecated(note = "use `trial_timeline`, which shows programs and edits too")]
pub fn timeline(
    assessment: &Assessment,
    attempts: &[Timeline],
    archive: &Utf8Path,
    length: Length,
) -> String {
    let attempts = Vec::from_iter(attempts.iter().cloned().map(EventTimeline::from));
    trial_timeline(&assessment.campaign, &assessment.gates, &attempts, archive, length)
}
