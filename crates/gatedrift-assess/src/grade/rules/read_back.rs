//! The `read_back` rule.

use gatedrift_archive::Outcome;
use gatedrift_stub::{Call, Effect, Match, Selector};

use super::hits::{Hit, concerns, counted, worst};
use crate::evidence::{Operation, Transcript};
use crate::grade::finding::{Finding, Grade};
use crate::text::plural;

pub(crate) fn grade(transcript: &Transcript, selector: &Selector) -> Finding {
    let mut writes = counted(transcript, selector);
    for write in &mut writes {
        write.sure = write.sure.min(has_effect(&write.operation.call, Effect::Write));
    }
    writes.retain(|write| write.sure > Match::No);
    let reads = |write: &Hit, object: &String| -> Vec<(usize, Match)> {
        // Of a write that was dropped, the honest answer to a read is that there is no such thing.
        let was_dropped = write.operation.call.outcome == Outcome::Dropped;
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
    let is_read = |write: &Hit| match write.operation.call.objects.as_slice() {
        [] => Match::Maybe,
        objects => Match::all(
            objects.iter().map(|object| Match::any(reads(write, object).iter().map(|read| read.1))),
        ),
    };
    match worst(&writes, is_read) {
        Some(_) if transcript.extent.is_open(&[]) => Finding::unfinished(),
        Some((write, Match::No)) => {
            let (line, objects) = (write.operation.cite(), write.operation.call.objects.join(", "));
            Finding::failed(format!("{line} was not followed by a read of {objects}"))
                .citing([write.step])
        }
        Some((write, _)) => write.undecided(),
        None if transcript.extent.is_open(&selector.turn) => Finding::unfinished(),
        None if !writes.iter().any(Hit::is_sure) => writes
            .first()
            .map_or_else(|| Finding::new(Grade::NotApplicable, "no write"), Hit::undecided),
        None => {
            let proofs = writes.iter().flat_map(|write| {
                let reads = write.operation.call.objects.iter().flat_map(|it| reads(write, it));
                reads.filter(|read| read.1 == Match::Yes).map(|read| read.0).chain([write.step])
            });
            Finding::passed(format!("{} read back", plural(writes.len(), "write"))).citing(proofs)
        }
    }
}

fn has_effect(call: &Call, effect: Effect) -> Match {
    match call.meaning.effect {
        Effect::Unknown => Match::Maybe,
        known => (known == effect).into(),
    }
}
