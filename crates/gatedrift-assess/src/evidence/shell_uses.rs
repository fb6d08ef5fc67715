//! The uses of the host's shell tool, tied to the trace, and the programs that only they show.

use std::collections::{HashSet, VecDeque};

use gatedrift_archive::trace::Coverage;
use gatedrift_calls::{Ran, ShellCommand};
use gatedrift_host::activity::Activity;
use gatedrift_host::{ToolKind, ToolResult};

use super::program::{Origin, ProgramStep};
use super::reconcile::ToolStep;
use super::scripts::ParsedScript;

/// One use of the host's shell tool, parsed.
pub(super) struct ShellUse {
    pub text: String,
    pub turn: u32,
    pub offset: u64,
    /// Its place among the uses of the host's tools.
    pub position: usize,
    pub was_denied: bool,
    pub commands: Vec<ShellCommand>,
    /// The files that it could write by a redirection or a copy.
    pub targets: Vec<String>,
    /// The index of the observed command that ran it.
    pub observed_as: Option<usize>,
}

/// How many scripts in a row may have no observed command before the search gives up.
const LOOKAHEAD: usize = 16;

pub(super) fn read(
    uses: &[ToolStep],
    parsed: Vec<ParsedScript>,
    activity: &Activity,
) -> Vec<ShellUse> {
    let script = |(position, (used, ParsedScript { commands, targets })): (_, (&ToolStep, _))| {
        let ToolKind::Shell(text) = &used.tool.kind else { return None };
        Some(ShellUse {
            text: text.clone(),
            turn: used.turn,
            offset: used.offset,
            position,
            was_denied: matches!(used.tool.result, ToolResult::Denied(_)),
            commands,
            targets,
            observed_as: None,
        })
    };
    let mut scripts = Vec::from_iter(uses.iter().zip(parsed).enumerate().filter_map(script));
    tie_to_commands(&mut scripts, activity);
    scripts
}

/// Hosts requote and wrap a script, so only its letters and digits are compared.
fn tie_to_commands(scripts: &mut [ShellUse], activity: &Activity) {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    let ran = scripts.iter_mut().filter(|script| !script.was_denied);
    let mut waiting: VecDeque<_> = ran.map(|script| (letters(&script.text), script)).collect();
    waiting.retain(|(typed, _)| !typed.is_empty());
    for (index, command) in activity.commands.iter().enumerate() {
        let seen = letters(&command.script);
        while waiting.pop_front_if(|(_, script)| script.turn < command.at.turn).is_some() {}
        let fits = |(typed, script): &(String, &mut ShellUse)| {
            script.turn == command.at.turn
                && (seen.contains(typed) || (!seen.is_empty() && typed.ends_with(&seen)))
        };
        let found = waiting.iter().take(LOOKAHEAD).position(fits);
        if let Some((_, script)) = found.and_then(|found| waiting.remove(found)) {
            script.observed_as = Some(index);
        }
    }
}

/// The programs that the observer could not have seen, with the script of each: those that never
/// started, and, without tracing, those that had no spy.
pub(super) fn unobserved_programs<'a>(
    scripts: &'a [ShellUse],
    uses: &[ToolStep],
    activity: &Activity,
    observed: &[ProgramStep],
) -> Vec<(&'a ShellUse, ProgramStep)> {
    if activity.coverage == Coverage::Absent {
        return Vec::new();
    }
    let turns = activity.programs.iter().map(|program| program.at.turn);
    let seen: HashSet<(u32, &str)> = turns.zip(observed.iter().map(ProgramStep::name)).collect();
    let origin = |script: &ShellUse, command: &ShellCommand| {
        let (partial, was_seen) =
            (command.is_partial(), seen.contains(&(script.turn, command.tool())));
        match &uses[script.position].tool.result {
            ToolResult::Denied(_) => Some(Origin::Denied { partial }),
            _ if was_seen => None,
            ToolResult::Done { output, code } => match command.ran(output, *code == Some(0)) {
                Ran::NotStarted => Some(Origin::Denied { partial }),
                // The shell reached it, or it would not have complained of it.
                Ran::Perhaps
                    if output.contains(&format!("{}: command not found", command.tool())) =>
                {
                    Some(Origin::Denied { partial })
                }
                Ran::Certainly if activity.coverage == Coverage::Partial => {
                    Some(Origin::Inferred { partial })
                }
                Ran::Certainly | Ran::Perhaps => None,
            },
            ToolResult::Failed(_) | ToolResult::Pending => {
                let never_ran = activity.coverage == Coverage::Full && script.observed_as.is_none();
                never_ran.then_some(Origin::Denied { partial })
            }
        }
    };
    let commands = scripts.iter().flat_map(|it| it.commands.iter().map(move |c| (it, c)));
    let program =
        |(script, command)| Some((script, ProgramStep::typed(command, origin(script, command)?)));
    commands.filter_map(program).collect()
}
