//! Reports of an assessment, one file for each format. Text from users and agents stays text in all.

mod ablation;
mod attempt;
mod audit;
mod batch;
mod calibration;
mod comparison;

mod coverage;
mod csv;
mod document;
mod figures;
mod html;
mod inert;
mod json;
mod junit;
mod markdown;
mod proof;
mod report;
mod row;
mod screen;
mod sections;
mod terminal;
mod timeline;
mod words;

pub use self::ablation::{ablation, parts};
pub use self::audit::{AuditDetail, AuditReport, finding_in_context, reproduction};
pub use self::calibration::calibration;
pub use self::comparison::{comparison_markdown, comparison_terminal};
pub use self::coverage::{coverage, coverage_json};
pub use self::figures::count;
pub use self::html::HtmlTimeline;
pub use self::inert::{inert, quoted};
pub use self::json::{ablation_json, calibration_json, pretty_json, timelines_json};
pub use self::junit::Advisory;
pub use self::proof::{proof, proof_json, sample_faults, sample_mismatches};
pub use self::report::Report;
pub use self::timeline::{Length, trial_timeline};
pub use self::words::InWords;
