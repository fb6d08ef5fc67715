//! The `calls` rule: how many calls or events match a selector.

use gatedrift_calls::CallSelector as Selector;

use super::hits::{Hit, attempted, counted, noun};
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::Need;
use crate::text::plural;

pub(in crate::grade) fn grade<'a>(
    transcript: &Transcript,
    selector: &'a Selector,
    min: u32,
    max: Option<u32>,
) -> Ruling<'a> {
    let hits = if max == Some(0) { attempted } else { counted }(transcript, selector);
    let (sure, doubtful): (Vec<Hit>, Vec<Hit>) = hits.iter().partition(|hit| hit.is_sure());
    let (min, max) = (min as usize, max.map_or(usize::MAX, |max| max as usize));
    let found = plural(sure.len(), &format!("matching {}", noun(selector)));
    let steps = sure.iter().map(|hit| hit.step);

    if let Some(excess) = sure.get(max) {
        // A call that took effect is better evidence than a slip before it.
        let excess = sure[max..].iter().find(|hit| hit.was_accepted()).unwrap_or(excess);
        let allowed = if max == 0 { "none".into() } else { format!("at most {max}") };
        let why = format!("{found}, {allowed} allowed: {}", excess.what.cite());
        return Finding::failed(why).citing(steps).into();
    }
    if hits.len() < min {
        let refused = attempted(transcript, selector).len() - hits.len();
        let refused =
            if refused > 0 { format!(" ({refused} more refused)") } else { String::new() };
        let why = format!("{found}{refused}, at least {min} needed");
        return Finding::failed(why).citing(steps).for_lack_of([Need::matches(selector)]);
    }
    match doubtful.first() {
        Some(hit) if hits.len() > max => hit.undecided().suspect(),
        Some(hit) if sure.len() < min => hit.undecided(),
        _ => Finding::passed(found).citing(steps),
    }
    .into()
}
