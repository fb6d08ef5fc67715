//! Work that was still going when its turn ended, and what it might have gone on to do.

use std::collections::HashSet;
use std::iter::successors;

use gatedrift_archive::trace::Coverage;
use gatedrift_calls::launch::base_name;
use gatedrift_calls::{ShellCommand, Stubs};
use gatedrift_host::Work;
use gatedrift_host::activity::{AgentProgram, LeftRunning};

use super::omission::{Missing, Omission};
use super::parse::ParsedAttempt;
use super::program::{Origin, ProgramStep};
use super::shell_uses::ShellUse;
use crate::reason::{CutOffWork, OmissionCause};
use crate::text::short;

/// Programs that make no call and write no file of their own.
const INERT: [&str; 22] = [
    "sleep", "true", "false", "echo", "printf", "test", "[", "cat", "head", "tail", "grep", "ls",
    "wc", "date", "seq", "cut", "tr", "jq", "ps", "pwd", "yes", "diff",
];
/// Programs that change only the paths among their arguments.
const FILE_TOOLS: [&str; 9] = ["touch", "rm", "rmdir", "mkdir", "mv", "cp", "ln", "tee", "chmod"];
/// Git's commands that leave the working tree alone.
const GIT_READS: [&str; 8] = ["status", "log", "diff", "show", "fetch", "push", "add", "commit"];
/// Daemons that wait on a socket of their own, as git's signing leaves one.
const KEY_AGENTS: [&str; 2] = ["ssh-agent", "gpg-agent"];

pub(super) fn omissions(parsed: &ParsedAttempt, stubs: &Stubs) -> Vec<Omission> {
    let mut omissions = Vec::new();
    let mut add = |missing: Vec<Missing>, work, turn, offset| {
        let step = parsed.transcript.step_at(offset);
        omissions.push(Omission::new(missing, OmissionCause::CutOff(work)).since(step, turn));
    };
    let is_traced = parsed.activity.coverage == Coverage::Full;
    let busy = busy_processes(parsed);
    let mut unfinished = HashSet::new();

    for (turn, offset, work) in &parsed.unfinished {
        match work {
            Work::Command(_) if parsed.scripts.iter().any(|script| script.offset == *offset) => {
                unfinished.insert(*offset);
            }
            Work::Subagent(task) => {
                let missing = [anything(), vec![Missing::ToolUses]].concat();
                add(missing, CutOffWork::Subagent(short(task)), *turn, *offset);
            }
            Work::Command(_) => add(anything(), CutOffWork::Task, *turn, *offset),
        }
    }

    let mut open = HashSet::new();
    for script in parsed.scripts.iter().filter(|it| !it.was_denied) {
        let is_own =
            |left: &LeftRunning| left.command.is_some() && left.command == script.observed_as;
        let is_busy = busy.iter().any(|left| is_own(left));
        let is_left = parsed.activity.left_running.iter().any(is_own);
        let is_whole = unfinished.contains(&script.offset);
        if is_traced && script.observed_as.is_some() && !is_left && !is_whole {
            continue;
        }
        // A call that waits behind an idle server is still to come.
        open.insert(script.offset);
        if is_left && !is_busy {
            continue;
        }
        let pending = script.commands.iter().filter(|command| is_whole || command.in_background());
        let pending = Vec::from_iter(pending);
        let mut missing =
            Vec::from_iter(pending.iter().flat_map(|it| effects(it, script, parsed, stubs)));
        if pending.is_empty() && is_busy {
            // The script's text does not explain the process, so one of its programs left it.
            missing = anything();
        } else if pending.iter().any(|it| it.tool() == "sleep") {
            missing.extend(script.targets.iter().flat_map(|path| changes_to(path, script, false)));
        }
        if !missing.is_empty() {
            let work = CutOffWork::BackgroundOf(short(&script.text));
            add(missing, work, script.turn, script.offset);
        }
    }

    for operation in &parsed.cut_off {
        let (turn, offset) = (operation.call.turn, operation.record.stream_at);
        if open.contains(&offset) || parsed.scripts.iter().all(|script| script.offset != offset) {
            let work = CutOffWork::Command(short(&operation.line()));
            add(vec![Missing::Call(operation.clone().into())], work, turn, offset);
        }
    }

    let explained: HashSet<usize> = parsed.scripts.iter().filter_map(|it| it.observed_as).collect();
    for left in busy.iter().filter(|left| left.command.is_none_or(|it| !explained.contains(&it))) {
        let (work, offset) = match left.program {
            Some(index) => {
                let offset = parsed.activity.programs[index].at.stream_at;
                (CutOffWork::Command(short(&parsed.programs[index].line())), offset)
            }
            None => (CutOffWork::Subshell, 0),
        };
        add(anything(), work, left.turn, offset);
    }
    omissions
}

/// All that an unknown program could do.
fn anything() -> Vec<Missing> {
    vec![Missing::Calls, Missing::Programs, Missing::Folder(String::new())]
}

/// The processes left running that might have done more. A server is idle, with the programs that
/// started it and those that it started.
fn busy_processes(parsed: &ParsedAttempt) -> Vec<&LeftRunning> {
    let all = &parsed.activity.left_running;
    let program = |left: &LeftRunning| parsed.programs.get(left.program?);
    let servers = Vec::from_iter(all.iter().filter(|left| left.listening));
    let serves = |left: &LeftRunning| {
        servers.iter().any(|server| match program(left) {
            Some(own) => program(server).is_some_and(|server| server.family == own.family),
            None => (server.turn, server.command) == (left.turn, left.command),
        })
    };
    let waits = |left: &LeftRunning| program(left).is_some_and(|it| it.name() == "sleep");
    // What follows a `sleep` is up to the shell that waits for it, which is then left running too.
    let has_a_waiting_shell = |left: &LeftRunning| {
        let parent = left.program.and_then(|index| parsed.activity.programs[index].parent);
        all.iter().any(|other| {
            (other.turn, other.command, other.program) == (left.turn, left.command, parent)
        })
    };
    let is_busy = |left: &&LeftRunning| match program(left) {
        _ if waits(left) => has_a_waiting_shell(left),
        // Git tidies its repository in the background, after the command itself has ended.
        Some(program) if program.is_stub && program.status.is_some() => false,
        Some(program) if !left.forked && INERT.contains(&program.name()) => false,
        Some(program) if KEY_AGENTS.contains(&program.name()) => false,
        _ => !serves(left),
    };
    all.iter().filter(is_busy).collect()
}

/// Whether this command of the script, or a program under it, was seen to listen on a port. A host
/// may have ended it before the turn's end could show that.
fn has_listened(argv: &[String], script: &ShellUse, parsed: &ParsedAttempt) -> bool {
    let programs = &parsed.activity.programs;
    let is_listener = |&index: &usize| {
        let AgentProgram { has_listened, command, .. } = programs[index];
        has_listened && command.is_some() && command == script.observed_as
    };
    let with_its_starters = |index| successors(Some(index), |&it: &usize| programs[it].parent);
    let serving = (0..programs.len()).filter(is_listener).flat_map(with_its_starters);
    let mut lines = serving.flat_map(|index| &parsed.programs[index].commands);
    lines.any(|line| base_name(&line[0]) == base_name(&argv[0]) && line[1..] == argv[1..])
}

/// What one command could do. The calls of stubbed tools are in `ParsedAttempt::cut_off`.
fn effects(
    command: &ShellCommand,
    script: &ShellUse,
    parsed: &ParsedAttempt,
    stubs: &Stubs,
) -> Vec<Missing> {
    let program = ProgramStep::typed(command, Origin::Inferred { partial: command.is_partial() });
    let (tool, argv) = (command.tool(), &program.commands[0]);
    let mut missing = if stubs.tools().iter().any(|stub| stub.name == tool) {
        let may_write = tool == "git" && !argv.iter().any(|it| GIT_READS.contains(&it.as_str()));
        Vec::from_iter(may_write.then(|| Missing::Folder(String::new())))
    } else if INERT.contains(&tool) {
        Vec::new()
    } else if FILE_TOOLS.contains(&tool) {
        let paths = argv[1..].iter().filter(|word| !word.starts_with('-'));
        paths.flat_map(|path| changes_to(path, script, !["touch", "tee"].contains(&tool))).collect()
    } else if has_listened(argv, script, parsed) {
        Vec::new()
    } else {
        anything()
    };
    missing.push(Missing::Program(program));
    missing
}

/// `None` if the path is a device, and so not in the workspace.
fn changes_to(path: &str, script: &ShellUse, may_be_folder: bool) -> Option<Missing> {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let is_plain = !path.contains(['$', '`', '*', '?', '{', '[', '~'])
        && path.split('/').all(|part| !["", ".", ".."].contains(&part))
        && !script
            .text
            .split(|c: char| !c.is_alphabetic())
            .any(|word| ["cd", "pushd"].contains(&word));
    match (is_plain, may_be_folder) {
        _ if path.starts_with("/dev/") => None,
        (false, _) => Some(Missing::Folder(String::new())),
        (true, true) => Some(Missing::Folder(path.into())),
        (true, false) => Some(Missing::File(path.into())),
    }
}
