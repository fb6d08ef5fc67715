//! Reports of an assessment, one file for each format. Text from users and agents stays text in all.

mod csv;
mod document;
mod figures;
mod inert;
mod json;
mod junit;
mod markdown;
mod report;
mod sections;
mod terminal;

pub use self::csv::csv;
pub use self::inert::inert;
pub use self::json::{json, pretty as pretty_json};
pub use self::junit::{Advisory, junit};
pub use self::markdown::markdown;
pub use self::terminal::terminal;
