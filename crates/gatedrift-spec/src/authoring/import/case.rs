//! What every format is read into.

use camino::Utf8PathBuf;
use gatedrift_archive::File;

use crate::authoring::emit::{quoted, slug, unique};
use crate::load::file::InputRole;
use crate::load::suggest;
use crate::model::Skill;

/// The cases of one file or folder.
pub(super) struct Suite {
    /// For people, such as `case corpus`.
    pub format: &'static str,
    pub path: Utf8PathBuf,
    pub skill: Option<Skill>,
    /// Whether `{{NAME}}` is a variable in this format, or just text.
    pub has_variables: bool,
    pub cases: Vec<Case>,
    pub notes: Notes,
}

impl Suite {
    /// What tells it from the others of an import.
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
    pub turns: Vec<Turn>,
    pub inputs: Vec<Input>,
    /// Packs to serve over MCP, by their names and texts.
    pub servers: Vec<(String, String)>,
    pub checks: Vec<Check>,
    pub notes: Notes,
}

pub(super) struct Turn {
    pub say: String,
    pub remark: Option<String>,
}

pub(super) struct Input {
    pub name: String,
    /// `None` if it was not found.
    pub file: Option<File>,
    pub role: InputRole,
    pub at: Option<String>,
}

pub(super) struct Check {
    pub id: String,
    /// Its TOML, but for the id.
    pub keys: String,
    pub remark: Option<String>,
}

impl Case {
    pub(super) fn say(&mut self, text: &str) {
        self.turns.push(Turn { say: text.into(), remark: None });
    }

    pub(super) fn check(&mut self, name: &str, keys: String, remark: Option<String>) {
        let is_taken = |id: &str| id.is_empty() || self.checks.iter().any(|check| check.id == id);
        self.checks.push(Check { id: unique(&slug(name), is_taken), keys, remark });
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

/// What the user has to know of. Each is a short statement, and the text that it concerns.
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
