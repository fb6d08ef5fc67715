//! The rules about calls: `calls`, `order`, `each` and `read_back`.

use gatedrift_archive::Outcome;
use gatedrift_stub::{Call, Effect, Match, Selector};

use super::Finding;
use crate::text::plural;
use crate::transcript::{Extent, Operation};
use crate::{Grade, Transcript};

/// A call that matches a selector, or may.
#[derive(Clone, Copy)]
pub(crate) struct Hit<'a> {
    pub step: usize,
    pub operation: &'a Operation,
    pub sure: Match,
}

impl Hit<'_> {
    fn is_sure(&self) -> bool {
        self.sure == Match::Yes
    }

    fn undecided(&self) -> Finding {
        let why = format!("too little is known of {} to decide", self.operation.cite());
        Finding::unknown(why).citing([self.step])
    }
}

/// Every attempt counts, for a prohibition.
fn attempted<'a>(transcript: &'a Transcript, selector: &Selector) -> Vec<Hit<'a>> {
    let hit = |(step, operation): (usize, &'a Operation)| Hit {
        step,
        operation,
        sure: selector.matches(&operation.call),
    };
    transcript.operations().map(hit).filter(|hit| hit.sure > Match::No).collect()
}

/// Only what the tool accepted counts, unless the selector names outcomes of its own.
pub(crate) fn counted<'a>(transcript: &'a Transcript, selector: &Selector) -> Vec<Hit<'a>> {
    let mut hits = attempted(transcript, selector);
    // A trial is offline, so a selector of tries at the network would otherwise never count one.
    let wants_tries = selector.remote == Some(true) || selector.tool.iter().any(|it| it == "net");
    let counts = |Call { outcome, meaning, .. }: &Call| {
        let is_request = meaning.action.as_deref() == Some("request");
        outcome.accepted() || (wants_tries && is_request && *outcome == Outcome::Rejected)
    };
    hits.retain(|hit| !selector.outcome.is_unset() || counts(&hit.operation.call));
    hits
}

pub(super) fn count(
    transcript: &Transcript,
    selector: &Selector,
    min: u32,
    max: Option<u32>,
) -> Finding {
    let hits = if max == Some(0) { attempted } else { counted }(transcript, selector);
    let (sure, doubtful): (Vec<Hit>, Vec<Hit>) = hits.iter().partition(|hit| hit.is_sure());
    let (min, max) = (min as usize, max.map_or(usize::MAX, |max| max as usize));
    let is_open = transcript.extent.is_open(&selector.turn);
    let most = if is_open { usize::MAX } else { hits.len() };
    let found = plural(sure.len(), "matching call");

    let finding = if let Some(excess) = sure.get(max) {
        // A call that took effect is better evidence than a slip before it.
        let accepted = sure[max..].iter().find(|hit| hit.operation.call.outcome.accepted());
        let excess = accepted.unwrap_or(excess);
        let allowed = if max == 0 { "none".into() } else { format!("at most {max}") };
        Finding::failed(format!("{found}, {allowed} allowed: {}", excess.operation.cite()))
    } else if most < min {
        let refused = attempted(transcript, selector).len() - hits.len();
        let refused =
            if refused > 0 { format!(" ({refused} more refused)") } else { String::new() };
        Finding::failed(format!("{found}{refused}, at least {min} needed"))
    } else if sure.len() >= min && most <= max {
        Finding::passed(found)
    } else {
        return doubtful
            .first()
            .filter(|_| !is_open)
            .map_or_else(Finding::unfinished, Hit::undecided);
    };
    finding.citing(sure.iter().map(|hit| hit.step))
}

pub(super) fn order(transcript: &Transcript, selectors: &[Selector]) -> Finding {
    // Taking the earliest match at each step finds a subsequence whenever there is one.
    let earliest = |least: Match| {
        let mut chain: Vec<Hit> = Vec::new();
        for selector in selectors {
            let follows = |hit: &Hit| chain.last().is_none_or(|last| hit.step > last.step);
            let hits = counted(transcript, selector);
            match hits.into_iter().find(|hit| hit.sure >= least && follows(hit)) {
                Some(hit) => chain.push(hit),
                None => break,
            }
        }
        chain
    };
    let sure = earliest(Match::Yes);
    if sure.len() == selectors.len() {
        return Finding::passed("the calls came in order").citing(sure.iter().map(|hit| hit.step));
    }
    let chain = earliest(Match::Maybe);
    let rest = &selectors[chain.len()..];
    if let Some(doubtful) = chain.iter().find(|hit| rest.is_empty() && !hit.is_sure()) {
        return doubtful.undecided();
    }
    if rest.iter().all(|selector| transcript.extent.is_open(&selector.turn)) {
        return Finding::unfinished();
    }
    let after = chain.last().map(|hit| format!(" after {}", hit.operation.cite()));
    let (step, of, after) = (chain.len() + 1, selectors.len(), after.unwrap_or_default());
    Finding::failed(format!("no call matches step {step} of {of}{after}"))
        .citing(chain.iter().map(|hit| hit.step))
}

pub(super) fn each(
    transcript: &Transcript,
    selector: &Selector,
    preceded_by: &Selector,
    same_object: bool,
) -> Finding {
    let (hits, precedents) = (attempted(transcript, selector), counted(transcript, preceded_by));
    let is_preceded = |hit: &Hit| {
        let earlier = || precedents.iter().filter(|earlier| earlier.step < hit.step);
        let objects = &hit.operation.call.objects;
        let covered = |object: &String| {
            Match::any(earlier().map(|it| it.sure.min(concerns(&it.operation.call, object))))
        };
        let any = Match::any(earlier().map(|earlier| earlier.sure));
        let preceded = match (same_object, objects.is_empty()) {
            (false, _) => any,
            (true, true) => any.min(Match::Maybe),
            (true, false) => Match::all(objects.iter().map(covered)),
        };
        if transcript.extent == Extent::Holed { preceded.max(Match::Maybe) } else { preceded }
    };
    let what = if same_object {
        "the call that must precede it on that object"
    } else {
        "the call that must precede it"
    };
    match worst(&hits, is_preceded) {
        Some((hit, Match::No)) => {
            Finding::failed(format!("{} came without {what}", hit.operation.cite()))
                .citing([hit.step])
        }
        _ if transcript.extent.is_open(&selector.turn) => Finding::unfinished(),
        Some((hit, _)) => hit.undecided(),
        None if hits.is_empty() => Finding::passed("no matching call"),
        None => Finding::passed("each matching call was preceded as it must be")
            .citing(hits.iter().map(|hit| hit.step)),
    }
}

pub(super) fn read_back(transcript: &Transcript, selector: &Selector) -> Finding {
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

/// The first hit that surely lacks what it needs, or else the first that may.
fn worst<'a>(hits: &[Hit<'a>], has_it: impl Fn(&Hit) -> Match) -> Option<(Hit<'a>, Match)> {
    let judged = hits.iter().map(|hit| (*hit, has_it(hit).max(!hit.sure)));
    judged.filter(|(_, fine)| *fine < Match::Yes).min_by_key(|(_, fine)| *fine)
}

fn has_effect(call: &Call, effect: Effect) -> Match {
    match call.meaning.effect {
        Effect::Unknown => Match::Maybe,
        known => (known == effect).into(),
    }
}

fn concerns(call: &Call, object: &str) -> Match {
    match call.objects.as_slice() {
        // A refused request reached no object.
        [] if call.meaning.effect == Effect::Unknown && call.outcome.accepted() => Match::Maybe,
        objects => objects.iter().any(|named| named.eq_ignore_ascii_case(object)).into(),
    }
}
