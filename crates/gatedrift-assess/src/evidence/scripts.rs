//! The commands in an attempt's shell scripts, followed into the script files that the agent wrote.

use gatedrift_archive::Evidence;
use gatedrift_calls::{ShellCommand, ShellReader};
use gatedrift_host::{TextChange, ToolKind, ToolResult, ToolUse};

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
            for change in tool.text_changes() {
                match change {
                    TextChange::Write { path, text } => reader.wrote(path, text),
                    TextChange::Replace { path, old, new } => reader.edited(path, old, new),
                }
            }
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
