//! The files that a host's own tools change. A trial observes these; a log only shows the request.

use gatedrift_archive::trace::EditKind;

use crate::json::{items, text};
use crate::{ToolKind, ToolUse};

/// By their names on Claude Code, Gemini CLI, OpenCode and Copilot.
const FILE_TOOLS: [&str; 12] = [
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "Write",
    "replace",
    "write_file",
    "edit",
    "multiedit",
    "write",
    "create",
    "str_replace",
    "str_replace_editor",
];
const PATCH_TOOLS: [&str; 3] = ["apply_patch", "file_change", "patch"];
const PATCH_HEADINGS: [(&str, EditKind); 4] = [
    ("*** Add File: ", EditKind::Created),
    ("*** Update File: ", EditKind::Changed),
    ("*** Move to: ", EditKind::Created),
    ("*** Delete File: ", EditKind::Deleted),
];

/// A path, as the agent gave it, and what was to become of it.
pub type FileEdit<'a> = (&'a str, EditKind);

impl ToolUse {
    /// What it asks to change, if it is a file tool or a patch.
    pub fn edited_files(&self) -> Vec<FileEdit<'_>> {
        let (name, input) = (self.name.as_str(), &self.input);
        match &self.kind {
            ToolKind::Shell(script) if script.contains("apply_patch <<") => patched(script),
            ToolKind::Other if PATCH_TOOLS.contains(&name) => {
                let texts = [input, &input["patchText"], &input["input"], &input["patch"]];
                // Codex's stream has only a list of the files.
                let listed = items(input)
                    .iter()
                    .filter_map(|it| Some((it["path"].as_str()?, EditKind::Changed)));
                texts.into_iter().map(text).flat_map(patched).chain(listed).collect()
            }
            ToolKind::Other if FILE_TOOLS.contains(&name) && input["command"] != "view" => {
                let keys = ["file_path", "filePath", "notebook_path", "path"];
                let path = keys.iter().find_map(|key| input[key].as_str());
                Vec::from_iter(path.map(|path| (path, EditKind::Changed)))
            }
            _ => Vec::new(),
        }
    }
}

fn patched(patch: &str) -> Vec<FileEdit<'_>> {
    let edits = patch.lines().filter_map(|line| {
        let mut headings = PATCH_HEADINGS.iter();
        headings.find_map(|(start, kind)| Some((line.strip_prefix(start)?.trim(), *kind)))
    });
    edits.collect()
}
