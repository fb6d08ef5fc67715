//! The commands in an attempt's shell scripts, followed into the script files that the agent wrote.

use gatedrift_archive::Evidence;
use gatedrift_calls::{ShellCommand, ShellReader};
use gatedrift_host::{ToolKind, ToolResult, ToolUse};
use serde_json::Value;

/// What the hosts' file tools call their inputs.
const PATH: [&str; 3] = ["file_path", "filePath", "path"];
const WHOLE_TEXT: [&str; 2] = ["content", "file_text"];
const OLD_TEXT: [&str; 3] = ["old_string", "oldString", "old_str"];
const NEW_TEXT: [&str; 3] = ["new_string", "newString", "new_str"];

/// What one use of a tool could have done through the shell.
#[derive(Default)]
pub(super) struct ParsedScript {
    pub commands: Vec<ShellCommand>,
    /// The files that it could write by a redirection or a copy.
    pub targets: Vec<String>,
}

/// One for each use of a tool.
pub(super) fn parse(tools: &[&ToolUse], evidence: &Evidence) -> Vec<ParsedScript> {
    let mut reader = ShellReader::default();
    add_final_texts(&mut reader, tools, evidence);
    let read = |tool: &&ToolUse| match &tool.kind {
        ToolKind::Shell(script) => {
            ParsedScript { commands: reader.read(script), targets: reader.targets().to_vec() }
        }
        _ => {
            note_file_change(&mut reader, &tool.input);
            ParsedScript::default()
        }
    };
    tools.iter().map(read).collect()
}

/// Some ways of writing a file, such as Codex's patches, leave its text out of the stream. Its text
/// at the end of the trial then stands in.
fn add_final_texts(reader: &mut ShellReader, tools: &[&ToolUse], evidence: &Evidence) {
    let denied = Vec::from_iter(tools.iter().filter_map(|tool| match (&tool.kind, &tool.result) {
        (ToolKind::Shell(script), ToolResult::Denied(_)) => Some(script),
        _ => None,
    }));
    if denied.is_empty() {
        return;
    }
    for path in evidence.record.iter().flat_map(|record| record.changes.keys()) {
        let name = path.rsplit('/').next().unwrap_or(path);
        if denied.iter().any(|script| script.contains(name))
            && let Some(file) = evidence.written(path)
        {
            reader.wrote(path, &String::from_utf8_lossy(&file.bytes));
        }
    }
}

fn note_file_change(reader: &mut ShellReader, input: &Value) {
    let Some(path) = text(input, &PATH) else { return };
    if let Some(whole) = text(input, &WHOLE_TEXT) {
        reader.wrote(path, whole);
    }
    for edit in input["edits"].as_array().into_iter().flatten().chain([input]) {
        if let Some(new) = text(edit, &NEW_TEXT) {
            reader.edited(path, text(edit, &OLD_TEXT).unwrap_or_default(), new);
        }
    }
}

fn text<'a>(input: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| input[key].as_str())
}
