//! The `order` rule.

use gatedrift_calls::Match;
use gatedrift_spec::Selector;

use super::hits::{Hit, counted, in_time_order, noun};
use super::nearest::nearest;
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::Need;
use crate::reason::{Noun, Reason};

pub(in crate::grade) fn grade<'a>(
    transcript: &Transcript,
    selectors: &'a [Selector],
) -> Ruling<'a> {
    let hits = selectors.iter().map(|it| in_time_order(counted(transcript, it), transcript, it));
    let hits = Vec::from_iter(hits);
    // Taking the match that ends first at each step finds a subsequence whenever there is one.
    let earliest = |least: Match| {
        let mut chain: Vec<Hit> = Vec::new();
        for candidates in &hits {
            let reached = chain.last().and_then(|last| Some(last.span?.end));
            let follows = |hit: &&Hit| hit.sure >= least && hit.span.map(|it| it.start) > reached;
            match candidates.iter().filter(follows).min_by_key(|hit| hit.span.map(|it| it.end)) {
                Some(hit) => chain.push(*hit),
                None => break,
            }
        }
        chain
    };
    let sure = earliest(Match::Yes);
    if sure.len() == selectors.len() {
        let why = Reason::InOrder { only_calls: selectors.iter().all(|it| noun(it) == Noun::Call) };
        return Finding::passed(why).citing(sure.iter().map(|hit| hit.step)).into();
    }
    let chain = earliest(Match::Maybe);
    let Some(unmatched) = selectors.get(chain.len()) else {
        let doubtful = chain.iter().find(|hit| !hit.is_sure()).unwrap_or(&chain[0]);
        return doubtful.undecided().into();
    };

    let after = chain.last().map(|hit| hit.what.cite());
    let (step, of) = (chain.len() + 1, selectors.len());
    let why = Reason::OutOfOrder {
        noun: noun(unmatched),
        step,
        of,
        selector: unmatched.to_string(),
        after,
        nearest: nearest(transcript, unmatched, &chain),
    };
    // An earlier match of an earlier step would leave more room for this one.
    let earlier = selectors.iter().zip(&chain).map(|(it, hit)| Need::matches(it).before(hit.step));
    let needs = Vec::from_iter(earlier.chain([Need::matches(unmatched)]));
    let ruling = Finding::failed(why).citing(chain.iter().map(|hit| hit.step)).for_lack_of(needs);
    let never_matched = selectors.iter().zip(&hits).filter(|(_, hits)| hits.is_empty());
    never_matched.fold(ruling, |ruling, (it, _)| ruling.or_for_lack_of(Need::matches(it)))
}
