//! Tests each cell of one side against the same cell of the other.

use std::collections::{BTreeSet, HashMap, HashSet};

use gatedrift_spec::Better;

use crate::comparison::{
    BrokenBan, CellKey, CellRate, Compared, Comparison, MeasureChange, Obstacle, Overall, Shift,
    Skipped,
};
use crate::reliability::clean;
use crate::shared::Unshared;
use crate::side::{Side, grade_alike};
use gatedrift_assess::is_ban;
use gatedrift_assess::stats::{ALPHA, ExactTest, Proportion, holm, stratified_fall};
use gatedrift_assess::{Cell, Conclusion, Measured, Verdict};

/// The version of `compare --json`.
const FORMAT: u32 = 1;

pub fn compare(before: Side<'_>, after: Side<'_>, test: ExactTest) -> Comparison {
    let mut comparison = match Unshared::of(before, after) {
        None => compare_independent(before, after, false, test),
        Some(Unshared { assessments: [old, new], has_unchanged, difference }) => {
            let (before, after) =
                (Side { assessment: &old, ..before }, Side { assessment: &new, ..after });
            let mut comparison = compare_independent(before, after, has_unchanged, test);
            comparison.changes.extend(difference);
            comparison
        }
    };
    comparison.newly_broken = newly_broken(before, after);
    if comparison.conclusion == Conclusion::Pass && !comparison.newly_broken.is_empty() {
        comparison.conclusion = Conclusion::Inconclusive;
    }
    comparison
}

/// A violation was seen, so it needs no test, and no rate on the side before.
fn newly_broken(before: Side<'_>, after: Side<'_>) -> Vec<BrokenBan> {
    let earlier = before.cells_by_key();
    let is_new = |(place, cell): &(CellKey, &Cell)| {
        cell.verdict == Verdict::Fail
            && !after.advisory(cell)
            && after.check(cell).is_some_and(is_ban)
            && earlier
                .get(&(place.clone(), &cell.check))
                .is_none_or(|it| it.verdict != Verdict::Fail)
    };
    let broken = after.cells().filter(is_new);
    broken.map(|(place, cell)| BrokenBan { place, check: cell.check.clone() }).collect()
}

/// `has_unchanged` says that some cells were left out for having the very same trials.
fn compare_independent(
    before: Side<'_>,
    after: Side<'_>,
    has_unchanged: bool,
    test: ExactTest,
) -> Comparison {
    let (mut cells, not_compared) = pair_cells(before, after, test);
    correct(cells.iter_mut().collect());
    let counted: Vec<&Compared> = cells.iter().filter(|cell| !cell.advisory).collect();
    let overall = overall([before, after], &counted);
    let may_hide_a_fall = (counted.is_empty() && !has_unchanged)
        || counted.iter().any(|cell| cell.may_hide_a_fall(counted.len(), test))
        || skipped_may_hide_a_fall(&not_compared, before, after);
    let scripted = before.tiers().chain(after.tiers()).filter(|tier| tier.scripted);
    Comparison {
        format: FORMAT,
        conclusion: conclude(&counted, overall, &not_compared, may_hide_a_fall),
        test,
        margin: None,
        scripted: scripted.map(|t| t.name.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
        changes: before.differences(after),
        measures: measures(before, after),
        trials_needed: trials_needed(&counted, test),
        cells,
        overall,
        not_compared,
        newly_broken: Vec::new(),
    }
}

/// The cells that can be compared, not yet corrected, and those that cannot.
pub(crate) fn pair_cells(
    before: Side<'_>,
    after: Side<'_>,
    test: ExactTest,
) -> (Vec<Compared>, Vec<Skipped>) {
    let (mut cells, mut not_compared) = (Vec::new(), Vec::new());
    let mut unmatched = before.cells_by_key();
    for (place, cell) in after.cells() {
        let earlier = unmatched.remove(&(place.clone(), &cell.check));
        let (check, advisory) = (cell.check.clone(), after.advisory(cell));
        match earlier.map_or(Err(Obstacle::OnlyAfter), |old| samples((before, old), (after, cell)))
        {
            Ok(samples) => cells.push(Compared::new(place, cell, advisory, samples, test)),
            Err(why) => not_compared.push(Skipped { place, check, advisory, why }),
        }
    }
    for (place, cell) in before.cells() {
        if unmatched.contains_key(&(place.clone(), &cell.check)) {
            let (check, advisory) = (cell.check.clone(), before.advisory(cell));
            not_compared.push(Skipped { place, check, advisory, why: Obstacle::OnlyBefore });
        }
    }
    (cells, not_compared)
}

fn samples(before: (Side<'_>, &Cell), after: (Side<'_>, &Cell)) -> Result<[CellRate; 2], Obstacle> {
    let sample = |cell: &Cell, blind, unmeasured| match cell.proportion() {
        Some(proportion) => Ok(CellRate { proportion, unknown: cell.counts.unknown }),
        None => Err(if cell.verdict == Verdict::Blind { blind } else { unmeasured }),
    };
    let samples = [
        sample(before.1, Obstacle::BlindBefore, Obstacle::UnmeasuredBefore)?,
        sample(after.1, Obstacle::BlindAfter, Obstacle::UnmeasuredAfter)?,
    ];
    let checks = before.0.check(before.1).zip(after.0.check(after.1));
    if !checks.is_some_and(|(a, b)| grade_alike(a, b)) {
        Err(Obstacle::CheckChanged)
    } else if before.1.stopped_early || after.1.stopped_early {
        Err(Obstacle::StoppedEarly)
    } else {
        Ok(samples)
    }
}

impl Compared {
    /// Not yet corrected, or decided.
    fn new(
        place: CellKey,
        cell: &Cell,
        advisory: bool,
        samples: [CellRate; 2],
        test: ExactTest,
    ) -> Self {
        let [before, after] = samples;
        let p = test.p_value(before.proportion, after.proportion);
        Self {
            place,
            check: cell.check.clone(),
            kind: cell.kind,
            advisory,
            before,
            after,
            difference: after.proportion.rate() - before.proportion.rate(),
            interval: after.proportion.difference_interval(before.proportion),
            p,
            p_holm: p,
            change: Shift::NotDetected,
            margin: None,
        }
    }

    /// Whether any outcome of so few trials could be significant among `family` comparisons.
    fn detectable(&self, family: usize, test: ExactTest) -> bool {
        collapse_shows([self.before.proportion.n(), self.after.proportion.n()], family, test)
    }

    /// Whether there may be a regression here that the test could not find.
    fn may_hide_a_fall(&self, family: usize, test: ExactTest) -> bool {
        let CellRate { proportion: after, unknown } = self.after;
        let at_worst = Proportion::new(after.k(), after.n() - after.k() + unknown);
        let unknowns_decide = at_worst.is_some_and(|worst| {
            unknown > self.before.unknown
                && worst.rate() < self.before.proportion.rate()
                && test.p_value(self.before.proportion, worst) * family as f64 <= ALPHA
        });
        let is_unproven_collapse = self.difference == -1.0 && !self.detectable(family, test);
        self.after.is_mostly_unknown() || unknowns_decide || is_unproven_collapse
    }
}

/// Whether a regression may be among the cells that could not be compared.
fn skipped_may_hide_a_fall(skipped: &[Skipped], before: Side<'_>, after: Side<'_>) -> bool {
    let [old, new] = [before, after].map(Side::cells_by_key);
    let places_after: HashSet<&CellKey> = new.keys().map(|(place, _)| place).collect();
    let counted = || skipped.iter().filter(|cell| !cell.advisory);
    let fails_now = |cell: &Skipped| {
        new.get(&(cell.place.clone(), &cell.check)).is_some_and(|it| it.verdict == Verdict::Fail)
    };
    counted().any(|cell| {
        let key = (cell.place.clone(), &cell.check);
        let passed_before = old.get(&key).is_some_and(|old| old.verdict == Verdict::Pass);
        match cell.why {
            Obstacle::UnmeasuredAfter | Obstacle::BlindAfter => true,
            // A whole tier, variant or scenario is gone, or a check was renamed and now fails.
            Obstacle::OnlyBefore => {
                let is_new_here =
                    |it: &&Skipped| it.place == cell.place && it.why == Obstacle::OnlyAfter;
                !places_after.contains(&cell.place)
                    || (passed_before && counted().filter(is_new_here).any(fails_now))
            }
            Obstacle::CheckChanged => passed_before && fails_now(cell),
            Obstacle::StoppedEarly => old.get(&key).zip(new.get(&key)).is_some_and(|(old, new)| {
                new.verdict == Verdict::Inconclusive
                    || (new.verdict != Verdict::Pass && (passed_before || new.rate < old.rate))
            }),
            Obstacle::BlindBefore | Obstacle::UnmeasuredBefore | Obstacle::OnlyAfter => false,
        }
    })
}

/// Advisory cells are corrected among all the cells, and the others only among themselves.
pub(crate) fn correct(mut cells: Vec<&mut Compared>) {
    decide(&mut cells);
    cells.retain(|cell| !cell.advisory);
    decide(&mut cells);
}

fn decide(family: &mut [&mut Compared]) {
    let adjusted = holm(&family.iter().map(|cell| cell.p).collect::<Vec<_>>());
    for (cell, p_holm) in family.iter_mut().zip(adjusted) {
        cell.p_holm = p_holm;
        cell.change = change(p_holm, cell.difference < 0.0);
    }
}

fn change(p: f64, fell: bool) -> Shift {
    match (p <= ALPHA, fell) {
        (false, _) => Shift::NotDetected,
        (true, true) => Shift::Worse,
        (true, false) => Shift::Better,
    }
}

fn overall(sides: [Side<'_>; 2], counted: &[&Compared]) -> Option<Overall> {
    let cells = sides.map(Side::cells_by_key);
    let pair = |compared: &[&Compared]| {
        let [before, after] = cells.each_ref().map(|cells| {
            let own = compared.iter().map(|it| cells[&(it.place.clone(), &it.check)]);
            clean(&own.collect::<Vec<_>>())
        });
        Some([before?, after?])
    };
    let pairs: Vec<_> = counted.chunk_by(|a, b| a.place == b.place).filter_map(pair).collect();
    let reversed: Vec<_> = pairs.iter().map(|&[before, after]| [after, before]).collect();
    let (fall, rise) = (stratified_fall(&pairs), stratified_fall(&reversed));
    let p_adjusted = (2.0 * fall.min(rise) * counted.len() as f64).min(1.0);
    let total = |side: usize| {
        let sum =
            |count: fn(Proportion) -> u32| pairs.iter().map(|it| count(it[side])).sum::<u32>();
        Proportion::new(sum(Proportion::k), sum(Proportion::n) - sum(Proportion::k))
    };
    let (before, after, change) = (total(0)?, total(1)?, change(p_adjusted, fall < rise));
    (pairs.len() > 1).then_some(Overall { before, after, p_adjusted, change })
}

fn collapse_shows([before, after]: [u32; 2], family: usize, test: ExactTest) -> bool {
    let extremes = Proportion::new(before, 0).zip(Proportion::new(0, after));
    extremes.is_some_and(|(all, none)| test.p_value(all, none) * family as f64 <= ALPHA)
}

pub(crate) fn trials_needed(counted: &[&Compared], test: ExactTest) -> Option<u32> {
    let family = counted.len();
    let short = counted.iter().any(|cell| !cell.detectable(family, test));
    short.then(|| trials_to_detect_a_collapse(family, test))
}

/// The fewest trials a side with which a fall from all to none shows among `family` comparisons.
pub fn trials_to_detect_a_collapse(family: usize, test: ExactTest) -> u32 {
    (1..).find(|&n| collapse_shows([n, n], family, test)).expect("p falls towards zero")
}

fn conclude(
    counted: &[&Compared],
    overall: Option<Overall>,
    skipped: &[Skipped],
    may_hide_a_fall: bool,
) -> Conclusion {
    let lost = |why| skipped.iter().any(|cell| !cell.advisory && cell.why == why);
    let mut changes = counted.iter().map(|cell| cell.change).chain(overall.map(|all| all.change));
    if changes.any(|change| change == Shift::Worse) {
        Conclusion::Fail
    } else if lost(Obstacle::BlindAfter) {
        Conclusion::Blind
    } else if may_hide_a_fall {
        Conclusion::Inconclusive
    } else {
        Conclusion::Pass
    }
}

fn measures(before: Side<'_>, after: Side<'_>) -> Vec<MeasureChange> {
    fn of(side: Side<'_>) -> impl Iterator<Item = (CellKey, &Measured)> {
        let measures = side.assessment.measures.iter();
        measures
            .filter_map(move |m| Some((side.place(&m.scenario, &m.tier, m.variant.as_deref())?, m)))
    }
    let earlier: HashMap<_, _> = of(before).map(|(place, m)| ((place, &m.measure), m)).collect();
    let change = |(place, new): (CellKey, &Measured)| {
        let old = earlier.get(&(place.clone(), &new.measure))?;
        let (before, after) = (old.mean?, new.mean?);
        Some(MeasureChange {
            place,
            measure: new.measure.clone(),
            better: new.better,
            built_in: new.built_in,
            before,
            before_n: old.n,
            after,
            after_n: new.n,
            improved: (before != after)
                .then_some((after > before) == (new.better == Better::Higher)),
        })
    };
    of(after).filter_map(change).collect()
}
