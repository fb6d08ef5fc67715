//! Reports of an assessment, one file for each format. Text from users and agents stays text in all.

mod ablation;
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
mod sections;
mod terminal;
mod timeline;

pub use self::ablation::{ablation, parts};
pub use self::calibration::calibration;
pub use self::comparison::{comparison_markdown, comparison_terminal};
#[allow(deprecated)]
pub use self::compat::{html, timeline};
pub use self::csv::csv;
pub use self::html::html_report;
pub use self::inert::inert;
pub use self::json::{json, pretty as pretty_json};
pub use self::junit::{Advisory, junit};
pub use self::markdown::markdown;
pub use self::terminal::terminal;
pub use self::timeline::{Length, trial_timeline};
