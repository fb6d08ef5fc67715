//! Reports of an assessment, one file for each format. Text from users and agents stays text in all.

mod ablation;
mod attempt;
mod batch;
mod calibration;
mod comparison;
mod compat;
mod csv;
mod document;
mod figures;
mod html;
mod inert;
mod json;
mod junit;
mod markdown;
mod report;
mod row;
mod screen;
mod sections;
mod terminal;
mod timeline;

pub use self::ablation::{ablation, parts};
pub use self::calibration::calibration;
pub use self::comparison::{comparison_markdown, comparison_terminal};
#[allow(deprecated)]
pub use self::compat::{csv, html, json, junit, markdown, terminal, timeline};
pub use self::html::HtmlTimeline;
pub use self::inert::inert;
pub use self::json::pretty as pretty_json;
pub use self::junit::Advisory;
pub use self::report::Report;
pub use self::timeline::{Length, trial_timeline};
