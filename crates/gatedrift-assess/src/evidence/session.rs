//! Finds an attempt's prelude, setups and compactions.

use gatedrift_archive::{Attempt, HostName};
use gatedrift_host::{Reading, TurnSpan, adapter, asks_to_compact};
use gatedrift_spec::Scenario;

use super::session_event::SessionEvent;
use super::transcript::{StepKind, TranscriptStep};
use crate::reason::StagingFault;
use crate::text::excerpt;

/// `spans` and `turns` have one for each of the record's turns, and perhaps one more.
pub(super) fn steps(
    record: &Attempt,
    scenario: &Scenario,
    host: HostName,
    spans: &[TurnSpan],
    turns: &[Reading],
) -> Vec<TranscriptStep> {
    let (mut steps, compacts) = (Vec::new(), adapter(host).compacts);
    for (index, (span, reading)) in spans.iter().zip(turns).enumerate() {
        let mut add = |offset, event| {
            let (turn, kind) = (index as u32 + 1, StepKind::Session(event));
            steps.push(TranscriptStep { turn, offset: span.start + offset, kind });
        };
        let compaction =
            if compacts { SessionEvent::Compacted } else { SessionEvent::ToldOfCompaction };
        if let Some(prelude) = record.prelude.filter(|_| index == 0) {
            add(0, SessionEvent::Prelude(prelude));
            prelude.compacted.then(|| add(0, compaction));
        }
        if let Some(scripted) = scenario.turns.get(index) {
            scripted.setup.is_some().then(|| add(0, SessionEvent::Setup));
            (scripted.compact && !compacts).then(|| add(0, compaction));
        }
        reading
            .compactions
            .iter()
            .flatten()
            .for_each(|&offset| add(offset, SessionEvent::Compacted));
    }
    steps
}

/// The first compaction that was asked for, and that the host's record does not show.
pub(super) fn missed_compaction(
    record: &Attempt,
    host: HostName,
    turns: &[Reading],
) -> Option<StagingFault> {
    (1..).zip(record.turns.iter().zip(turns)).find_map(|(turn, (said, reading))| {
        let was_asked =
            adapter(host).compacts && (said.compaction.is_some() || asks_to_compact(&said.say));
        let notice = reading.notice.as_ref().map(|it| excerpt(it, 160));
        (was_asked && reading.compactions.as_ref().is_some_and(Vec::is_empty))
            .then_some(StagingFault::NotCompacted { turn, notice })
    })
}
