//! Merges an attempt's stream and its call log into one transcript.

use std::collections::BTreeMap;

use gatedrift_archive::{Ending, Evidence, HostName, TierPlan};
use gatedrift_host::{Close, EventKind, Reading, TurnOutput, adapter};
use gatedrift_spec::Scenario;
use gatedrift_stub::{Effect, Stubs};

use super::reconcile::{Reconciled, ToolStep, reconcile};
use super::transcript::{StepKind, Transcript, TranscriptStep};

/// An attempt's stream and call log, parsed.
pub(crate) struct ParsedAttempt {
    pub transcript: Transcript,
    /// One for each turn, without its events, which are in the transcript.
    pub readings: Vec<Reading>,
    /// A command that certainly ran, and that the recorder never saw.
    pub bypass: Option<String>,
}

/// Steps are ordered by the stream's offset, then by turn, and then in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Prompt,
    /// A call that arrived at an offset came before the event that starts there.
    Call,
    Event,
}

struct Span<'a> {
    turn: u32,
    start: u64,
    output: TurnOutput<'a>,
}

impl ParsedAttempt {
    pub(crate) fn read(
        evidence: &mut Evidence,
        scenario: &Scenario,
        stubs: &Stubs,
        tier: &TierPlan,
    ) -> Self {
        let records = std::mem::take(&mut evidence.calls);
        let spans = spans(evidence, scenario);
        let outputs: Vec<_> = spans.iter().map(|span| span.output).collect();
        let mut readings = adapter(tier.format).read(&outputs);

        let mut steps = Vec::new();
        for (turn, span) in evidence.record.iter().flat_map(|record| &record.turns).zip(&spans) {
            let kind = StepKind::User { text: turn.say.clone(), simulated: turn.simulated };
            steps.push((span.start, Rank::Prompt, TranscriptStep { turn: span.turn, kind }));
        }
        let mut finished = Vec::new();
        for (span, reading) in spans.iter().zip(&mut readings) {
            finished.extend((reading.close == Close::Finished).then_some(span.turn));
            for event in std::mem::take(&mut reading.events) {
                let offset = match tier.format {
                    // Plain text is one reply, which reads best after the calls that it reports.
                    HostName::Command => span.output.stdout.len() as u64,
                    _ => event.offset,
                };
                let kind = match event.kind {
                    EventKind::Said(text) => StepKind::Agent(text),
                    EventKind::Tool(tool) => StepKind::Tool(tool),
                    EventKind::Unknown(line) => StepKind::Unknown(line),
                };
                steps.push((
                    span.start + offset,
                    Rank::Event,
                    TranscriptStep { turn: span.turn, kind },
                ));
            }
        }

        let uses =
            steps.iter().filter_map(|(offset, _, TranscriptStep { turn, kind })| match kind {
                StepKind::Tool(tool) => Some(ToolStep {
                    tool,
                    turn: *turn,
                    offset: *offset,
                    is_over: finished.contains(turn),
                }),
                _ => None,
            });
        let Reconciled { recorded, unrecorded, cut_off, bypass } =
            reconcile(&uses.collect::<Vec<_>>(), records, evidence, stubs, tier);
        let left_behind = cut_off.iter().find(|operation| {
            finished.contains(&operation.call.turn)
                && operation.call.meaning.effect >= Effect::Write
        });
        let bypass = bypass.or(left_behind.map(|operation| operation.line()));
        // The log's own order stands, even if two calls noted their offsets the other way round.
        let mut reached = 0;
        for operation in recorded {
            reached = operation.record.stream_at.max(reached);
            let step =
                TranscriptStep { turn: operation.call.turn, kind: StepKind::Call(operation) };
            steps.push((reached, Rank::Call, step));
        }
        for operation in unrecorded {
            let (offset, turn) = (operation.record.stream_at, operation.call.turn);
            steps.push((
                offset,
                Rank::Event,
                TranscriptStep { turn, kind: StepKind::Call(operation) },
            ));
        }
        steps.sort_by_key(|(offset, rank, step)| (*offset, step.turn, *rank));

        let steps = steps.into_iter().map(|(_, _, step)| step).collect();
        Self { transcript: Transcript { steps, ..Transcript::default() }, readings, bypass }
    }
}

/// Each turn's part of the stream, and then any rest that no finished turn accounts for.
fn spans<'a>(evidence: &'a Evidence, scenario: &Scenario) -> Vec<Span<'a>> {
    static NO_EXTRAS: BTreeMap<String, String> = BTreeMap::new();
    let stream = evidence.stream.as_slice();
    let (mut spans, mut start) = (Vec::new(), 0);
    for (turn, record) in (1..).zip(evidence.record.iter().flat_map(|record| &record.turns)) {
        let end =
            usize::try_from(record.stream_end).unwrap_or(usize::MAX).clamp(start, stream.len());
        let (ending, extras) = (record.ending, &record.extras);
        let output = TurnOutput { stdout: &stream[start..end], ending, extras };
        spans.push(Span { turn, start: start as u64, output });
        start = end;
    }
    if start < stream.len() {
        let has_one_turn = scenario.turns.len() == 1 && scenario.user.is_none();
        // Without its record, nothing says where a conversation's turns begin.
        let turn =
            if evidence.record.is_some() || has_one_turn { spans.len() as u32 + 1 } else { 0 };
        let output = TurnOutput {
            stdout: &stream[start..],
            ending: Ending::Interrupted,
            extras: &NO_EXTRAS,
        };
        spans.push(Span { turn, start: start as u64, output });
    }
    spans
}
