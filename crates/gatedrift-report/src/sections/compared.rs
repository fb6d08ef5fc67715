//! The answer of a comparison, and what it had to leave out.

use gatedrift_assess::Conclusion;
use gatedrift_assess::compare::{CellKey, Comparison, Obstacle, Shift, Skipped};

use crate::document::{Text, Tone, literal, plain, toned};
use crate::figures::count;
use crate::report::grouped;
use crate::words::InWords;

pub(crate) fn compared(comparison: &Comparison) -> Text {
    let counted = || comparison.cells.iter().filter(|cell| !cell.advisory);
    let with = |change| counted().filter(|cell| cell.change == change).count();
    let (worse, better) = (with(Shift::Worse), with(Shift::Better));
    let better_overall = comparison.overall.is_some_and(|all| all.change == Shift::Better);
    let inconclusive = |why| toned(Tone::Unsure, "INCONCLUSIVE").plain(why);
    let text = match comparison.conclusion {
        Conclusion::Fail if worse == 0 => toned(Tone::Bad, "WORSE").plain(" over all scenarios."),
        Conclusion::Fail => toned(Tone::Bad, "WORSE").plain("."),
        Conclusion::Blind => toned(Tone::Blind, "BLIND").plain(": a cell could no longer be seen."),
        Conclusion::Inconclusive if !comparison.newly_broken.is_empty() => {
            inconclusive(": a ban is newly broken, although no test shows that its rate fell.")
        }
        Conclusion::Inconclusive if counted().count() == 0 => {
            return inconclusive(": no cell that is not advisory could be compared.");
        }
        Conclusion::Inconclusive => {
            let is_gone = |cell: &Skipped| !cell.advisory && cell.why == Obstacle::OnlyBefore;
            inconclusive(if counted().any(|cell| cell.after.is_mostly_unknown()) {
                ": half or more of a cell's trials are unknown, and could hide a regression."
            } else if comparison.not_compared.iter().any(is_gone) {
                ": some cells are gone or renamed, and could hide a regression. To compare a \
                 part, name it with --tier, --variant, --scenario or --check."
            } else {
                ": a regression could have gone unseen."
            })
        }
        Conclusion::Pass if counted().count() == 0 => {
            return plain(
                "UNCHANGED: both sides have the same reused trials, so there is nothing to test.",
            );
        }
        Conclusion::Pass if better > 0 || better_overall => toned(Tone::Good, "BETTER").plain("."),
        Conclusion::Pass => {
            plain("No difference detected, which does not show that there is none.")
        }
    };
    let compared = count(counted().count(), "cell");
    let skipped = comparison.not_compared.iter().filter(|cell| !cell.advisory).count();
    let skipped = if skipped > 0 { format!("; {skipped} not compared") } else { String::new() };
    text.plain(format_args!(
        " Of {compared} tested singly: {worse} worse, {better} better{skipped}."
    ))
}

pub(crate) fn place(place: &CellKey) -> String {
    let tier = place.tier.as_ref().map(|tier| format!(" on {tier}")).unwrap_or_default();
    let variant = place.variant.as_ref().map(|variant| format!("@{variant}")).unwrap_or_default();
    format!("{}{tier}{variant}", place.scenario)
}

pub(crate) fn not_compared(comparison: &Comparison) -> Vec<Text> {
    let groups = grouped(&comparison.not_compared, |cell| (&cell.place, cell.why));
    let items = groups.into_iter().map(|((at, why), cells)| {
        let checks = cells.iter().map(|cell| literal(&cell.check));
        literal(place(at)).plain(format_args!(" ({}): ", why.words())).list(checks)
    });
    items.collect()
}
