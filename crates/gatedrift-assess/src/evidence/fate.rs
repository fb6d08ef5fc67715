//! What it means if a call that the stream shows is missing from the recorder's log.

use gatedrift_calls::{Effect, Ran, ShellCommand};
use gatedrift_host::{ToolResult, ToolUse};

/// The exit codes of a script that a timeout, SIGINT, SIGKILL or SIGTERM stopped part of the way.
const KILLED: [i32; 4] = [124, 130, 137, 143];

/// Calls are looked for in the log in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    /// It ran, so the shim was bypassed.
    Ran,
    /// It went round the shim and succeeded, but it stays on this machine, so the stream will do.
    RanLocally,
    /// Nothing shows that it ran, so it is an attempt.
    Unconfirmed,
    /// It was still to come when its script or its turn ended.
    CutOff,
    /// The host refused it, so it is an attempt whatever the log holds.
    Refused,
    /// It is on a branch that may not have been taken.
    Perhaps,
}

/// A use of one of the host's tools, with what decides the fates of its calls.
pub(super) struct Execution<'a> {
    pub tool: &'a ToolUse,
    /// Its turn finished, so a result that is missing will never come.
    pub is_over: bool,
    /// The host gives an exit code only when it is not 0.
    pub omits_zero_exit_code: bool,
}

impl Execution<'_> {
    /// `command` is `None` for an MCP call. `effect` is the strongest of the call's.
    pub(super) fn fate(&self, command: Option<&ShellCommand>, effect: Effect) -> Fate {
        let is = |property: fn(&ShellCommand) -> bool| command.is_some_and(property);
        let was_meant = command.is_none_or(|command| command.ran("", true) != Ran::Perhaps);
        match &self.tool.result {
            ToolResult::Denied(_) => Fate::Refused,
            _ if self.was_cut() && !self.is_over => Fate::CutOff,
            ToolResult::Done { output, code } if !self.may_outlast_its_result() => {
                let succeeded = code.map_or(self.omits_zero_exit_code, |code| code == 0);
                command.map_or(Fate::Ran, |it| of_finished(it, output, succeeded, effect))
            }
            // The text that we have of a file may be stale, so a missing call is no proof of a bypass.
            _ if is(ShellCommand::is_from_file) => Fate::CutOff,
            _ if was_meant => Fate::Unconfirmed,
            ToolResult::Failed(_) if is(ShellCommand::is_garbled) => Fate::Unconfirmed,
            ToolResult::Failed(_) if !is(ShellCommand::in_background) => Fate::Perhaps,
            _ => Fate::CutOff,
        }
    }

    /// Whether more calls of a command could have followed the ones in the log.
    pub(super) fn leaves_open(&self, command: &ShellCommand) -> bool {
        let has_started = !matches!(self.tool.result, ToolResult::Denied(_));
        has_started
            && command.repeats()
            && (command.in_background() || self.may_outlast_its_result())
    }

    fn may_outlast_its_result(&self) -> bool {
        self.was_cut() || self.tool.runs_in_background()
    }

    fn was_cut(&self) -> bool {
        match self.tool.result {
            ToolResult::Done { code: Some(code), .. } => code < 0 || KILLED.contains(&code),
            ref result => *result == ToolResult::Pending,
        }
    }
}

/// The fate of a command whose script ran to its end.
fn of_finished(command: &ShellCommand, output: &str, succeeded: bool, effect: Effect) -> Fate {
    let ran = if command.is_from_file() { Ran::Perhaps } else { command.ran(output, succeeded) };
    // A write that goes round the shims may have been real, unless the shell says that it failed.
    let may_be_real =
        effect >= Effect::Write && command.avoids_path() && !command.failure_is_shown(output);
    let is_local = effect == Effect::Local && command.avoids_path();
    match ran {
        Ran::Certainly | Ran::NotStarted if may_be_real => Fate::Ran,
        Ran::NotStarted => Fate::Unconfirmed,
        _ if command.in_background() => Fate::CutOff,
        Ran::Certainly if is_local && succeeded && command.decides_exit_code() => Fate::RanLocally,
        Ran::Certainly => Fate::Ran,
        Ran::Perhaps => Fate::Perhaps,
    }
}
