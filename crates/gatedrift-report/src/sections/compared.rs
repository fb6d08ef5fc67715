//! The answer of a comparison, and what it had to leave out.

use gatedrift_assess::Conclusion;
use gatedrift_compare::{CellKey, Comparison, MarginVerdict, Obstacle, Shift, Skipped};

use crate::document::{Text, Tone, literal, plain, toned};
use crate::figures::{self, count};
use crate::report::grouped;
use crate::words::InWords;

pub(crate) fn shift(change: Shift) -> Text {
    match change {
        Shift::Worse => toned(Tone::Bad, change),
        Shift::Better => toned(Tone::Good, change),
        Shift::NotDetected => Text::default().faint(change),
    }
}

pub(crate) fn compared(comparison: &Comparison) -> Text {
    match comparison.margin.filter(|_| comparison.cells.iter().any(|cell| !cell.advisory)) {
        Some(margin) => by_margin(comparison, margin),
        None => by_change(comparison),
    }
}

fn by_margin(comparison: &Comparison, margin: f64) -> Text {
    let points = format!("{} points", figures::number(margin * 100.0));
    let text = match comparison.conclusion {
        Conclusion::Pass => toned(Tone::Good, "WITHIN THE MARGIN")
            .plain(format_args!(": every rate is shown to fall by {points} at most.")),
        Conclusion::Fail => {
            toned(Tone::Bad, "WORSE").plain(format_args!(" by more than {points}."))
        }
        Conclusion::Blind => toned(Tone::Blind, "BLIND").plain(": a cell could no longer be seen."),
        Conclusion::Inconclusive => toned(Tone::Unsure, "INCONCLUSIVE")
            .plain(format_args!(": a fall of more than {points} is not ruled out.")),
    };
    let counted = || comparison.cells.iter().filter(|cell| !cell.advisory);
    let [within, beyond, undecided] =
        [MarginVerdict::Within, MarginVerdict::Beyond, MarginVerdict::Undecided]
            .map(|verdict| counted().filter(|cell| cell.margin == Some(verdict)).count());
    let (cells, skipped) = (count(counted().count(), "cell"), skipped(comparison));
    text.plain(format_args!(
        " Of {cells}: {within} within, {beyond} beyond, {undecided} undecided{skipped}."
    ))
}

fn skipped(comparison: &Comparison) -> String {
    match comparison.not_compared.iter().filter(|cell| !cell.advisory).count() {
        0 => String::new(),
        skipped => format!("; {skipped} not compared"),
    }
}

fn by_change(comparison: &Comparison) -> Text {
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
    let skipped = skipped(comparison);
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
