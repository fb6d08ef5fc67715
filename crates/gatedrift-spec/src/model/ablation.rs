//! The parts of a skill, a command or an instructions file that `ablate` drops, one at a time.

use serde::Serialize;

use super::staging::Skill;

/// A skill, with the parts of it that a campaign is to go without.
#[derive(Clone, Debug)]
pub struct Dissection {
    pub skill: Skill,
    /// In the order of the file.
    pub parts: Vec<Part>,
}

impl Dissection {
    /// The variant that lacks nothing.
    pub const WHOLE: &str = "whole";
}

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    /// Such as `section-2`, `rule-5` or `paragraph-3`, by its position among its kind.
    pub id: String,
    pub line: usize,
    /// A section's heading, or a rule's words, on one line.
    pub text: String,
    /// The variant that lacks it.
    pub variant: String,
    /// The file's text without it.
    #[serde(skip)]
    pub rest: String,
}
