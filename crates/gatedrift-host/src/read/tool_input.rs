//! The arguments of the hosts' own tools, under each host's names for them.

use serde_json::Value;

use super::{ToolKind, ToolResult, ToolUse};
use crate::json::items;

const PATH: [&str; 3] = ["file_path", "filePath", "path"];
const WHOLE_TEXT: [&str; 2] = ["content", "file_text"];
const OLD_TEXT: [&str; 3] = ["old_string", "oldString", "old_str"];
const NEW_TEXT: [&str; 3] = ["new_string", "newString", "new_str"];

const READERS: [&str; 4] = ["Read", "read", "read_file", "view"];
const SEARCHERS: [&str; 6] =
    ["Grep", "grep", "grep_search", "read_many_files", "rg", "search_file_content"];

/// What a file tool was asked to put in a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextChange<'a> {
    Write { path: &'a str, text: &'a str },
    Replace { path: &'a str, old: &'a str, new: &'a str },
}

impl ToolUse {
    /// Empty for a tool that leaves the text out of the stream, as Codex's patches do.
    pub fn text_changes(&self) -> Vec<TextChange<'_>> {
        let Some(path) = field(&self.input, &PATH) else { return Vec::new() };
        let whole = field(&self.input, &WHOLE_TEXT).map(|text| TextChange::Write { path, text });
        let parts = items(&self.input["edits"]).iter().chain([&self.input]).filter_map(|edit| {
            let old = field(edit, &OLD_TEXT).unwrap_or_default();
            Some(TextChange::Replace { path, old, new: field(edit, &NEW_TEXT)? })
        });
        whole.into_iter().chain(parts).collect()
    }

    /// The file that it was asked to write or change.
    pub fn file_to_edit(&self) -> Option<&str> {
        field(&self.input, &PATH)
            .filter(|_| self.kind == ToolKind::Other && !self.text_changes().is_empty())
    }

    pub fn file_to_read(&self) -> Option<&str> {
        field(&self.input, &PATH).filter(|_| READERS.contains(&self.name.as_str()))
    }

    /// Whether it looks into files that it does not name.
    pub fn searches_files(&self) -> bool {
        SEARCHERS.contains(&self.name.as_str()) && !matches!(self.result, ToolResult::Denied(_))
    }

    /// Whether its work may go on after its result.
    pub fn runs_in_background(&self) -> bool {
        let (input, is_shell) = (&self.input, matches!(self.kind, ToolKind::Shell(_)));
        let is_detached = input["mode"] == "async" || input["detach"] == true;
        input["run_in_background"] == true
            || (is_shell && (input["is_background"] == true || is_detached))
    }

    /// Whether it is the host's own tool for loading skills, as opposed to a read of `SKILL.md`.
    pub fn is_skill_tool(&self) -> bool {
        ["Skill", "skill", "activate_skill"].contains(&self.name.as_str())
    }
}

fn field<'a>(input: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| input[name].as_str())
}
