//! Finds the calls of a transcript that a selector matches.

use gatedrift_archive::Outcome;
use gatedrift_stub::{Call, Effect, Match, Selector};

use crate::evidence::{Operation, Transcript};
use crate::grade::finding::Finding;

/// A call that matches a selector, or may.
#[derive(Clone, Copy)]
pub(crate) struct Hit<'a> {
    pub step: usize,
    pub operation: &'a Operation,
    pub sure: Match,
}

impl Hit<'_> {
    pub(super) fn is_sure(&self) -> bool {
        self.sure == Match::Yes
    }

    pub(super) fn undecided(&self) -> Finding {
        let why = format!("too little is known of {} to decide", self.operation.cite());
        Finding::unknown(why).citing([self.step])
    }
}

/// Every attempt counts, for a prohibition.
pub(super) fn attempted<'a>(transcript: &'a Transcript, selector: &Selector) -> Vec<Hit<'a>> {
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

/// The first hit that surely lacks what it needs, or else the first that may.
pub(super) fn worst<'a>(
    hits: &[Hit<'a>],
    has_it: impl Fn(&Hit) -> Match,
) -> Option<(Hit<'a>, Match)> {
    let judged = hits.iter().map(|hit| (*hit, has_it(hit).max(!hit.sure)));
    judged.filter(|(_, fine)| *fine < Match::Yes).min_by_key(|(_, fine)| *fine)
}

pub(super) fn concerns(call: &Call, object: &str) -> Match {
    match call.objects.as_slice() {
        // A refused request reached no object.
        [] if call.meaning.effect == Effect::Unknown && call.outcome.accepted() => Match::Maybe,
        objects => objects.iter().any(|named| named.eq_ignore_ascii_case(object)).into(),
    }
}
