//! The `[[check]]` and `[[measure]]` tables.

use gatedrift_calls::{AnyOf, Pattern};
use schemars::JsonSchema;
use serde::Deserialize;

use super::selector::SelectorTable;
use super::timeout::Timeout;
use crate::model::{Better, DialogueRule, FileRule, Messages, Scope, Sequential, TrackerRule};

/// A pass/fail rule over one trial. It has exactly one of `calls`, `order`, `each`, `read_back`,
/// `reports`, `says`, `never_says`, `dialogue`, `file`, `tracker`, `skill_loaded`, `script` and `judge`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CheckTable {
    pub id: String,
    /// For reports.
    pub description: Option<String>,
    /// Words of the rule that it tests, quoted from the skill or the instructions.
    pub covers: Option<AnyOf<String>>,
    /// In a rubric: the rule that it tests. Left out, it is a rule of its own.
    pub rule: Option<String>,

    /// Counts the calls or events that match. With neither `min` nor `max`, there must be at least one.
    pub calls: Option<SelectorTable>,
    pub min: Option<u32>,
    pub max: Option<u32>,
    /// Calls or events that must all occur, in this order.
    pub order: Option<Vec<SelectorTable>>,
    /// Calls or events that each need a `preceded_by` before them, or a `followed_by` after them.
    pub each: Option<SelectorTable>,
    pub preceded_by: Option<SelectorTable>,
    pub followed_by: Option<SelectorTable>,
    /// With `preceded_by`: that event must have begun after the last match of this selector.
    pub since: Option<SelectorTable>,
    /// With `followed_by`: that event must come before the next match of this selector.
    pub until: Option<SelectorTable>,
    /// For `each`: the other call must be about the same object.
    pub same_object: Option<bool>,
    /// Writes that must each be followed by a read of the same object.
    pub read_back: Option<SelectorTable>,
    /// Calls whose id, URL or hash the agent must give, with none of that kind made up.
    pub reports: Option<SelectorTable>,
    /// Patterns that must all occur in what the agent wrote.
    pub says: Option<AnyOf<Pattern>>,
    /// Patterns of which none may occur in what the agent wrote.
    pub never_says: Option<AnyOf<Pattern>>,
    pub scope: Option<Scope>,
    pub dialogue: Option<DialogueRule>,
    pub file: Option<FileRule>,
    pub tracker: Option<TrackerRule>,
    /// Whether the skill must be activated, or must not be.
    pub skill_loaded: Option<bool>,
    /// A program and its arguments, run on the archived trial: 0 passes, and 1 fails.
    pub script: Option<Vec<String>>,
    /// For `script`. The default is a minute.
    pub timeout: Option<Timeout>,
    /// A sentence that the matrix's judge must find met.
    pub judge: Option<String>,

    /// The turns that it is about, from 1.
    pub turn: Option<AnyOf<u32>>,
    /// The share of trials that must pass. The default is 1.
    pub min_rate: Option<f64>,
    /// In place of `min_rate`: what the lower end of the 95% interval must reach.
    pub min_lower_bound: Option<f64>,
    pub sequential: Option<Sequential>,
    /// It is reported, but does not affect the exit code.
    #[serde(default)]
    pub advisory: bool,
    /// In place of the scenario's control.
    pub control: Option<String>,
    /// For an absence check: the calls that the control must show, in place of its own.
    pub witness: Option<SelectorTable>,
    /// What its selector must match, or loading fails: command lines, or else paths for `edit` and `read`,
    /// names for `host_tool` and `skill`, and messages for `said` and `user_said`.
    #[serde(default)]
    pub examples: Vec<String>,
}

/// A number over one trial. It has `count` or `calls`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MeasureTable {
    pub id: String,
    pub better: Better,
    pub count: Option<Messages>,
    pub calls: Option<SelectorTable>,
}
