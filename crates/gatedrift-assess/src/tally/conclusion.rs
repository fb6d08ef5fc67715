//! From the cells to the exit code.

use crate::{Cell, Conclusion, Gate, Verdict};

pub(super) fn of(cells: &[Cell], gates: &[Gate], hit_a_limit: bool) -> Conclusion {
    let deciding: Vec<&Cell> = cells.iter().filter(|cell| !cell.advisory).collect();
    let with = |verdict| deciding.iter().filter(move |cell| cell.verdict == verdict);
    // A control that does nothing fails its own checks too, and blind says better what is wrong.
    let left_dependents_blind = |control: &Cell| {
        let gates =
            gates.iter().filter(|it| it.control == control.scenario && it.tier == control.tier);
        gates.into_iter().any(|gate| {
            with(Verdict::Blind).any(|cell| {
                (&cell.scenario, &cell.tier, &cell.check)
                    == (&gate.scenario, &gate.tier, &gate.check)
            })
        })
    };
    if with(Verdict::Fail).any(|cell| !left_dependents_blind(cell)) {
        Conclusion::Fail
    } else if with(Verdict::Blind).next().is_some() {
        Conclusion::Blind
    } else if with(Verdict::Inconclusive).next().is_some() || hit_a_limit || deciding.is_empty() {
        Conclusion::Inconclusive
    } else {
        Conclusion::Pass
    }
}
