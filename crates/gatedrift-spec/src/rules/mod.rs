//! The rules that a skill, a command or an instructions file gives, and the checks that quote them.

mod book;
mod files;
mod order;
mod parts;
mod quote;

pub use book::{Quote, Rulebook, WrittenRule};
pub use files::rule_files;
pub use parts::{PartKind, TextPart, text_parts};
