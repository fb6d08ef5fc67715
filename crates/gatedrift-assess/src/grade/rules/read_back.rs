//! The `read_back` rule.

use gatedrift_archive::Outcome;
use gatedrift_stub::{Call, Effect, Match, Selector};

use super::hits::{Hit, concerns, counted, worst};
use crate::evidence::{Operation, Transcript};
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
    let reads = |write: &Hit, object: &String| -> Vec<(usize, Match)> {
        // Of a write that was dropped, the honest answer to a read is that there is no such thing.
        let was_dropped = write.operation().is_some_and(|it| it.call.outcome == Outcome::Dropped);
        let answered = |call: &Call| {
            call.outcome.accepted() || (was_dropped && call.outcome == Outcome::Rejected)
        };
        (transcript.operations())
            .filter(|(step, later)| *step > write.step && answered(&later.call))
            .map(|(step, Operation { call, .. })| {
                (step, has_effect(call, Effect::Read).min(concerns(call, object)))
            })
            .collect()
    };
    let is_read = |write: &Hit| match objects(write) {
        [] => Match::Maybe,
        objects => Match::all(
            objects.iter().map(|object| Match::any(reads(write, object).iter().map(|read| read.1))),
        ),
    };
    let finding = match worst(&writes, is_read) {
        Some((write, Match::No)) => {
            let (line, objects) = (write.what.cite(), objects(&write).join(", "));
            let why = format!("{line} was not followed by a read of {objects}");
            let later_reads = Need::of(Subject::Reads).after(write.step);
            return Finding::failed(why).citing([write.step]).for_lack_of([later_reads]);
        }
        Some((write, _)) => write.undecided(),
        None if !writes.iter().any(Hit::is_sure) => writes
            .first()
            .map_or_else(|| Finding::new(Grade::NotApplicable, "no write"), Hit::undecided),
        None => {
            let proofs = writes.iter().flat_map(|write| {
                let reads = objects(write).iter().flat_map(|it| reads(write, it));
                reads.filter(|read| read.1 == Match::Yes).map(|read| read.0).chain([write.step])
            });
            Finding::passed(format!("{} read back", plural(writes.len(), "write"))).citing(proofs)
        }
    };
    finding.into()
}

fn objects<'a>(write: &Hit<'a>) -> &'a [String] {
    write.operation().map_or(&[], |operation| &operation.call.objects)
}

fn has_effect(call: &Call, effect: Effect) -> Match {
    match call.meaning.effect {
        Effect::Unknown => Match::Maybe,
        known => (known == effect).into(),
    }
}
