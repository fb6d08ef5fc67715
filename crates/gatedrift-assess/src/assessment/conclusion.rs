//! From the cells to the exit code.

use gatedrift_archive::Campaign;
use serde::Serialize;

use crate::tally::{Cell, GateResult, Verdict};

/// The campaign's verdict as a whole. In JSON it is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "u8")]
pub enum Conclusion {
    Pass = 0,
    Fail = 1,
    Blind = 3,
    /// Also when a limit stopped the campaign, or every cell is advisory.
    Inconclusive = 4,
}

impl From<Conclusion> for u8 {
    fn from(conclusion: Conclusion) -> Self {
        conclusion as Self
    }
}

pub(super) fn of(
    campaign: &Campaign,
    cells: &[Cell],
    gates: &[GateResult],
    hit_a_limit: bool,
) -> Conclusion {
    let deciding: Vec<&Cell> = cells.iter().filter(|cell| !cell.advisory).collect();
    let with = |verdict| deciding.iter().filter(move |cell| cell.verdict == verdict);
    // A control that does nothing fails its own checks too, and blind says better what is wrong.
    // That does not excuse a ban that it broke.
    let left_dependents_blind = |control: &Cell| {
        let relies_on_it = |gate: &&GateResult| {
            (&gate.control, &gate.tier, campaign.vouching_variant(gate.variant.as_deref()))
                == (&control.scenario, &control.tier, control.variant.as_deref())
        };
        let is_blind = |gate: &GateResult| with(Verdict::Blind).any(|cell| gate.is_for_cell(cell));
        control.gate.is_none() && gates.iter().filter(relies_on_it).any(is_blind)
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
