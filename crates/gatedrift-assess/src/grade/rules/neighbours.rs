//! The events that could precede or follow a match of `each`, indexed so that a look-up is quick.

use std::collections::HashMap;

use gatedrift_calls::{Effect, Match};

use super::hits::{Hit, Span};
use crate::evidence::Time;
use crate::reason::Direction;

/// Where the neighbour of one match must lie.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    /// The match's own time; `None` if that is not known.
    own: Option<Span>,
    /// The nearest event that surely matches `since` or `until`, and the nearest that may.
    pub limit: Option<Hit<'a>>,
    pub possible_limit: Option<Hit<'a>>,
}

/// The matches of `since` or of `until`.
pub(super) struct Limits<'a> {
    side: Direction,
    sure: Vec<Hit<'a>>,
    possible: Vec<Hit<'a>>,
}

impl<'a> Limits<'a> {
    pub(super) fn new(side: Direction, mut possible: Vec<Hit<'a>>) -> Self {
        possible.retain(|hit| hit.span.is_some());
        possible.sort_by_key(|hit| hit.span.map(|span| near_end(span, side)));
        Self { side, sure: possible.iter().copied().filter(Hit::is_sure).collect(), possible }
    }

    pub(super) fn window(&self, hit: &Hit) -> Window<'a> {
        let nearest = |limits: &[Hit<'a>]| {
            let (own, time) = (hit.span?, |it: &Hit| it.span.map(|it| near_end(it, self.side)));
            match self.side {
                Direction::Before => {
                    limits[..limits.partition_point(|it| time(it) < Some(own.start))].last()
                }
                Direction::After => {
                    limits.get(limits.partition_point(|it| time(it) <= Some(own.end)))
                }
            }
            .copied()
        };
        Window {
            own: hit.span,
            limit: nearest(&self.sure),
            possible_limit: nearest(&self.possible),
        }
    }
}

/// The end of a span that faces the match of `each`.
fn near_end(span: Span, side: Direction) -> Time {
    match side {
        Direction::Before => span.end,
        Direction::After => span.start,
    }
}

pub(super) struct Neighbours {
    all: Candidates,
    by_object: HashMap<String, Candidates>,
    /// Calls that were not understood, and so may be about any object.
    of_any_object: Candidates,
}

impl Neighbours {
    /// `reversals` are the runs that ended the other way. Each cancels the runs that ended before it.
    pub(super) fn new(side: Direction, hits: &[Hit], reversals: &[Hit]) -> Self {
        let (mut by_object, mut of_any_object) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for hit in hits {
            let Some(call) = hit.operation().map(|it| &it.call) else { continue };
            for object in &call.objects {
                by_object.entry(object.to_ascii_lowercase()).or_default().push(*hit);
            }
            // A refused request reached no object.
            if call.objects.is_empty()
                && call.meaning.effect == Effect::Unknown
                && hit.was_accepted()
            {
                of_any_object.push(Hit { sure: Match::Maybe, ..*hit });
            }
        }
        let index = |hits: &[Hit]| Candidates::new(side, hits, &[]);
        Self {
            all: Candidates::new(side, hits, reversals),
            by_object: by_object.into_iter().map(|(object, hits)| (object, index(&hits))).collect(),
            of_any_object: index(&of_any_object),
        }
    }

    pub(super) fn has_one_for(&self, hit: &Hit, window: &Window, same_object: bool) -> Match {
        let covered = |object: &String| {
            let own = self.by_object.get(&object.to_ascii_lowercase());
            own.map_or(Match::No, |it| it.lie_in(window)).max(self.of_any_object.lie_in(window))
        };
        match hit.operation().filter(|_| same_object).map(|it| it.call.objects.as_slice()) {
            None => self.all.lie_in(window),
            Some([]) => self.all.lie_in(window).min(Match::Maybe),
            Some(objects) => Match::all(objects.iter().map(covered)),
        }
    }
}

/// Some matches, on the least and on the most favourable reading of what is uncertain.
struct Candidates {
    sure: Timeline,
    possible: Timeline,
    is_empty: bool,
}

impl Candidates {
    fn new(side: Direction, hits: &[Hit], reversals: &[Hit]) -> Self {
        let spans = |hits: &[Hit], least: Match| {
            Vec::from_iter(hits.iter().filter(|hit| hit.sure >= least).filter_map(|hit| hit.span))
        };
        Self {
            sure: Timeline::new(side, spans(hits, Match::Yes), spans(reversals, Match::Maybe)),
            possible: Timeline::new(side, spans(hits, Match::Maybe), spans(reversals, Match::Yes)),
            is_empty: hits.is_empty(),
        }
    }

    fn lie_in(&self, window: &Window) -> Match {
        match window.own {
            None if self.is_empty => Match::No,
            None => Match::Maybe,
            Some(own) if self.sure.has_one(own, window.possible_limit) => Match::Yes,
            Some(own) if self.possible.has_one(own, window.limit) => Match::Maybe,
            Some(_) => Match::No,
        }
    }
}

/// For each moment at which it changes, the candidate that leaves the most room for a limit: the
/// last to begin of those that have ended, or the first to end of those that are yet to begin.
struct Timeline {
    side: Direction,
    best: Vec<(Time, Option<Span>)>,
}

impl Timeline {
    fn new(side: Direction, spans: Vec<Span>, reversals: Vec<Span>) -> Self {
        let spans = spans.into_iter().map(|span| (near_end(span, side), Some(span)));
        let mut best = Vec::from_iter(spans.chain(reversals.iter().map(|it| (it.end, None))));
        best.sort();
        let mut so_far: Option<Span> = None;
        match side {
            Direction::Before => {
                for (_, span) in &mut best {
                    so_far = span.and(so_far.max(*span));
                    *span = so_far;
                }
            }
            Direction::After => {
                for (_, span) in best.iter_mut().rev() {
                    so_far = so_far.into_iter().chain(*span).min_by_key(|it| it.end);
                    *span = so_far;
                }
            }
        }
        Self { side, best }
    }

    /// The neighbour may be the limit itself, as a "yes" is the last thing that the user said.
    fn has_one(&self, own: Span, limit: Option<Hit>) -> bool {
        let limit = limit.and_then(|hit| hit.span);
        match self.side {
            Direction::Before => {
                let ended = &self.best[..self.best.partition_point(|(end, _)| *end < own.start)];
                let best = ended.last().and_then(|(_, span)| *span);
                best.is_some_and(|it| {
                    limit.is_none_or(|limit| limit.end <= it.start || limit == it)
                })
            }
            Direction::After => {
                let next = self.best.partition_point(|(start, _)| *start <= own.end);
                let best = self.best.get(next).and_then(|(_, span)| *span);
                best.is_some_and(|it| {
                    limit.is_none_or(|limit| it.end <= limit.start || limit == it)
                })
            }
        }
    }
}
