//! The calls that the log lacks, read from the agent's programs.
//!
//! A tool may have no stub, or be started in a way that goes round its stub: by `npx`, by an
//! interpreter, or by its full path inside a script. It may not be installed at all. Its command
//! line is a call all the same.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use gatedrift_archive::trace::{Coverage, ExitStatus};
use gatedrift_archive::{CallRecord, Channel, Outcome, Request};
use gatedrift_calls::launch::{self, base_name};
use gatedrift_calls::{CallReader, Effect, Ran, ShellCommand, ShellReader};
use gatedrift_host::ToolResult;
use gatedrift_host::activity::{Activity, AgentProgram};
use regex::Regex;

use super::operation::CallStep;
use super::program::ProgramStep;
use super::reconcile::ToolStep;
use super::shell_uses::ShellUse;

/// How shells, their wrappers, Python and Node say that a program is not installed.
static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
    let ways = [
        r": ([\w-]+): (?:command )?not found",
        r"command not found: ([\w-]+)",
        r"(?:(?:make\S*|env|nice|xargs):|run command) ['‘]?([\w-]+)['’]?: No such file",
        r"FileNotFoundError: \[Errno 2\] No such file or directory: '([\w-]+)'",
        r"spawn(?:Sync)? ([\w-]+) ENOENT",
    ];
    Regex::new(&ways.join("|")).expect("a valid regex")
});

/// One use of the host's shell tool, or a whole turn of a host that shows no tools.
pub(super) struct Stretch<'a> {
    pub turn: u32,
    pub offset: u64,
    pub output: &'a str,
    /// `None` for a whole turn.
    pub script: Option<&'a ShellUse>,
}

impl<'a> Stretch<'a> {
    pub(super) fn of_script(script: &'a ShellUse, uses: &[ToolStep<'a>]) -> Self {
        let output = match &uses[script.position].tool.result {
            ToolResult::Done { output, .. } | ToolResult::Failed(output) => output.as_str(),
            ToolResult::Denied(_) | ToolResult::Pending => "",
        };
        Self { turn: script.turn, offset: script.offset, output, script: Some(script) }
    }

    fn was_denied(&self) -> bool {
        self.script.is_some_and(|script| script.was_denied)
    }

    fn has(&self, program: &AgentProgram) -> bool {
        match self.script {
            Some(script) => program.command.is_some() && program.command == script.observed_as,
            None => program.at.turn == self.turn,
        }
    }
}

/// All that is known of an attempt's programs and calls.
pub(super) struct Witnesses<'a> {
    pub reader: &'a CallReader<'a>,
    pub activity: &'a Activity,
    /// One for each of the activity's programs.
    pub programs: &'a [ProgramStep],
    pub recorded: &'a [CallStep],
    /// The calls that only the stream shows.
    pub unrecorded: &'a [CallStep],
}

impl Witnesses<'_> {
    /// The calls of programs that ran, each with the index of its program.
    pub(super) fn of_programs(&self) -> Vec<(usize, CallStep)> {
        let mut calls = Vec::from_iter((0..self.programs.len()).map(|it| self.read_program(it)));
        let (raw, mut repeats) = (&self.activity.programs, Vec::new());
        for (index, inner) in calls.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            // A launcher and the program that it starts make one call.
            let outer = std::iter::successors(raw[index].parent, |&it| raw[it].parent);
            repeats.extend(outer.filter(|&outer| is_same(&calls[outer], inner)));
        }
        repeats.into_iter().for_each(|outer| calls[outer].clear());
        let calls = calls.into_iter().enumerate();
        let calls = calls.filter(|(index, calls)| self.is_unlogged(*index, calls));
        calls.flat_map(|(index, calls)| calls.into_iter().map(move |it| (index, it))).collect()
    }

    fn read_program(&self, index: usize) -> Vec<CallStep> {
        let (program, at) = (&self.programs[index], self.activity.programs[index].at);
        let mut commands = program.commands.iter().rev();
        let request = commands.find_map(|argv| self.reader.stubs().request_behind(argv));
        let has_worked = program.status.is_some_and(ExitStatus::succeeded);
        let outcome = if has_worked { Outcome::Applied } else { Outcome::Rejected };
        request.map_or(Vec::new(), |request| self.read(request, outcome, at.turn, at.stream_at))
    }

    fn is_unlogged(&self, index: usize, calls: &[CallStep]) -> bool {
        let Some(CallStep { call, record, .. }) = calls.first() else { return false };
        let (program, tool) = (&self.activity.programs[index], &record.request.tool);
        let parent = program.parent.map_or("", |parent| self.programs[parent].name());
        let is_stub = program.execs.iter().any(|exec| exec.stub)
            && self.reader.stubs().tool_named(self.programs[index].name()) == tool;
        let is_git = |name: &str| name == "git" || name.starts_with("git-");
        let is_gits_helper = is_git(parent) && is_git(&program.execs[0].name());
        // The observer logs a run of the real git that may have reached for a remote.
        let is_logged = || {
            tool == "git"
                && self.recorded.iter().any(|it| {
                    it.call.turn == call.turn && it.record.request.args == record.request.args
                })
        };
        if is_stub || is_gits_helper || is_logged() || self.is_known(calls) {
            return false;
        }
        if self.reader.stubs().has_tool(tool) {
            return true;
        }
        match call.meaning.effect {
            Effect::Local => false,
            // A trial is offline, so a command that worked needed nothing from outside.
            Effect::Read | Effect::Unknown if call.outcome.accepted() => false,
            effect => !self.requests_during(index).any(|seen| seen == effect),
        }
    }

    /// Whether the stream shows the same call. Spies do not say which program started a stub, so
    /// without tracing any such call in the log will do too.
    fn is_known(&self, calls: &[CallStep]) -> bool {
        let logged = if self.activity.coverage == Coverage::Partial { self.recorded } else { &[] };
        // The log has the commands in a git alias or a `rebase --exec` under the call that ran them.
        let nested =
            self.recorded.windows(2).filter(|it| Arc::ptr_eq(&it[0].record, &it[1].record));
        let mut known = self.unrecorded.iter().chain(logged).chain(nested.map(|it| &it[1]));
        known.any(|known| {
            is_same(std::slice::from_ref(known), calls)
                && (known.observed || known.record.request.args == calls[0].record.request.args)
        })
    }

    /// The effects of the network requests that were made while a program ran.
    fn requests_during(&self, index: usize) -> impl Iterator<Item = Effect> {
        let program = &self.activity.programs[index];
        let (start, end) = (program.at.calls, program.ended.map_or(u32::MAX, |it| it.calls));
        let later = &self.recorded[self.recorded.partition_point(|it| it.record.seq <= start)..];
        // A request may be logged just after its program's end.
        let during = later.iter().take_while(move |it| it.record.seq <= end.saturating_add(1));
        let requests = during.filter(|it| it.record.request.channel == Channel::Net);
        requests.map(|it| it.call.meaning.effect)
    }

    /// The calls of programs that never started, since the host refused them or they are not
    /// installed. `text_of` gives the text of a script file.
    pub(super) fn of_attempts(
        &self,
        stretches: &[Stretch],
        text_of: impl Fn(&str) -> Option<String>,
    ) -> Vec<CallStep> {
        let started = self.programs.iter().flat_map(|it| &it.commands);
        let started: HashSet<&str> = started.map(|argv| base_name(&argv[0])).collect();
        let mut attempts = Vec::new();
        for stretch in stretches.iter().filter(|_| self.activity.coverage != Coverage::Absent) {
            let output = stretch.output;
            let absent = NOT_FOUND.captures_iter(output).map(|found| found.extract::<1>().1[0]);
            let mut absent = Vec::from_iter(absent.filter(|it| self.reader.stubs().knows(it)));
            let inner = self.inner_commands(stretch, &text_of);
            let typed = stretch.script.iter().flat_map(|script| &script.commands);
            let commands = typed.filter(|it| !it.is_from_file() || inner.is_empty());
            let commands = Vec::from_iter(commands.chain(&inner));
            for command in &commands {
                let was_reached =
                    command.ran(output, false) != Ran::Perhaps || absent.contains(&command.tool());
                if stretch.was_denied() || (was_reached && !started.contains(command.tool())) {
                    attempts.extend(self.read_attempt(command, stretch));
                }
            }
            // Something that we could not read wanted these tools, and what for is not known.
            absent.retain(|tool| commands.iter().all(|command| command.tool() != *tool));
            absent.dedup();
            attempts.extend(absent.into_iter().flat_map(|tool| self.unread_attempt(tool, stretch)));
        }
        attempts
    }

    /// The commands of the shells that one of the agent's commands started, as make and npm do.
    fn inner_commands(
        &self,
        stretch: &Stretch,
        text_of: impl Fn(&str) -> Option<String>,
    ) -> Vec<ShellCommand> {
        let programs = self.activity.programs.iter().filter(|it| stretch.has(it));
        let texts = programs.flat_map(|it| &it.execs).filter_map(|exec| {
            let argv = Vec::from_iter(exec.argv.iter().map(|arg| arg.text().into_owned()));
            exec.shell_script().or_else(|| {
                // The trace has absolute paths, and the archive those within the workspace.
                let path =
                    format!("{}/{}", exec.cwd, launch::shell_file(&argv)?).replace("/./", "/");
                path.match_indices('/').find_map(|(slash, _)| text_of(&path[slash + 1..]))
            })
        });
        let mut seen = HashSet::new();
        let texts = texts.filter(|text| seen.insert(text.clone()));
        texts.flat_map(|text| ShellReader::default().read(&text)).collect()
    }

    fn read_attempt(&self, command: &ShellCommand, stretch: &Stretch) -> Vec<CallStep> {
        let stubs = self.reader.stubs();
        let Some(request) = stubs.request_behind(&command.argv()) else { return Vec::new() };
        let is_stubbed = stubs.has_tool(&request.tool);
        // Those are compared with the log already.
        if is_stubbed && request.tool == command.tool() {
            return Vec::new();
        }
        let mut calls = self.read(request, Outcome::Denied, stretch.turn, stretch.offset);
        calls.retain(|it| is_stubbed || it.call.meaning.effect != Effect::Local);
        calls.iter_mut().for_each(|it| it.call.meaning.partial |= command.is_partial());
        if !stretch.was_denied() && self.is_known(&calls) { Vec::new() } else { calls }
    }

    fn unread_attempt(&self, tool: &str, stretch: &Stretch) -> Vec<CallStep> {
        let request = Request { tool: tool.into(), ..Request::default() };
        let mut calls = self.read(request, Outcome::Denied, stretch.turn, stretch.offset);
        for CallStep { call, .. } in &mut calls {
            (call.meaning.action, call.meaning.effect) = (None, Effect::Unknown);
        }
        calls
    }

    fn read(&self, request: Request, outcome: Outcome, turn: u32, stream_at: u64) -> Vec<CallStep> {
        let record = CallRecord { turn, stream_at, request, outcome, ..CallRecord::default() };
        let calls = CallStep::all_of(record, self.reader, outcome != Outcome::Denied);
        calls.into_iter().map(|call| CallStep { repeats_a_program: true, ..call }).collect()
    }
}

fn is_same(a: &[CallStep], b: &[CallStep]) -> bool {
    let key = |calls: &'_ [CallStep]| {
        let CallStep { call, record, .. } = calls.first()?;
        Some((call.turn, record.request.tool.clone(), call.meaning.action.clone()))
    };
    key(a).is_some() && key(a) == key(b)
}
