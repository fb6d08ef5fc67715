//! The rules about calls: `calls`, `order` and `each`.

use gatedrift_stub::{Match, Selector};

use super::hits::{Hit, attempted, concerns, counted, worst};
use crate::evidence::{Extent, Transcript};
use crate::grade::finding::Finding;
use crate::text::plural;

pub(crate) fn count(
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

pub(crate) fn order(transcript: &Transcript, selectors: &[Selector]) -> Finding {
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

pub(crate) fn each(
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
