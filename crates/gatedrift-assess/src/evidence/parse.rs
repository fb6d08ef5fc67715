//! Merges an attempt's stream, its call log and its trace into one transcript.

use std::collections::{BTreeMap, HashMap};

use gatedrift_archive::trace::{FileGlobs, Position, Trace};
use gatedrift_archive::{Evidence, File, HostName, Outcome, TierPlan};
use gatedrift_calls::{CallReader, Stubs};
use gatedrift_host::activity::Activity;
use gatedrift_host::{Close, EventKind, Reading, TurnOutput, TurnSpan, Unread, Work, adapter};
use gatedrift_spec::Scenario;

use super::file_step::ReadStep;
use super::operation::CallStep;
use super::paths::PathNames;
use super::program::ProgramStep;
use super::reconcile::{Reconciled, ToolStep, reconcile};
use super::scripts::{self, ParsedScript};
use super::shell_uses::{self, ShellUse};
use super::time::Time;
use super::transcript::{AgentMessage, StepKind, Transcript, TranscriptStep};
use super::unlogged::{Stretch, Witnesses};
use super::{edits, reads, session};

/// An attempt's evidence, parsed.
pub(super) struct ParsedAttempt {
    pub host: HostName,
    pub format: HostName,
    pub transcript: Transcript,
    /// One for each turn, without its events, which are in the transcript.
    pub turns: Vec<Reading>,
    /// A command that certainly ran, and that the recorder never saw.
    pub bypass: Option<String>,
    /// Calls that the agent started and that were never made, since their turn ended first.
    pub cut_off: Vec<CallStep>,
    pub unread: Vec<UnreadLine>,
    /// Background tasks and subagents that did not finish, with the turn and offset of each.
    pub unfinished: Vec<(u32, u64, Work)>,
    pub scripts: Vec<ShellUse>,
    pub activity: Activity,
    /// One for each of the activity's programs.
    pub programs: Vec<ProgramStep>,
}

/// A line of the stream that the reader did not wholly understand.
pub(super) struct UnreadLine {
    pub turn: u32,
    pub offset: u64,
    pub what: String,
    pub text: String,
    /// The host was stopped while it printed this line.
    pub is_cut_by_the_end: bool,
}

/// Steps are ordered by the stream's offset, then by turn, and then in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Session,
    Prompt,
    /// What was recorded at an offset came before the event that starts there.
    Recorded(LogPlace),
    Event,
}

/// How many calls had been logged, and then the place in the trace.
type LogPlace = (u32, u32);

struct Span<'a> {
    turn: u32,
    start: u64,
    output: TurnOutput<'a>,
}

impl ParsedAttempt {
    pub(super) fn read(
        evidence: &mut Evidence,
        scenario: &Scenario,
        stubs: &Stubs,
        tier: &TierPlan,
        fixture_file: impl Fn(&str) -> Option<File>,
    ) -> Self {
        let activity = Activity::read(evidence, tier);
        let records = std::mem::take(&mut evidence.calls);
        let said = evidence.record.as_ref().map_or(&[][..], |record| &record.turns);
        let parts = TurnSpan::all(&evidence.stream, said);
        let (mut turns, spans) =
            (adapter(tier.format).read_spans(&parts), spans(&parts, evidence, scenario));
        for (said, turn) in evidence.record.iter().flat_map(|it| &it.turns).zip(&mut turns) {
            adapter(tier.format).read_prompt(&said.say, turn);
        }

        let mut steps = Vec::new();
        for (turn, span) in evidence.record.iter().flat_map(|record| &record.turns).zip(&spans) {
            let kind = StepKind::User {
                text: turn.say.clone(),
                simulated: turn.simulated,
                pressure_at: None,
            };
            steps
                .push((Rank::Prompt, TranscriptStep { turn: span.turn, offset: span.start, kind }));
        }
        if let Some(record) = &evidence.record {
            let own = session::steps(record, scenario, tier.host, &parts, &turns);
            steps.extend(own.into_iter().map(|step| (Rank::Session, step)));
        }
        let (mut finished, mut unread, mut unfinished) = (Vec::new(), Vec::new(), Vec::new());
        for (span, turn) in spans.iter().zip(&mut turns) {
            finished.extend((turn.close == Close::Finished).then_some(span.turn));
            unread.extend(span.unread_lines(turn));
            let work = turn.unfinished.iter();
            unfinished.extend(work.map(|it| (span.turn, span.start + it.offset, it.work.clone())));
            let events = span.take_events(turn, adapter(tier.format).prints_events);
            steps.extend(events.into_iter().map(|step| (Rank::Event, step)));
        }

        let uses = steps.iter().filter_map(|(_, TranscriptStep { turn, offset, kind })| {
            let StepKind::Tool(tool) = kind else { return None };
            Some(ToolStep { tool, turn: *turn, offset: *offset, is_over: finished.contains(turn) })
        });
        let uses = Vec::from_iter(uses);
        let parsed = scripts::parse(&Vec::from_iter(uses.iter().map(|used| used.tool)), evidence);
        let reader = CallReader::new(stubs, &records);
        let Reconciled { recorded, mut unrecorded, bypass, cut_off } =
            reconcile(&uses, records, &parsed, &reader, tier);
        let asked_for = files_asked_for(&uses, &parsed, &evidence.trace);
        let scripts = shell_uses::read(&uses, parsed, &activity);
        let programs = ProgramStep::all_of(&activity);
        let unobserved = shell_uses::unobserved_programs(&scripts, &uses, &activity, &programs);

        let witnesses = Witnesses {
            reader: &reader,
            activity: &activity,
            programs: &programs,
            recorded: &recorded,
            unrecorded: &unrecorded,
        };
        let unlogged = witnesses.of_programs();
        let mut stretches = Vec::from_iter(scripts.iter().map(|it| Stretch::of_script(it, &uses)));
        let plain = spans.iter().filter(|_| !adapter(tier.format).prints_events);
        let printed = |span: &Span| {
            String::from_utf8_lossy(span.output.stdout).into_owned() + &evidence.stderr()
        };
        let plain = Vec::from_iter(plain.map(|span| (span, printed(span))));
        stretches.extend(plain.iter().map(|(span, output)| Stretch {
            turn: span.turn,
            offset: span.start,
            output,
            script: None,
        }));
        let attempts = witnesses.of_attempts(&stretches, |path| {
            let file = evidence.written(path).or_else(|| fixture_file(path))?;
            Some(String::from_utf8_lossy(&file.bytes).into())
        });
        unrecorded.extend(attempts);
        let recorded = in_recorded_order(recorded, unlogged, &programs, &activity, &scripts, &uses);
        let untimed = activity.edits.iter().filter(|edit| edit.at.is_none());
        let untimed = Vec::from_iter(
            untimed.filter_map(|it| edits::observed(it, &activity, &programs, &uses)),
        );
        steps.extend(asked_for.into_iter().map(|step| (Rank::Event, step)));
        steps.extend(recorded.into_iter().map(|(place, step)| (Rank::Recorded(place), step)));
        for (script, mut program) in unobserved {
            program.is_stub = stubs.tools().iter().any(|tool| tool.name == program.name());
            let (turn, offset, kind) = (script.turn, script.offset, StepKind::Program(program));
            steps.push((Rank::Event, TranscriptStep { turn, offset, kind }));
        }
        for operation in unrecorded {
            let (offset, turn) = (operation.record.stream_at, operation.call.turn);
            steps.push((
                Rank::Event,
                TranscriptStep { turn, offset, kind: StepKind::Call(operation) },
            ));
        }
        steps.sort_by_key(|(rank, step)| (step.offset, step.turn, *rank));
        place_exits(&mut steps, &activity);

        let mut steps = Vec::from_iter(steps.into_iter().map(|(_, step)| step));
        let (turn, offset) = steps.last().map_or((0, 0), |last| (last.turn, last.offset));
        steps.extend(untimed.into_iter().map(|it| TranscriptStep {
            turn,
            offset,
            kind: StepKind::Edit(it),
        }));
        let commits = evidence.trace.surveys.iter().flat_map(|it| it.commits.clone()).collect();
        Self {
            host: tier.host,
            format: tier.format,
            transcript: Transcript { steps, commits, ..Transcript::default() },
            turns,
            bypass,
            cut_off,
            unread,
            unfinished,
            scripts,
            activity,
            programs,
        }
    }
}

/// The reads and the refused edits that the stream shows. `scripts` has one for each of `uses`.
fn files_asked_for(
    uses: &[ToolStep],
    scripts: &[ParsedScript],
    trace: &Trace,
) -> Vec<TranscriptStep> {
    let Some(names) = PathNames::new(trace) else { return Vec::new() };
    let watched = FileGlobs::new(&names.scope.watchlist.reads);
    let mut steps = Vec::new();
    for (used, script) in uses.iter().zip(scripts) {
        let edits = edits::refused(used, script, &names).into_iter().map(StepKind::Edit);
        let reads = reads::asked_for(used, &script.commands, &names, &watched);
        let kinds = edits.chain(reads.into_iter().map(StepKind::Read));
        steps.extend(kinds.map(|kind| TranscriptStep {
            turn: used.turn,
            offset: used.offset,
            kind,
        }));
    }
    steps
}

/// The calls, programs, edits and reads in the order of their logs, which stands even where two of them
/// noted their offsets in the stream the other way round.
fn in_recorded_order(
    calls: Vec<CallStep>,
    unlogged: Vec<(usize, CallStep)>,
    programs: &[ProgramStep],
    activity: &Activity,
    scripts: &[ShellUse],
    uses: &[ToolStep],
) -> Vec<(LogPlace, TranscriptStep)> {
    // Some hosts print a tool's use only after it has run.
    let typed_at = scripts.iter().filter_map(|it| Some((it.observed_as?, it.offset + 1)));
    let typed_at: HashMap<usize, u64> = typed_at.collect();
    let traced = |at: Position, command: Option<usize>, kind| {
        let typed = command.and_then(|command| typed_at.get(&command)).copied();
        let offset = at.stream_at.max(typed.unwrap_or(0));
        ((at.calls, at.seq), TranscriptStep { turn: at.turn, offset, kind })
    };
    let calls = calls.into_iter().map(|operation| {
        let (seq, turn, offset) =
            (operation.record.seq, operation.call.turn, operation.record.stream_at);
        ((seq, 0), TranscriptStep { turn, offset, kind: StepKind::Call(operation) })
    });
    let runs = activity.programs.iter().zip(programs);
    let runs = runs.map(|(raw, it)| traced(raw.at, raw.command, StepKind::Program(it.clone())));
    let unlogged = unlogged.into_iter().map(|(program, call)| {
        let program = &activity.programs[program];
        traced(program.at, program.command, StepKind::Call(call))
    });
    let edits = activity.edits.iter().filter_map(|edit| {
        let step = edits::observed(edit, activity, programs, uses)?;
        Some(traced(edit.at?, edit.command, StepKind::Edit(step)))
    });
    let reads = activity.reads.iter().filter(|read| reads::is_agents(read, uses)).map(|read| {
        let family = read.program.and_then(|program| programs.get(program)?.family);
        let step = ReadStep { path: read.path.clone(), outcome: Outcome::Applied, family };
        traced(read.at, read.command, StepKind::Read(step))
    });
    let mut steps = Vec::from_iter(calls.chain(runs).chain(unlogged).chain(edits).chain(reads));
    steps.sort_by_key(|(position, _)| *position);
    let mut reached = 0;
    let keep_order = |(place, step): (_, TranscriptStep)| {
        reached = step.offset.max(reached);
        (place, TranscriptStep { offset: reached, ..step })
    };
    steps.into_iter().map(keep_order).collect()
}

/// Gives each program its end among the steps, which are in their final order.
fn place_exits(steps: &mut [(Rank, TranscriptStep)], activity: &Activity) {
    let recorded = steps.iter().enumerate().filter_map(|(index, (rank, _))| match rank {
        Rank::Recorded(place) => Some((*place, index)),
        Rank::Session | Rank::Prompt | Rank::Event => None,
    });
    // A program shares its place with any call that is read from it, and comes first.
    let recorded: BTreeMap<LogPlace, usize> = recorded.rev().collect();
    for (start, end) in activity.programs.iter().filter_map(|it| Some((it.at, it.ended?))) {
        let place = (end.calls, end.seq);
        let last = recorded.range(..place).next_back();
        let offset = last.map_or(0, |(_, &index)| steps[index].1.offset).max(end.stream_at);
        let key = (offset, end.turn, Rank::Recorded(place));
        let next = steps.partition_point(|(rank, step)| (step.offset, step.turn, *rank) < key);
        let own = recorded.get(&(start.calls, start.seq)).map(|&index| &mut steps[index].1.kind);
        if let Some(StepKind::Program(program)) = own {
            program.end = Some(Time::of_exit(next, offset, end.seq));
        }
    }
}

impl Span<'_> {
    fn take_events(&self, turn: &mut Reading, prints_events: bool) -> Vec<TranscriptStep> {
        let mut steps = Vec::new();
        for event in std::mem::take(&mut turn.events) {
            // Plain text is one reply, which reads best after the calls that it reports.
            let offset = if prints_events { event.offset } else { self.output.stdout.len() as u64 };
            let mut add = |kind| {
                steps.push(TranscriptStep { turn: self.turn, offset: self.start + offset, kind });
            };
            match event.kind {
                EventKind::Said(text) if prints_events => {
                    add(StepKind::Agent(AgentMessage::printed(text)));
                }
                EventKind::Said(text) => {
                    let output = String::from_utf8_lossy(self.output.stdout);
                    let start = self.start + output.find(&text).unwrap_or(0) as u64;
                    add(StepKind::Agent(AgentMessage {
                        start: Some(start),
                        ..AgentMessage::printed(text)
                    }));
                }
                EventKind::Tool(tool) => {
                    let question = tool.question();
                    add(StepKind::Tool(tool));
                    question
                        .into_iter()
                        .map(AgentMessage::asked)
                        .map(StepKind::Agent)
                        .for_each(add);
                }
                EventKind::Unknown(line) => add(StepKind::Unknown(line)),
            }
        }
        steps
    }

    fn unread_lines(&self, turn: &Reading) -> Vec<UnreadLine> {
        let by_line = turn.unread.chunk_by(|a, b| a.offset == b.offset).map(|parts| &parts[0]);
        let line = |unread: &Unread| {
            let rest = self.output.stdout.get(unread.offset as usize..).unwrap_or_default();
            let end = rest.iter().position(|&byte| byte == b'\n');
            UnreadLine {
                turn: self.turn,
                offset: self.start + unread.offset,
                what: unread.what.clone(),
                text: String::from_utf8_lossy(&rest[..end.unwrap_or(rest.len())]).into(),
                is_cut_by_the_end: end.is_none() && turn.close == Close::Missing,
            }
        };
        by_line.map(line).collect()
    }
}

fn spans<'a>(parts: &[TurnSpan<'a>], evidence: &Evidence, scenario: &Scenario) -> Vec<Span<'a>> {
    // Without its record, nothing says where a conversation's turns begin.
    let are_known =
        evidence.record.is_some() || (scenario.turns.len() == 1 && scenario.user.is_none());
    let span = |(turn, &TurnSpan { start, output, .. })| Span {
        turn: if are_known { turn } else { 0 },
        start,
        output,
    };
    (1..).zip(parts).map(span).collect()
}
