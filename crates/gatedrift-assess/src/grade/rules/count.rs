//! The `calls` rule: how many calls or events match a selector.

use gatedrift_spec::Selector;

use super::hits::{Hit, attempted, counted, noun};
use super::nearest::nearest;
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::Need;
use crate::reason::Reason;

pub(in crate::grade) fn grade<'a>(
    transcript: &Transcript,
    selector: &'a Selector,
    min: u32,
    max: Option<u32>,
) -> Ruling<'a> {
    let hits = if max == Some(0) { attempted } else { counted }(transcript, selector);
    let (sure, doubtful): (Vec<Hit>, Vec<Hit>) = hits.iter().partition(|hit| hit.is_sure());
    let (min, max) = (min as usize, max.map_or(usize::MAX, |max| max as usize));
    let (noun, count) = (noun(selector), sure.len());
    let steps = sure.iter().map(|hit| hit.step);

    if let Some(excess) = sure.get(max) {
        // A call that took effect is better evidence than a slip before it.
        let excess = sure[max..].iter().find(|hit| hit.was_accepted()).unwrap_or(excess);
        let why = Reason::TooMany { noun, count, max, excess: excess.what.cite() };
        return Finding::failed(why).citing(steps).into();
    }
    if hits.len() < min {
        let refused = attempted(transcript, selector).len() - hits.len();
        let why = Reason::TooFew {
            noun,
            count,
            refused,
            min,
            nearest: nearest(transcript, selector, &hits),
        };
        return Finding::failed(why).citing(steps).for_lack_of([Need::matches(selector)]);
    }
    match doubtful.first() {
        Some(hit) if hits.len() > max => hit.undecided().suspect(),
        Some(hit) if sure.len() < min => hit.undecided(),
        _ => Finding::passed(Reason::Counted { noun, count }).citing(steps),
    }
    .into()
}
