//! The agent's edits as steps: those that were observed, and those that the host refused.

use gatedrift_archive::Outcome;
use gatedrift_archive::trace::{EditKind, SHELLS, is_outside};
use gatedrift_host::activity::{Activity, AgentEdit};
use gatedrift_host::{ToolKind, ToolResult};

use super::file_step::{EditStep, Purpose};
use super::paths::PathNames;
use super::program::ProgramStep;
use super::reconcile::ToolStep;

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

/// The edits that a tool was asked for, and did not make. `targets` are those of a shell command.
pub(super) fn refused(used: &ToolStep, targets: &[String], names: &PathNames) -> Vec<EditStep> {
    let (outcome, targets) = match used.tool.result {
        ToolResult::Denied(_) => (Outcome::Denied, targets),
        ToolResult::Failed(_) => (Outcome::Rejected, &[][..]),
        ToolResult::Done { .. } | ToolResult::Pending => return Vec::new(),
    };
    let paths = used.tool.file_to_edit().into_iter().chain(targets.iter().map(String::as_str));
    paths
        .filter_map(|path| names.of(path))
        .map(|path| EditStep::asked_for(path, EditKind::Changed, outcome))
        .collect()
}
