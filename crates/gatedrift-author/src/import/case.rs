//! What every format is read into.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use gatedrift_archive::File;

use super::tested::Tested;
use crate::emit::{quoted, slug, unique};
use gatedrift_spec::Diagnostic;
use gatedrift_spec::InputRole;
use gatedrift_spec::suggest;

/// The cases of one file or folder.
pub(super) struct EvalSet {
    /// For people, such as `case corpus`.
    pub format: &'static str,
    pub path: Utf8PathBuf,
    pub tested: Tested,
    /// Whether `{{NAME}}` is a variable in this format, or just text.
    pub has_variables: bool,
    pub cases: Vec<Case>,
    /// Why each of its other cases could not be read.
    pub skipped: Vec<Diagnostic>,
    pub notes: Notes,
}

impl EvalSet {
    /// A name for its output folder, when an import has several sets.
    pub(super) fn title(&self) -> String {
        let names = self.path.ancestors().filter_map(|path| path.file_stem());
        let mut telling = names.filter(|name| !["evals", "cases", "scenarios"].contains(name));
        telling.next().unwrap_or("evals").into()
    }
}

#[derive(Default)]
pub(super) struct Case {
    pub name: String,
    /// The file or folder that it came from.
    pub origin: Utf8PathBuf,
    pub description: Option<String>,
    pub timeout_seconds: Option<u64>,
    /// A file that holds the first turn, by its name and text.
    pub opening: Option<(String, String)>,
    pub turns: Vec<ImportedTurn>,
    pub inputs: Vec<ImportedInput>,
    /// A bash script that prepares the workspace, and the folder of the files that it may use.
    pub setup: Option<(Utf8PathBuf, Utf8PathBuf)>,
    pub env: BTreeMap<String, String>,
    /// Packs to serve over MCP, by their names and texts.
    pub servers: Vec<(String, String)>,
    pub checks: Vec<ImportedCheck>,
    pub notes: Notes,
}

pub(super) struct ImportedTurn {
    pub say: String,
    pub remark: Option<String>,
}

pub(super) struct ImportedInput {
    pub name: String,
    /// `None` if it was not found.
    pub file: Option<File>,
    pub role: InputRole,
    pub at: Option<String>,
}

pub(super) struct ImportedCheck {
    pub id: String,
    /// Its TOML, without the id.
    pub keys: String,
    pub remark: Option<String>,
}

impl Case {
    pub(super) fn say(&mut self, text: &str) {
        self.turns.push(ImportedTurn { say: text.into(), remark: None });
    }

    /// An input replaces an earlier one at the same place.
    pub(super) fn add_input(&mut self, input: ImportedInput) {
        self.inputs.retain(|earlier| earlier.at.is_none() || earlier.at != input.at);
        self.inputs.push(input);
    }

    pub(super) fn check(&mut self, name: &str, keys: String, remark: Option<String>) {
        let is_taken = |id: &str| id.is_empty() || self.checks.iter().any(|check| check.id == id);
        self.checks.push(ImportedCheck { id: unique(&slug(name), is_taken), keys, remark });
    }

    pub(super) fn judge(&mut self, name: &str, sentence: &str) {
        let remark = suggest::mechanical(sentence).map(|keys| {
            let control = if keys.ends_with("max = 0") { "\ncontrol = \"probe\"" } else { "" };
            format!("Calls could decide some or all of this, with no judge:\n{keys}{control}")
        });
        self.check(name, format!("judge = {}", quoted(sentence.trim())), remark);
    }

    pub(super) fn skill_loaded(&mut self, name: &str, is_loaded: bool) {
        self.check(name, format!("skill_loaded = {is_loaded}"), None);
    }
}

/// Notes for the user. What was left out has a short description, and its original text.
#[derive(Default)]
pub(super) struct Notes {
    pub to_fill_in: Vec<String>,
    pub left_out: Vec<(String, String)>,
}

impl Notes {
    pub(super) fn fill_in(&mut self, what: impl Into<String>) {
        self.to_fill_in.push(what.into());
    }

    pub(super) fn leave_out(&mut self, what: impl Into<String>, text: impl Into<String>) {
        self.left_out.push((what.into(), text.into()));
    }
}
