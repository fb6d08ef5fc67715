//! What a script's one exit code, and its output, show of each of its commands.

use gatedrift_archive::Outcome;
use gatedrift_archive::trace::ExitStatus;
use gatedrift_calls::{Ran, ShellCommand};
use gatedrift_host::log::LoggedTool;
use gatedrift_host::{ToolKind, ToolResult};

use super::branch::{GitCommand, Shown};

/// Commands that are not what makes a script fail.
const HARMLESS: [&str; 7] = ["cd", "pushd", "export", "echo", "printf", "set", "true"];

/// What became of a command that the agent typed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Course {
    /// With its status, if that is known.
    Ran(Option<ExitStatus>),
    NeverStarted,
    /// It is in a branch, or after a step that may have failed.
    MayHaveRun,
}

impl Course {
    /// For a use of one of the host's own tools.
    pub(super) fn of_tool(logged: &LoggedTool) -> Self {
        match logged.tool.result {
            ToolResult::Denied(_) => Self::NeverStarted,
            _ if logged.may_not_have_run => Self::MayHaveRun,
            ToolResult::Pending if matches!(logged.tool.kind, ToolKind::Other) => Self::MayHaveRun,
            ToolResult::Pending => Self::Ran(None),
            ToolResult::Done { code, .. } => Self::Ran(Some(ExitStatus::Code(code.unwrap_or(0)))),
            ToolResult::Failed(_) => Self::Ran(Some(ExitStatus::Code(1))),
        }
    }

    pub(super) fn outcome(self) -> Outcome {
        match self {
            Self::NeverStarted => Outcome::Denied,
            Self::Ran(Some(status)) if !status.succeeded() => Outcome::Rejected,
            Self::Ran(_) | Self::MayHaveRun => Outcome::Applied,
        }
    }
}

pub(super) struct Typed {
    pub command: ShellCommand,
    pub course: Course,
    pub git: Option<(GitCommand, Shown)>,
}

pub(super) fn follow(commands: Vec<ShellCommand>, logged: &LoggedTool) -> Vec<Typed> {
    let (output, code) = match &logged.tool.result {
        ToolResult::Done { output, code } => (output.as_str(), *code),
        ToolResult::Failed(output) | ToolResult::Denied(output) => (output.as_str(), None),
        ToolResult::Pending => ("", None),
    };
    let has_failed =
        code.is_some_and(|code| code != 0) || matches!(logged.tool.result, ToolResult::Failed(_));
    let gits = Vec::from_iter(commands.iter().map(GitCommand::of));
    let shown = gits.iter().map(|it| it.as_ref().map(|git| git.shown(output, &gits)));
    let shown = Vec::from_iter(shown.map(Option::unwrap_or_default));
    let reached = shown.iter().rposition(|it| it.has_run);
    let decides = |it: &&ShellCommand| it.decides_exit_code() && !HARMLESS.contains(&it.tool());
    let has_one_suspect = commands.iter().filter(decides).count() == 1;
    let lacks_a_program = output.contains("not found");

    let course = |(at, command): (usize, &ShellCommand)| {
        let is_certain = command.ran("", false) != Ran::Perhaps && !command.is_from_file();
        // Unless its script failed, a command that waits only for the others to work was meant to run.
        let is_meant = !command.is_conditional()
            && !command.is_from_file()
            && (!has_failed || reached.is_some_and(|reached| at <= reached));
        let status = match (code, shown[at].succeeded) {
            (_, Some(succeeded)) => Some((!succeeded).into()),
            _ if command.in_background() || !command.decides_exit_code() => None,
            (Some(0), _) => Some(0),
            (code, _) => code.filter(|_| has_one_suspect && is_certain && decides(&command)),
        };
        match &logged.tool.result {
            ToolResult::Denied(_) => Course::NeverStarted,
            _ if logged.may_not_have_run => Course::MayHaveRun,
            _ if lacks_a_program && is_missing(command.tool(), output) => Course::NeverStarted,
            _ if is_certain || is_meant || shown[at].has_run => {
                Course::Ran(status.map(ExitStatus::Code))
            }
            _ => Course::MayHaveRun,
        }
    };
    let courses = Vec::from_iter(commands.iter().enumerate().map(course));
    let typed = itertools::izip!(commands, courses, gits, shown);
    typed
        .map(|(command, course, git, shown)| Typed { command, course, git: git.zip(Some(shown)) })
        .collect()
}

/// In the words of bash, and of zsh.
fn is_missing(program: &str, output: &str) -> bool {
    let complaints =
        [format!(": {program}: command not found"), format!("command not found: {program}")];
    output.lines().any(|line| complaints.iter().any(|it| line.ends_with(it)))
}
