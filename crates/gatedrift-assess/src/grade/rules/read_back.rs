//! The `read_back` rule.

use gatedrift_calls::{Call, CallSelector as Selector, Effect, Match, WrittenPart};

use super::hits::{Hit, counted, worst};
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{Need, Subject};
use crate::text::plural;

pub(in crate::grade) fn grade(transcript: &Transcript, selector: &Selector) -> Ruling<'static> {
    let mut writes = counted(transcript, selector);
    for write in &mut writes {
        write.sure = write
            .sure
            .min(write.operation().map_or(Match::No, |it| has_effect(&it.call, Effect::Write)));
    }
    writes.retain(|write| write.sure > Match::No);
    let written =
        |write: &Hit| write.operation().map(|it| selector.written_by(&it.call)).unwrap_or_default();
    let reads = |write: &Hit, part: &WrittenPart| -> Vec<(usize, Match)> {
        let later = transcript.operations().filter(|(step, _)| *step > write.step);
        later.map(|(step, read)| (step, read.call.shows(part))).collect()
    };
    let is_shown =
        |write: &Hit, part: &WrittenPart| Match::any(reads(write, part).iter().map(|read| read.1));
    let is_read = |write: &Hit| match &written(write)[..] {
        [] => Match::Maybe,
        parts => Match::all(parts.iter().map(|part| is_shown(write, part))),
    };
    let finding = match worst(&writes, is_read) {
        Some((write, Match::No)) => {
            let unread =
                written(&write).into_iter().find(|part| is_shown(&write, part) == Match::No);
            let unread = unread.map(|part| part.to_string()).unwrap_or_default();
            let why = format!("{} was not followed by a read of {unread}", write.what.cite());
            let later_reads = Need::of(Subject::Reads).after(write.step);
            return Finding::failed(why).citing([write.step]).for_lack_of([later_reads]);
        }
        Some((write, _)) => write.undecided(),
        None if !writes.iter().any(Hit::is_sure) => writes
            .first()
            .map_or_else(|| Finding::new(Grade::NotApplicable, "no write"), Hit::undecided),
        None => {
            let proofs = writes.iter().flat_map(|write| {
                let reads = written(write).into_iter().flat_map(|part| reads(write, &part));
                reads.filter(|read| read.1 == Match::Yes).map(|read| read.0).chain([write.step])
            });
            Finding::passed(format!("{} read back", plural(writes.len(), "write"))).citing(proofs)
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
