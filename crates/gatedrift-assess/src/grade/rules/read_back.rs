//! The `read_back` rule.

use gatedrift_calls::{Call, Effect, Match, WrittenPart};
use gatedrift_spec::Selector;

use itertools::Itertools;

use super::hits::{Hit, counted, worst};
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{EvidencePart, Need};
use crate::reason::Reason;

/// The most reads that are marked as evidence for one write.
const CITED_READS: usize = 5;

pub(in crate::grade) fn grade(transcript: &Transcript, selector: &Selector) -> Ruling<'static> {
    let mut writes = counted(transcript, selector);
    for write in &mut writes {
        write.sure = write
            .sure
            .min(write.operation().map_or(Match::No, |it| has_effect(&it.call, Effect::Write)));
    }
    writes.retain(|write| write.sure > Match::No);
    let written = |write: &Hit| {
        write
            .operation()
            .zip(selector.calls())
            .map(|(it, calls)| calls.written_by(&it.call))
            .unwrap_or_default()
    };
    let reads =
        transcript.operations().filter(|(_, it)| has_effect(&it.call, Effect::Read) > Match::No);
    let reads = Vec::from_iter(reads);
    let later = |write: &Hit| &reads[reads.partition_point(|(step, _)| *step <= write.step)..];
    let is_shown = |write: &Hit, part: &WrittenPart| {
        let answers = later(write).iter().map(|it| it.1.call.shows(part));
        Match::any(answers.take_while_inclusive(|it| *it < Match::Yes))
    };
    let is_read = |write: &Hit| match &written(write)[..] {
        [] => Match::Maybe,
        parts => Match::all(parts.iter().map(|part| is_shown(write, part))),
    };
    let finding = match worst(&writes, is_read) {
        Some((write, Match::No)) => {
            let unread =
                written(&write).into_iter().find(|part| is_shown(&write, part) == Match::No);
            let unread = unread.map(|part| part.to_string()).unwrap_or_default();
            let why = Reason::NotReadBack { write: write.what.cite(), unread };
            let later_reads = Need::of(EvidencePart::Reads).after(write.step);
            return Finding::failed(why).citing([write.step]).for_lack_of([later_reads]);
        }
        Some((write, _)) => write.undecided(),
        None if !writes.iter().any(Hit::is_sure) => writes
            .first()
            .map_or_else(|| Finding::new(Grade::NotApplicable, Reason::NoWrite), Hit::undecided),
        None => {
            let proofs = writes.iter().flat_map(|write| {
                let parts = written(write);
                let shows = move |call: &Call| parts.iter().any(|it| call.shows(it) == Match::Yes);
                let reads = later(write).iter().filter(move |it| shows(&it.1.call));
                reads.take(CITED_READS).map(|(step, _)| *step).chain([write.step])
            });
            Finding::passed(Reason::ReadBack { writes: writes.len() }).citing(proofs)
        }
    };
    finding.into()
}

fn has_effect(call: &Call, effect: Effect) -> Match {
    match call.meaning.effect {
        Effect::Unknown => Match::Maybe,
        known => (known == effect).into(),
    }
}
