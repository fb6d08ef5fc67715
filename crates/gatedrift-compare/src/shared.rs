//! Trials that both sides have, since one campaign reused them. They are no independent evidence.

use std::collections::HashSet;

use gatedrift_archive::{AttemptDir, Difference, TrialId};
use jiff::Timestamp;

use crate::side::{Side, grade_alike};
use gatedrift_assess::{Assessment, Cell, Graded, Trial};

/// The two sides' results, with each shared trial counted only before.
pub(crate) struct Unshared {
    pub assessments: [Assessment; 2],
    /// Whether a cell that counts has only shared trials after, and so is unchanged.
    pub has_unchanged: bool,
    pub difference: Option<Difference>,
}

impl Unshared {
    /// `None` if no trial is shared.
    pub(crate) fn of(before: Side<'_>, after: Side<'_>) -> Option<Self> {
        let shared = shared_trials(before, after);
        if shared.is_empty() {
            return None;
        }
        let is_shared = |cell: &Cell, graded: &Graded| {
            let Cell { scenario, tier, variant, .. } = cell;
            let (scenario, tier, variant) = (scenario.clone(), tier.clone(), variant.clone());
            shared.contains(&TrialId { scenario, tier, variant, index: graded.index })
        };
        let key = |cell: &Cell| {
            (cell.scenario.clone(), cell.tier.clone(), cell.variant.clone(), cell.check.clone())
        };
        let earlier = before.cells_by_key();
        let is_unchanged = |(place, cell): &(_, &Cell)| {
            let Some(old) = earlier.get(&(Clone::clone(place), &cell.check)) else { return false };
            let checks = before.check(old).zip(after.check(cell));
            checks.is_some_and(|(a, b)| grade_alike(a, b))
                && cell.trials.iter().all(|graded| {
                    is_shared(cell, graded)
                        && old
                            .trials
                            .iter()
                            .any(|it| (it.index, it.grade) == (graded.index, graded.grade))
                })
        };
        let unchanged = Vec::from_iter(after.cells().filter(is_unchanged).map(|(_, cell)| cell));
        let has_unchanged =
            unchanged.iter().any(|cell| !after.advisory(cell) && cell.proportion().is_some());
        let unchanged: HashSet<_> = unchanged.into_iter().map(key).collect();

        let mut assessments = [before, after].map(|side| side.assessment.clone());
        for assessment in &mut assessments {
            assessment.cells.retain(|cell| !unchanged.contains(&key(cell)));
        }
        for cell in &mut assessments[1].cells {
            let fresh =
                Vec::from_iter(cell.trials.iter().filter(|it| !is_shared(cell, it)).cloned());
            // Shared trials that are graded anew, by an edited check or another judge, stay.
            if !fresh.is_empty() {
                cell.counts = fresh.iter().map(|graded| graded.grade).collect();
                cell.trials = fresh;
            }
        }
        let what = "the trials that both sides share, which are counted only before";
        let difference =
            Difference::of(what, [format!("{} counted", shared.len()), "left out".into()]);
        Some(Self { assessments, has_unchanged, difference })
    }
}

fn shared_trials<'a>(before: Side<'_>, after: Side<'a>) -> HashSet<&'a TrialId> {
    let [old, new] = [before, after].map(|side| &side.assessment.archive);
    if old.root() == new.root() || (before.tier, before.variant) != (after.tier, after.variant) {
        return HashSet::new();
    }
    let is_shared = |trial: &&Trial| {
        let (Some(path), id) = (&trial.dir, &trial.id) else { return false };
        let dir = AttemptDir { number: trial.attempts, path: path.clone() };
        let marks = [old, new].map(|archive| archive.reused(&dir));
        let started = |side: usize| -> Option<Timestamp> {
            marks[side].or_else(|| Some([old, new][side].evidence(&dir).record?.started))
        };
        after.place(&id.scenario, &id.tier, id.variant.as_deref()).is_some()
            && marks.iter().any(Option::is_some)
            && started(0) == started(1)
    };
    after.assessment.trials.iter().filter(is_shared).map(|trial| &trial.id).collect()
}
