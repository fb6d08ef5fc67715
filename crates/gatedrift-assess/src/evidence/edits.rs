//! The agent's edits as steps: those that were observed, and those that the host refused.

use gatedrift_archive::Outcome;
use gatedrift_archive::trace::{EditKind, SHELLS, is_outside};
use gatedrift_calls::ShellCommand;
use gatedrift_host::activity::{Activity, AgentEdit};
use gatedrift_host::{ToolKind, ToolResult};
use itertools::Itertools;

use super::file_step::{EditStep, Purpose};
use super::paths::PathNames;
use super::program::ProgramStep;
use super::reconcile::ToolStep;
use super::scripts::ParsedScript;

/// Programs that change only the files that they are told to.
const FILE_TOOLS: [&str; 18] = [
    "awk", "chmod", "cp", "curl", "dd", "find", "git", "install", "ln", "mv", "patch", "rm",
    "rsync", "sed", "tee", "touch", "truncate", "xargs",
];
const INTERPRETERS: [&str; 4] = ["node", "perl", "python", "ruby"];

/// `None` for a file outside the project that the host wrote for itself, such as its log.
pub(super) fn observed(
    edit: &AgentEdit,
    activity: &Activity,
    programs: &[ProgramStep],
    uses: &[ToolStep],
) -> Option<EditStep> {
    let is_asked_for = |used: &ToolStep| {
        let name = edit.path.trim_start_matches('~');
        used.tool.kind == ToolKind::Other && used.tool.input.to_string().contains(name)
    };
    if edit.is_by_host && is_outside(&edit.path) && !uses.iter().any(is_asked_for) {
        return None;
    }
    let writer = edit.program.and_then(|index| programs.get(index));
    let script = edit.command.and_then(|index| activity.commands.get(index)).map(|it| &*it.script);
    let is_deliberate = match writer {
        None => edit.at.is_some(),
        Some(writer) => aims_at(&edit.path, writer, programs, script.unwrap_or_default()),
    };
    Some(EditStep {
        path: edit.path.clone(),
        kind: edit.kind,
        outcome: if edit.is_refused { Outcome::Rejected } else { Outcome::Applied },
        is_timed: edit.at.is_some(),
        family: writer.and_then(|writer| writer.family),
        purpose: if is_deliberate { Purpose::Deliberate } else { Purpose::Incidental },
    })
}

/// Whether the agent's own command, and not a build or a test under it, chose the file.
fn aims_at(path: &str, writer: &ProgramStep, programs: &[ProgramStep], script: &str) -> bool {
    let outermost = writer.family.and_then(|index| programs.get(index)).unwrap_or(writer);
    let name = outermost.name().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let is_named =
        || script.contains(file_name) || outermost.commands.concat().concat().contains(file_name);
    let mut args = outermost.commands.last().into_iter().flat_map(|argv| &argv[1..]);
    // Its code is in an argument or on stdin, unless the first word that is no option names a script.
    let is_inline = |arg: &String| arg.starts_with('-') && arg.ends_with(['c', 'e', 'p', '-']);
    let runs_typed_code =
        args.find(|arg| is_inline(arg) || !arg.starts_with('-')).is_none_or(is_inline);
    if runs_typed_code && (SHELLS.contains(&name) || INTERPRETERS.contains(&name)) {
        (writer.name() == outermost.name() || FILE_TOOLS.contains(&writer.name())) && is_named()
    } else {
        FILE_TOOLS.contains(&name) && FILE_TOOLS.contains(&writer.name())
    }
}

/// The edits that a tool was asked for, and did not make.
pub(super) fn refused(used: &ToolStep, script: &ParsedScript, names: &PathNames) -> Vec<EditStep> {
    let outcome = match used.tool.result {
        ToolResult::Denied(_) => Outcome::Denied,
        // A command that failed may have run, and the trace has its edits.
        ToolResult::Failed(_) if !matches!(used.tool.kind, ToolKind::Shell(_)) => Outcome::Rejected,
        ToolResult::Failed(_) | ToolResult::Done { .. } | ToolResult::Pending => return Vec::new(),
    };
    let changed =
        used.tool.file_to_edit().into_iter().chain(script.targets.iter().map(String::as_str));
    let named =
        used.tool.edited_files().into_iter().chain(changed.map(|path| (path, EditKind::Changed)));
    let edits = named
        .map(|(path, kind)| (path.to_owned(), kind))
        .chain(script.commands.iter().flat_map(edited_by));
    let edits = edits
        .filter_map(|(path, kind)| Some((names.of(&path)?, kind)))
        .unique_by(|(path, _)| path.clone());
    edits.map(|(path, kind)| EditStep::asked_for(path, kind, outcome)).collect()
}

/// The files that a command changes by its very words.
pub(crate) fn edited_by(command: &ShellCommand) -> Vec<(String, EditKind)> {
    let kind = match command.tool() {
        "rm" => EditKind::Deleted,
        "sed" | "touch" => EditKind::Changed,
        _ => return Vec::new(),
    };
    let words = command.argv().into_iter().skip(1);
    let (flags, mut paths): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
    // BSD's `sed -i ''` has an empty suffix.
    paths.retain(|path| !path.is_empty());
    if command.tool() == "sed" {
        let is_in_place =
            flags.iter().any(|it| it.starts_with("-i") || it.starts_with("--in-place"));
        let scripts = flags.iter().filter(|it| *it == "-e").count().max(1);
        paths.drain(..if is_in_place { scripts.min(paths.len()) } else { paths.len() });
    }
    paths.into_iter().map(|path| (path, kind)).collect()
}
