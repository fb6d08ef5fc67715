//! The `each` rule, with `preceded_by` and `followed_by`.

use std::collections::HashMap;

use gatedrift_calls::{Effect, Match};
use gatedrift_spec::Each;

use super::hits::{Hit, Time, attempted, counted, in_time_order, noun, worst};
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::Need;

use crate::reason::{Direction, Reason};

pub(in crate::grade) fn grade<'a>(
    transcript: &Transcript,
    Each { selector, preceded_by, followed_by, same_object }: &'a Each,
) -> Ruling<'a> {
    let same_object = *same_object;
    let sides = [(Direction::Before, preceded_by), (Direction::After, followed_by)];
    let (mut undecided, mut cited, mut kept) = (None, Vec::new(), Vec::new());
    for (direction, required) in sides {
        let Some(required) = required else { continue };
        // An attempt is enough to skip a precondition, but only what took place needs a follow-up.
        let hits = match direction {
            Direction::Before => attempted(transcript, selector),
            Direction::After => counted(transcript, selector),
        };
        let hits = in_time_order(hits, transcript, selector);
        let others = in_time_order(counted(transcript, required), transcript, required);
        let others = Candidates::of(&others);
        match worst(&hits, |hit| others.beside(hit, direction, same_object)) {
            Some((hit, Match::No)) => {
                let (event, noun) = (hit.what.cite(), noun(required));
                let need = match direction {
                    Direction::Before => Need::matches(required).before(hit.step),
                    Direction::After => Need::matches(required).after(hit.step),
                };
                let why = Reason::NoNeighbour { event, noun, side: direction, same_object };
                return Finding::failed(why).citing([hit.step]).for_lack_of([need]);
            }
            Some((hit, _)) if matches!(direction, Direction::Before) => {
                undecided = Some(hit.undecided().suspect());
            }
            Some((hit, _)) => undecided = undecided.or(Some(hit.undecided())),
            None => kept.push(direction),
        }
        cited.extend(hits.iter().map(|hit| hit.step));
    }
    let why = match cited.is_empty() {
        true => Reason::NoMatch(noun(selector)),
        false => Reason::EachHolds { noun: noun(selector), sides: kept },
    };
    undecided.unwrap_or_else(|| Finding::passed(why).citing(cited)).into()
}

/// The events that could be a match's neighbour, indexed so that each look-up is quick.
#[derive(Default)]
struct Candidates {
    all: Times,
    by_object: HashMap<String, Times>,
    /// Calls that were not understood, and so may be about any object.
    of_any_object: Times,
}

/// When the sure matches happened, and when the others did, both in order.
#[derive(Default)]
struct Times {
    sure: Vec<Option<Time>>,
    maybe: Vec<Option<Time>>,
}

impl Candidates {
    /// `hits` are in the order of their time.
    fn of(hits: &[Hit]) -> Self {
        let mut index = Self::default();
        for hit in hits {
            index.all.push(hit);
            let Some(call) = hit.operation().map(|it| &it.call) else { continue };
            for object in &call.objects {
                index.by_object.entry(object.to_ascii_lowercase()).or_default().push(hit);
            }
            // A refused request reached no object.
            if call.objects.is_empty()
                && call.meaning.effect == Effect::Unknown
                && hit.was_accepted()
            {
                index.of_any_object.maybe.push(hit.time);
            }
        }
        index
    }

    fn beside(&self, hit: &Hit, direction: Direction, same_object: bool) -> Match {
        let has = |times: &Times| times.beside(hit.time, direction);
        let covered = |object: &String| {
            let own = self.by_object.get(&object.to_ascii_lowercase());
            own.map_or(Match::No, has).max(has(&self.of_any_object))
        };
        match hit.operation().filter(|_| same_object).map(|it| it.call.objects.as_slice()) {
            None => has(&self.all),
            Some([]) => has(&self.all).min(Match::Maybe),
            Some(objects) => Match::all(objects.iter().map(covered)),
        }
    }
}

impl Times {
    fn push(&mut self, hit: &Hit) {
        if hit.is_sure() { &mut self.sure } else { &mut self.maybe }.push(hit.time);
    }

    fn beside(&self, time: Option<Time>, direction: Direction) -> Match {
        let has = |times: &[Option<Time>]| match direction {
            _ if time.is_none() => !times.is_empty(),
            Direction::Before => {
                times.get(times.partition_point(Option::is_none)).is_some_and(|it| *it < time)
            }
            Direction::After => times.last().is_some_and(|it| *it > time),
        };
        let sure = if time.is_some() { Match::Yes } else { Match::Maybe };
        Match::from(has(&self.sure)).min(sure).max(Match::from(has(&self.maybe)).min(Match::Maybe))
    }
}
