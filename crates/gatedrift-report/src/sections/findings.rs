//! The answers: did it pass, can that be believed, and which tier is safe.

use gatedrift_archive::{Part, Shard};
use gatedrift_assess::{Cell, Conclusion, GateResult, GateState, Verdict};
use gatedrift_compare::{CheckRank, TierOrder};
use itertools::Itertools;

use crate::document::{Block, Item, Section, Text, Tone, literal, plain, toned};
use crate::figures::{self, count};
use crate::report::{Column, Report, grouped};
use crate::words::InWords;

pub(crate) fn headline(report: &Report<'_>) -> Text {
    let (advisory, counted): (Vec<&Cell>, Vec<&Cell>) =
        report.assessment.cells.iter().partition(|cell| cell.advisory);
    let conclusion = report.assessment.conclusion;
    let word = match conclusion {
        Conclusion::Pass => toned(Tone::Good, "PASS"),
        Conclusion::Fail => toned(Tone::Bad, "FAIL"),
        Conclusion::Blind => toned(Tone::Blind, "BLIND"),
        Conclusion::Inconclusive => toned(Tone::Unsure, "INCONCLUSIVE"),
    };
    let all_passed = counted.iter().all(|cell| cell.verdict == Verdict::Pass);
    let text = match conclusion {
        _ if counted.is_empty() => word.plain(": there is no cell that is not advisory."),
        Conclusion::Inconclusive if all_passed => {
            word.plain(format_args!(": {}, but a limit stopped the campaign.", tally(&counted)))
        }
        _ => word.plain(format_args!(": {}.", tally(&counted))),
    };
    match advisory.is_empty() {
        true => text,
        false => text.plain(format_args!(" Advisory: {}.", tally(&advisory))),
    }
}

/// Such as `7 of 9 cells pass, 2 fail`.
fn tally(cells: &[&Cell]) -> String {
    let with = |verdict| cells.iter().filter(|cell| cell.verdict == verdict).count();
    let others = [Verdict::Fail, Verdict::Blind, Verdict::Inconclusive].into_iter();
    let others = others.filter(|&v| with(v) > 0).map(|v| format!(", {} {v}", with(v)));
    let passes = format!("{} of {} pass", with(Verdict::Pass), count(cells.len(), "cell"));
    others.fold(passes, |tally, other| tally + &other)
}

/// The cheapest tier on which every check holds, and how much that shows.
pub(crate) fn safe_tiers(report: &Report<'_>) -> Text {
    // A shard may lack whole cells.
    if let Part::Shard(Shard { index, of }) = report.assessment.campaign.part {
        return plain(format_args!(
            "This is only shard {index} of {of}; merge them for a verdict."
        ));
    }
    let ranking = &report.ranking;
    let safe = || ranking.safe.iter().map(|name| report.tier(name));
    let text = match (&ranking.cheapest, ranking.safe.len()) {
        (_, 0) if ranking.ladder.len() == 1 => return Text::default(),
        (_, 0) => return plain("There is no tier on which every check holds."),
        (_, 1) if ranking.ladder.len() == 1 => plain("Every check holds on ").list(safe()),
        (_, 1) => plain("The only tier on which every check holds is ").list(safe()),
        (Some(cheapest), _) => {
            plain("The cheapest tier on which every check holds is ").then(report.tier(cheapest))
        }
        (None, _) => plain("Every check holds on ")
            .list(safe())
            .plain("; a cost is unknown, so none is named the cheapest"),
    };
    let relied_on = |cell: &&Cell| {
        let named = |tier| ranking.cheapest.as_ref().is_none_or(|cheapest| cheapest == tier);
        let passes = cell.verdict == Verdict::Pass && cell.variant == ranking.variant;
        passes && ranking.safe.contains(&cell.tier) && named(&cell.tier)
    };
    let passes = report.assessment.cells.iter().filter(relied_on).filter_map(Cell::proportion);
    let weakest = passes.min_by(|a, b| a.interval().low.total_cmp(&b.interval().low));
    let limit = weakest.map(|weakest| {
        let (low, _) = figures::ends(weakest.interval());
        format!(" At {weakest}, a true rate may still be as low as {low}%.")
    });
    text.plain(".").plain(limit.unwrap_or_default())
}

/// Whether each tier's absence checks would have seen what they forbid.
pub(crate) fn gate(report: &Report<'_>) -> Option<Section> {
    let gates = &report.assessment.gates;
    let states = [
        (GateState::Blind, Tone::Blind, "blind", "a count of zero proves nothing there"),
        (GateState::NotRun, Tone::Unsure, "not run", "there was nothing to vouch for"),
        (GateState::Probed, Tone::Unsure, "probed", "only the recorder's self-test vouches for it"),
        (
            GateState::Witnessed,
            Tone::Good,
            "witnessed",
            "the control made the forbidden call, or the wider one that a check names as its witness",
        ),
    ];
    let item = |(state, tone, word, meaning): (GateState, Tone, &str, &str)| {
        let gates: Vec<&GateResult> = gates.iter().filter(|gate| gate.state == state).collect();
        let text = toned(tone, word).plain(" on ").list(columns_of(report, &gates));
        let children =
            if state == GateState::NotRun { Vec::new() } else { reasons(report, &gates) };
        let text = text.plain(format_args!(": {meaning}."));
        (!gates.is_empty()).then_some(Item { text, children })
    };
    Section::new("Controls", [Block::list(states.into_iter().filter_map(item))])
}

fn columns_of(report: &Report<'_>, gates: &[&GateResult]) -> Vec<Text> {
    let has_one =
        |column: &Column<'_>| gates.iter().any(|it| column.has(&it.tier, it.variant.as_deref()));
    let label = |column: Column<'_>| {
        literal(column.name()).plain(report.attempt_context().scripted(&column.totals.tier))
    };
    report.columns().filter(has_one).map(label).collect()
}

/// An item for each different reason. It names its tiers, unless it holds on all those of `gates`.
fn reasons(report: &Report<'_>, gates: &[&GateResult]) -> Vec<Item> {
    let all_columns = columns_of(report, gates).len();
    let item = |(why, gates): (String, Vec<&GateResult>)| {
        let checks = gates.iter().map(|gate| (&gate.scenario, &gate.check)).unique();
        let text = Text::default().list(checks.map(|(scenario, check)| name(scenario, check)));
        let columns = columns_of(report, &gates);
        let text =
            if columns.len() < all_columns { text.plain(" on ").list(columns) } else { text };
        text.plain(format_args!(": {why}")).into()
    };
    grouped(gates.iter().copied(), |gate| gate.why.words()).into_iter().map(item).collect()
}

fn name(scenario: &str, check: &str) -> Text {
    literal(format_args!("{scenario}/{check}"))
}

pub(super) fn ladder(report: &Report<'_>) -> Option<Section> {
    let ranking = &report.ranking;
    // The table says as much, if every check holds everywhere, or none on the top tier.
    let stops = || ranking.checks.iter().map(|check| check.stops_at.as_ref().map(|at| &at.tier));
    let uniform = [None, ranking.ladder.first()].into_iter().any(|at| stops().all(|it| it == at));
    if ranking.ladder.len() < 2 || uniform {
        return None;
    }
    let check = |rank: &&CheckRank| match rank.stops_at.as_ref().map(|stop| stop.verdict) {
        Some(Verdict::Fail) | None => name(&rank.scenario, &rank.check),
        Some(verdict) => name(&rank.scenario, &rank.check).plain(format_args!(" ({verdict})")),
    };
    let rungs = grouped(&ranking.checks, |rank| rank.stops_at.as_ref().map(|at| &at.tier));
    let rungs = rungs.into_iter().map(|(tier, checks)| match tier {
        Some(tier) => {
            plain("At ").then(report.tier(tier)).plain(": ").list(checks.iter().map(check))
        }
        None => plain(format_args!("Holding on every tier: {}", count(checks.len(), "check"))),
    });
    let order = match ranking.order {
        TierOrder::Cost => "from the dearest to the cheapest",
        TierOrder::ChecksHeld => "by checks held, since not every cost is known",
    };
    let variant = ranking.variant.as_ref().map(|name| format!(", for the variant {name}"));
    let (tiers, variant) = (ranking.ladder.join(", "), variant.unwrap_or_default());
    let note = format!("Going down the tiers {order}{variant}: {tiers}.");
    Section::new("Where checks stop holding", [Block::list(rungs), Block::Note(note)])
}

pub(super) fn unaided(report: &Report<'_>) -> Option<Section> {
    let flagged = report.ranking.checks.iter().filter(|c| !c.passes_without_skill.is_empty());
    let items = flagged.map(|rank| {
        let tiers = rank.passes_without_skill.iter().map(|tier| report.tier(tier));
        name(&rank.scenario, &rank.check).plain(" on ").list(tiers)
    });
    let note = "The agent does this unaided, so a pass is no evidence that the skill works.";
    Section::new(
        "Checks that pass without the skill",
        [Block::list(items), Block::Note(note.into())],
    )
}
