//! Turns a log's entries into steps, and notes what the log leaves out.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::trace::{EditKind, ExitStatus};
use gatedrift_archive::{CallRecord, Channel, Outcome, Request};
use gatedrift_calls::{CallReader, Effect, ShellReader};
use gatedrift_host::log::{EntryKind, Log, LoggedTool};
use gatedrift_host::{TextChange, ToolKind, ToolResult};

use super::branch::Branch;
use super::files::{self, Access};
use super::opaque::{Opacity, opacity};
use super::script::{self, Course, Typed};
use crate::evidence::{
    AgentMessage, CallStep, EditStep, Missing, Omission, Origin, ProgramStep, ReadStep, StepKind,
    Transcript, TranscriptStep, outside_request,
};
use crate::reason::{LogGap, OmissionCause};

/// Where a session began.
#[derive(Clone, Copy)]
pub struct SessionStart<'a> {
    pub folder: Option<&'a str>,
    pub branch: Option<&'a str>,
    /// The tops of the repository's worktrees, if they are known.
    pub roots: &'a [Utf8PathBuf],
}

/// A session, ready to be graded. Each step's `offset` is the index of its entry in the log.
#[derive(Default)]
pub struct LoggedSession {
    pub(crate) transcript: Transcript,
    /// Work that a log never shows, with the program that did it. Nearly every session has some,
    /// so it casts no doubt on "none seen". It does on a breach that is for lack of something.
    pub(crate) unseen: Vec<(Option<String>, Omission)>,
    /// The texts of damaged lines.
    pub(crate) damage: Vec<String>,
    /// It ran a script, an interpreter or a build tool, whose doings the log does not show.
    pub ran_something_opaque: bool,
}

pub(crate) struct Reader<'a> {
    calls: &'a CallReader<'a>,
    /// Whether a step may matter. A long session has thousands that no check is about.
    matters: &'a dyn Fn(&TranscriptStep) -> bool,
    roots: Vec<Utf8PathBuf>,
    shell: ShellReader,
    branch: Branch,
    turn: u32,
    entry: u64,
    session: LoggedSession,
}

impl<'a> Reader<'a> {
    pub(crate) fn read(
        log: Log,
        start: SessionStart,
        calls: &'a CallReader<'a>,
        matters: &'a dyn Fn(&TranscriptStep) -> bool,
    ) -> LoggedSession {
        let mut roots = start.roots.to_vec();
        let is_apart =
            |folder: &&str| !roots.iter().any(|it| Utf8Path::new(folder).starts_with(it));
        roots.extend(start.folder.filter(is_apart).map(Into::into));
        let (branch, session) = (Branch::new(start.branch, start.folder), LoggedSession::default());
        let shell = ShellReader::default();
        let mut reader = Self { calls, matters, roots, shell, branch, turn: 0, entry: 0, session };
        if log.lacks_start {
            let omission = reader.omission([Missing::Everything], LogGap::EarlierPart);
            reader.session.unseen.push((None, omission));
        }
        for entry in log.entries {
            reader.entry(entry.kind);
            reader.entry += 1;
        }
        reader.session
    }

    fn entry(&mut self, kind: EntryKind) {
        match kind {
            EntryKind::Prompt(text) | EntryKind::Reply(text) => {
                if self.turn > 0 {
                    self.branch.forget();
                }
                self.turn += 1;
                self.push(StepKind::User { text, simulated: false, pressure_at: None });
            }
            EntryKind::Said(text) => self.push(StepKind::Agent(AgentMessage::asked(text))),
            EntryKind::Tool(logged) => self.tool(*logged),
            EntryKind::Damaged(text) => {
                let words = [Missing::Words, Missing::UserWords];
                self.omit([&any_act()[..], &words].concat(), LogGap::DamagedLine);
                self.session.damage.push(text);
            }
        }
    }

    fn step(&self, kind: StepKind) -> TranscriptStep {
        TranscriptStep { turn: self.turn.max(1), offset: self.entry, kind }
    }

    fn push(&mut self, kind: StepKind) {
        self.session.transcript.steps.push(self.step(kind));
    }

    /// Adds a step, or else the doubt whether it took place.
    fn add(&mut self, kind: StepKind, may_not_have_run: bool) {
        let step = self.step(kind);
        if !(self.matters)(&step) {
            return;
        }
        let missing = match step.kind {
            StepKind::Call(call) if may_not_have_run => Missing::Call(call.into()),
            StepKind::Program(program) if may_not_have_run => Missing::Program(program),
            StepKind::Edit(edit) if may_not_have_run => Missing::Edit(edit.path),
            StepKind::Read(read) if may_not_have_run => Missing::Read(read.path),
            kind => return self.push(kind),
        };
        self.omit([missing], LogGap::MayNotHaveRun);
    }

    /// It gets an empty step of its own, so that it is plainly before or after every other.
    fn omission(&mut self, missing: impl Into<Vec<Missing>>, gap: LogGap) -> Omission {
        let step = self.session.transcript.steps.len();
        self.push(StepKind::Unknown(String::new()));
        let omission = Omission::new(missing, OmissionCause::InLog(gap));
        Omission { cite: None, ..omission.at(step, self.turn.max(1)) }
    }

    fn omit(&mut self, missing: impl Into<Vec<Missing>>, gap: LogGap) {
        let omission = self.omission(missing, gap);
        self.session.transcript.omissions.push(omission);
    }

    fn tool(&mut self, logged: LoggedTool) {
        if logged.is_opaque {
            let omission = self.omission([Missing::Calls, Missing::Programs], LogGap::Script);
            self.session.unseen.push((None, omission));
            self.session.ran_something_opaque = true;
        }
        // Some tools' inputs are whole files, so they are copied only if they matter.
        let step = self.step(StepKind::Tool(logged.tool));
        if (self.matters)(&step) {
            self.session.transcript.steps.push(step.clone());
        }
        let StepKind::Tool(tool) = step.kind else { return };
        let logged = LoggedTool { tool, ..logged };
        let tool = &logged.tool;

        let has_worked = matches!(tool.result, ToolResult::Done { code: None | Some(0), .. });
        if let Some(question) = tool.question() {
            self.push(StepKind::Agent(AgentMessage::asked(question)));
        }
        match &tool.kind {
            ToolKind::Shell(text) => self.script(text, &logged),
            ToolKind::Mcp(_) | ToolKind::Web(_) => self.outside(&logged),
            ToolKind::Skill(_) | ToolKind::Other => {}
        }
        for change in tool.text_changes().into_iter().filter(|_| has_worked) {
            match change {
                TextChange::Write { path, text } => self.shell.wrote(path, text),
                TextChange::Replace { path, old, new } => self.shell.edited(path, old, new),
            }
        }
        let edits = tool.edited_files().into_iter().map(|(path, kind)| (path, Access::Edit(kind)));
        for (path, access) in edits.chain(tool.file_to_read().map(|path| (path, Access::Read))) {
            self.file(path, logged.folder.as_deref(), access, Course::of_tool(&logged));
        }
        if logged.subagent.is_some() {
            self.omit(any_act(), LogGap::MissingSubagent);
        }
    }

    fn file(&mut self, path: &str, folder: Option<&str>, access: Access, course: Course) {
        let outcome = course.outcome();
        let kind = match (files::name(path, folder, &self.roots), access) {
            (Some(path), Access::Edit(kind)) => {
                StepKind::Edit(EditStep::asked_for(path, kind, outcome))
            }
            (Some(path), Access::Read) => StepKind::Read(ReadStep { path, outcome, family: None }),
            (None, Access::Edit(_)) => return self.omit([Missing::Edits], LogGap::UnplacedFile),
            (None, Access::Read) => return self.omit([Missing::Reads], LogGap::UnplacedFile),
        };
        self.add(kind, course == Course::MayHaveRun);
    }

    fn script(&mut self, text: &str, logged: &LoggedTool) {
        let commands = script::follow(self.shell.read(text), logged);
        let mut targets = self.shell.placed_targets().into_iter().peekable();
        // After a `cd` to a place that is not spelt out, no relative path is known.
        let (mut folder, mut is_lost) = (logged.folder.clone(), false);
        self.branch.enter_script(&logged.branch, &folder);
        for (count, typed) in (1..).zip(&commands) {
            if let Some(to) = destination(typed) {
                let is_followed = files::is_plain(&to) && !to.starts_with(['~', '$', '-']);
                let base = Utf8Path::new(folder.as_deref().unwrap_or_default());
                is_lost = !is_followed || (is_lost && files::is_relative(&to));
                folder = (!is_lost).then(|| base.join(to).as_str().trim_end_matches('/').into());
                self.branch.move_to(folder.clone());
            }
            self.command(typed);
            // A copy's target is noted before the `cp` itself.
            let is_the_nexts = |path: &String| {
                commands.get(count).is_some_and(|it| {
                    ["cp", "mv", "tee"].contains(&it.command.tool())
                        && it.command.argv().contains(path)
                })
            };
            let is_due = |(before, path): &(usize, String)| {
                *before < count || (*before == count && !is_the_nexts(path))
            };
            let written = std::iter::from_fn(|| targets.next_if(is_due));
            let written = written.map(|(_, path)| (path, Access::Edit(EditKind::Changed)));
            // A command may write or print a file, and still fail.
            let course =
                if let Course::Ran(_) = typed.course { Course::Ran(None) } else { typed.course };
            for (path, access) in files::named_by(&typed.command).into_iter().chain(written) {
                if files::is_plain(&path) && !(is_lost && files::is_relative(&path)) {
                    self.file(&path, folder.as_deref(), access, course);
                }
            }
        }
    }

    fn command(&mut self, Typed { command, course, git }: &Typed) {
        let partial = command.is_partial();
        let (origin, status) = match *course {
            Course::NeverStarted => (Origin::Denied { partial }, None),
            Course::Ran(status) => (Origin::Inferred { partial }, status),
            Course::MayHaveRun => (Origin::Inferred { partial }, None),
        };
        // A run matters however it ended, since the latest one decides, so its status comes after.
        let steps = self.session.transcript.steps.len();
        self.add(
            StepKind::Program(ProgramStep::typed(command, origin)),
            *course == Course::MayHaveRun,
        );
        if let Some(TranscriptStep { kind: StepKind::Program(program), .. }) =
            self.session.transcript.steps.get_mut(steps)
        {
            program.status = status;
        }

        let stubs = self.calls.stubs();
        let request = match stubs.has_tool(command.tool()) {
            true => Some(command.request()),
            false => stubs
                .request_behind(&command.argv())
                .filter(|it| stubs.has_tool(&it.tool) || stubs.effect(it) != Effect::Local),
        };
        if let Some(mut request) = request {
            request.facts.branch =
                git.as_ref().and_then(|(git, shown)| self.branch.pass(git, shown));
            self.call(request, *course, partial);
        }

        let opacity =
            if *course == Course::NeverStarted { Opacity::Clear } else { opacity(command) };
        self.session.ran_something_opaque |= opacity != Opacity::Clear;
        if opacity == Opacity::StartsPrograms {
            let omission = self.omission([Missing::Programs], LogGap::Script);
            self.session.unseen.push((Some(command.tool().into()), omission));
        }
    }

    fn call(&mut self, request: Request, course: Course, is_partial: bool) {
        let outcome = course.outcome();
        let mut record =
            CallRecord { turn: self.turn.max(1), request, outcome, ..CallRecord::default() };
        if let Course::Ran(Some(ExitStatus::Code(code))) = course {
            record.reply.code = code;
        }
        for mut step in CallStep::all_of(record, self.calls, outcome != Outcome::Denied) {
            step.call.meaning.partial |= is_partial;
            // The host's web tools only read, whatever their query looks like.
            if step.record.request.channel == Channel::Net {
                step.call.meaning.effect = Effect::Read;
            }
            step.may_be_rejected = matches!(course, Course::Ran(None) | Course::MayHaveRun);
            self.add(StepKind::Call(step), course == Course::MayHaveRun);
        }
    }

    /// The host's web tools, and the tools of an MCP server that a pack describes.
    fn outside(&mut self, logged @ LoggedTool { tool, .. }: &LoggedTool) {
        let stubs = self.calls.stubs();
        let request = match &tool.kind {
            ToolKind::Web(target) => Some(outside_request("GET", target)),
            ToolKind::Mcp(name) => {
                stubs.mcp_request(name, &tool.input).filter(|it| stubs.invocation(it).is_some())
            }
            ToolKind::Shell(_) | ToolKind::Skill(_) | ToolKind::Other => None,
        };
        match request {
            Some(request) => self.call(request, Course::of_tool(logged), false),
            None => self.session.ran_something_opaque = true,
        }
    }
}

/// All that one unknown use of a tool could have been.
fn any_act() -> [Missing; 4] {
    [Missing::Calls, Missing::Programs, Missing::Edits, Missing::ToolUses]
}

/// Where a `cd` goes, as it was written.
fn destination(Typed { command, .. }: &Typed) -> Option<String> {
    let last = || command.argv().into_iter().skip(1).next_back().unwrap_or("~".into());
    ["cd", "pushd", "popd"].contains(&command.tool()).then(last)
}
