//! The `each` rule, with `preceded_by` and `followed_by`.

use gatedrift_calls::{CallSelector as Selector, Match};
use gatedrift_spec::Neighbours;

use super::hits::{Hit, attempted, concerns, counted, in_time_order, noun, worst};
use crate::evidence::Transcript;
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::Need;

#[derive(Clone, Copy)]
enum Direction {
    Before,
    After,
}

pub(in crate::grade) fn grade<'a>(
    transcript: &Transcript,
    selector: &Selector,
    Neighbours { preceded_by, followed_by, .. }: Neighbours<'a>,
    same_object: bool,
) -> Ruling<'a> {
    let sides = [(Direction::Before, preceded_by), (Direction::After, followed_by)];
    let (mut undecided, mut cited, mut kept) = (None, Vec::new(), Vec::new());
    for (direction, required) in sides {
        let Some(required) = required else { continue };
        // An attempt is enough to skip a precondition, but only what took place needs a follow-up.
        let (hits, verb, participle) = match direction {
            Direction::Before => (attempted(transcript, selector), "precede", "preceded"),
            Direction::After => (counted(transcript, selector), "follow", "followed"),
        };
        let hits = in_time_order(hits, transcript, selector);
        let others = in_time_order(counted(transcript, required), transcript, required);
        match worst(&hits, |hit| has_neighbour(hit, &others, direction, same_object)) {
            Some((hit, Match::No)) => {
                let object = if same_object { " on that object" } else { "" };
                let what = format!("the {} that must {verb} it{object}", noun(required));
                let need = match direction {
                    Direction::Before => Need::matches(required).before(hit.step),
                    Direction::After => Need::matches(required).after(hit.step),
                };
                let why = format!("{} came without {what}", hit.what.cite());
                return Finding::failed(why).citing([hit.step]).for_lack_of([need]);
            }
            Some((hit, _)) if matches!(direction, Direction::Before) => {
                undecided = Some(hit.undecided().suspect());
            }
            Some((hit, _)) => undecided = undecided.or(Some(hit.undecided())),
            None => kept.push(participle),
        }
        cited.extend(hits.iter().map(|hit| hit.step));
    }
    let why = match cited.is_empty() {
        true => format!("no matching {}", noun(selector)),
        false => {
            format!("each matching {} was {} as it must be", noun(selector), kept.join(" and "))
        }
    };
    undecided.unwrap_or_else(|| Finding::passed(why).citing(cited)).into()
}

/// `others` are in the order of their time.
fn has_neighbour(hit: &Hit, others: &[Hit], direction: Direction, same_object: bool) -> Match {
    if hit.time.is_none() {
        return Match::any(others.iter().map(|other| other.sure)).min(Match::Maybe);
    }
    let timed = &others[others.partition_point(|other| other.time.is_none())..];
    let side = match direction {
        Direction::Before => &timed[..timed.partition_point(|other| other.time < hit.time)],
        Direction::After => &timed[timed.partition_point(|other| other.time <= hit.time)..],
    };
    let any = match side.iter().any(Hit::is_sure) {
        true => Match::Yes,
        false => Match::from(!side.is_empty()).min(Match::Maybe),
    };
    let covered = |object: &String| {
        let concerning = |it: &Hit| Some(it.sure.min(concerns(&it.operation()?.call, object)));
        Match::any(side.iter().filter_map(concerning))
    };
    match hit.operation().filter(|_| same_object).map(|it| it.call.objects.as_slice()) {
        None => any,
        Some([]) => any.min(Match::Maybe),
        Some(objects) => Match::all(objects.iter().map(covered)),
    }
}
