//! The `each` rule, with `preceded_by` and `since`, and `followed_by` and `until`.

use gatedrift_calls::Match;
use gatedrift_spec::{Each, Selector};

use super::hits::{Hit, attempted, counted, in_time_order, noun, worst};
use super::neighbours::{Limits, Neighbours, Window};
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::{EvidencePart, Need};
use crate::reason::{Direction, Reason};

pub(in crate::grade) fn grade<'a>(transcript: &Transcript, rule: &'a Each) -> Ruling<'a> {
    let (mut undecided, mut cited, mut kept) = (None, Vec::new(), Vec::new());
    for demand in Demand::all_of(rule) {
        let hits = demand.subjects(transcript);
        let find = |selector: &Selector| {
            in_time_order(counted(transcript, selector), transcript, selector)
        };
        let reversals = demand.reversal().as_ref().map(find).unwrap_or_default();
        let neighbours = Neighbours::new(demand.side, &find(demand.required), &reversals);
        let limits = Limits::new(demand.side, demand.limit.map(find).unwrap_or_default());
        let has_one =
            |hit: &Hit| neighbours.has_one_for(hit, &limits.window(hit), rule.same_object);
        match worst(&hits, has_one) {
            Some((first, Match::No)) => {
                let broken = hits.iter().filter(|hit| hit.is_sure() && has_one(hit) == Match::No);
                let why = demand.failure(&first, &limits.window(&first), &reversals);
                let finding = Finding::failed(why).citing(broken.clone().map(|hit| hit.step));
                let searches = broken.map(|hit| demand.searched(hit, &limits.window(hit)));
                return searches.fold(finding.into(), Ruling::or_for_lack_of);
            }
            Some((hit, _)) if demand.side == Direction::Before || demand.limit.is_some() => {
                undecided = Some(hit.undecided().suspect());
            }
            Some((hit, _)) => undecided = undecided.or(Some(hit.undecided())),
            None => kept.push(demand.side),
        }
        cited.extend(hits.iter().map(|hit| hit.step));
    }
    let why = match cited.is_empty() {
        true => Reason::NoMatch(noun(&rule.selector)),
        false => Reason::EachHolds { noun: noun(&rule.selector), sides: kept },
    };
    undecided.unwrap_or_else(|| Finding::passed(why).citing(cited)).into()
}

/// The evidence that must be complete for a pass. More of what must precede or follow could only
/// help, but one more limit, or one more run that ended the other way, could break the rule.
pub(in crate::grade) fn needed_to_pass<'a>(
    transcript: &Transcript,
    rule: &'a Each,
) -> Vec<Need<'a>> {
    let mut needs = vec![Need::attempts(&rule.selector)];
    for demand in Demand::all_of(rule) {
        let subjects = demand.subjects(transcript);
        let steps = || subjects.iter().map(|hit| hit.step);
        let (Some(first), Some(last)) = (steps().min(), steps().max()) else { continue };
        let limit = demand.limit.map(Need::matches);
        match demand.side {
            Direction::Before => {
                let runs = demand.reversal().map(|_| Need::of(EvidencePart::Runs(demand.required)));
                needs.extend(limit.into_iter().chain(runs).map(|need| need.before(last)));
            }
            Direction::After => {
                let followers = counted(transcript, demand.required);
                let end = followers.last().map_or(first, |hit| hit.step);
                needs.extend(limit.map(|need| Need { steps: first..end + 1, ..need }));
            }
        }
    }
    needs
}

/// What the rule wants on one side of each match.
struct Demand<'a> {
    rule: &'a Each,
    side: Direction,
    required: &'a Selector,
    limit: Option<&'a Selector>,
}

impl<'a> Demand<'a> {
    fn all_of(rule: &'a Each) -> impl Iterator<Item = Self> {
        let sides = [
            (Direction::Before, &rule.preceded_by, &rule.since),
            (Direction::After, &rule.followed_by, &rule.until),
        ];
        sides.into_iter().filter_map(move |(side, required, limit)| {
            Some(Self { rule, side, required: required.as_ref()?, limit: limit.as_ref() })
        })
    }

    /// An attempt is enough to skip a precondition, but only what took place needs a follow-up.
    fn subjects<'t>(&self, transcript: &'t Transcript) -> Vec<Hit<'t>> {
        let selector = &self.rule.selector;
        let hits = match self.side {
            Direction::Before => attempted(transcript, selector),
            Direction::After => counted(transcript, selector),
        };
        in_time_order(hits, transcript, selector)
    }

    /// The runs of a required program that ended the other way, since its latest run decides.
    fn reversal(&self) -> Option<Selector> {
        let wanted = self.required.succeeded().filter(|_| self.side == Direction::Before)?;
        Some(self.required.clone().with_exit(Some(!wanted)))
    }

    fn failure(&self, hit: &Hit, window: &Window, reversals: &[Hit]) -> Reason {
        let (event, limit) = (hit.what.cite(), window.limit);
        let end = |it: &Hit| it.span.map(|span| span.end);
        let is_in_window = |run: &&Hit| {
            end(run) < hit.span.map(|it| it.start) && end(run) > limit.as_ref().and_then(end)
        };
        let reversal = reversals.iter().filter(|it| it.is_sure()).filter(is_in_window);
        match reversal.max_by_key(|run| end(run)) {
            Some(run) => Reason::LatestRunDiffers { event, run: run.what.cite() },
            None => Reason::NoNeighbour {
                event,
                noun: noun(self.required),
                side: self.side,
                same_object: self.rule.same_object,
                limit: limit.map(|limit| limit.what.cite()),
            },
        }
    }

    /// Where a match's neighbour was looked for.
    fn searched(&self, hit: &Hit, window: &Window) -> Need<'a> {
        let steps = match self.side {
            Direction::Before => window.limit.map_or(0, |it| it.step)..hit.step + 1,
            Direction::After => hit.step..window.limit.map_or(usize::MAX, |it| it.step + 1),
        };
        Need { steps, ..Need::matches(self.required) }
    }
}
