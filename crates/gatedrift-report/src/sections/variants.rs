//! Each variant against its baseline: what it changed, and what difference that made.

use gatedrift_assess::{Cell, Verdict};
use gatedrift_compare::{Compared, ComparedVariant, FileEdit, Shift, VariantComparison};
use gatedrift_spec::path::shown;
use itertools::Itertools;

use super::compared::shift;
use crate::document::{Block, Entry, Item, Row, Section, Table, Text, Tone, literal, plain, toned};
use crate::figures::{self, count};
use crate::inert::quoted;
use crate::report::{Report, grouped};
use crate::row::Limit;

/// How many findings, edited files, and removed or added lines of a file are shown.
const SHOWN: usize = 3;

const NOTE: &str = "Passed of decided trials, and the difference in percentage points, with its 95% \
    interval. Only p decides: it is Fisher's exact test, with Holm's correction over this table.";

pub(crate) fn variants(report: &Report<'_>) -> Option<Section> {
    let comparison = report.variants.as_ref()?;
    let changes = comparison.variants.iter().map(|it| what_changed(report, it));
    let mut blocks = vec![
        Block::list(findings(report, comparison)),
        table(report, comparison),
        Block::Note(NOTE.into()),
        Block::list(changes),
    ];
    blocks.extend(confirmation(report, comparison).into_iter().flatten());
    Section::new("Variants", blocks)
}

fn findings(report: &Report<'_>, comparison: &VariantComparison) -> Vec<Text> {
    let all = comparison.variants.iter().flat_map(|it| it.cells.iter().map(move |cell| (it, cell)));
    let found = all.filter(|(_, cell)| cell.change != Shift::NotDetected);
    let found = Vec::from_iter(found.sorted_by_key(|(_, cell)| cell.advisory));
    let finding = |(variant, cell): &(&ComparedVariant, &Compared)| {
        let (before, after) = (cell.before.proportion, cell.after.proportion);
        literal(&variant.variant)
            .plain(" made a difference: ")
            .literal(format_args!("{}/{}", cell.place.scenario, cell.check))
            .plain(" is ")
            .then(shift(cell.change))
            .plain(" on ")
            .then(report.tier(cell.place.tier.as_deref().unwrap_or_default()))
            .plain(format_args!(", {after} against {before} in "))
            .literal(&variant.baseline)
            .plain(".")
    };
    let mut lines = Vec::from_iter(found.iter().take(SHOWN).map(finding));
    match found.len() {
        0 if comparison.trials_needed.is_some() => {}
        0 => {
            lines.push(plain("No difference was detected, which does not show that there is none."))
        }
        1..=SHOWN => {}
        all => lines
            .push(plain(format_args!("The table has {}.", count(all - SHOWN, "more difference")))),
    }
    lines.extend(comparison.trials_needed.map(|needed| {
        toned(Tone::Unsure, "Too few trials").plain(format_args!(
": in some cell, even a fall from all to none could be chance. That takes {needed} decided trials to show."))
}));
    lines
}

fn table(report: &Report<'_>, comparison: &VariantComparison) -> Block {
    let others = comparison.variants.iter().map(|it| Entry {
        text: literal(&it.variant),
        note: if it.baseline == comparison.main {
            String::new()
        } else {
            format!("against {}", it.baseline)
        },
    });
    let columns = [literal(&comparison.main).into()].into_iter().chain(others).collect();
    let names =
        [&comparison.main].into_iter().chain(comparison.variants.iter().map(|it| &it.variant));
    let rules = grouped(&report.assessment.cells, |cell| (&cell.scenario, &cell.tier, &cell.check));
    let row = |((scenario, tier, check), cells): ((&String, &String, &String), Vec<&Cell>)| {
        let of = |name| cells.iter().find(|cell| cell.variant.as_ref() == Some(name));
        let entries = names
            .clone()
            .map(|name| of(name).map_or_else(|| plain("–").into(), |it| entry(report, it)));
        Row {
            group: Some(format!("{scenario} on {}", report.tier(tier).words())),
            label: literal(check).into(),
            entries: entries.collect(),
        }
    };
    let rows = rules.into_iter().filter(|(_, cells)| cells.len() > 1).map(row).collect();
    Block::Table(Table { corner: "Check", columns, rows })
}

fn entry(report: &Report<'_>, cell: &Cell) -> Entry {
    let rate = match cell.proportion() {
        Some(proportion) => plain(proportion),
        None if cell.verdict == Verdict::Blind => Text::default().faint("blind"),
        None => Text::default().faint("no rate"),
    };
    let caveats = figures::caveats(cell);
    let Some((_, compared)) = report.against_baseline(cell) else {
        return Entry { text: rate, note: caveats };
    };
    let (points, interval) =
        (figures::points(compared.difference), figures::points_interval(compared.interval));
    let mut text = rate.plain(format_args!(", {points} ")).faint(format_args!("({interval})"));
    if compared.change != Shift::NotDetected {
        text = text.plain(" ").then(shift(compared.change));
    }
    let notes = [format!("p {}", figures::p_value(compared.p_holm)), caveats];
    Entry { text, note: notes.iter().filter(|it| !it.is_empty()).join(", ") }
}

fn what_changed(report: &Report<'_>, variant: &ComparedVariant) -> Item {
    let (assessment, name) = (report.assessment, Some(variant.variant.as_str()));
    let mut changes = Vec::new();
    if let Some(pressure) = assessment
        .scenarios
        .iter()
        .find_map(|it| it.pressure(name))
        .filter(|_| variant.pressure.is_some())
    {
        let named = plain("the pressure ").literal(&pressure.name);
        changes.push(pressure.description.as_ref().map_or(named, plain));
    }
    let [source, baseline] = [name, Some(&variant.baseline)]
        .map(|it| assessment.campaign.variant(it).map(|it| &it.source));
    if source != baseline || changes.is_empty() {
        changes.extend(source.map(plain));
    }
    let more = variant.edits.len().checked_sub(SHOWN).filter(|&more| more > 0);
    let more = more.map(|more| plain(format_args!("and {}", count(more, "more file"))).into());
    Item {
        text: literal(&variant.variant).plain(": ").list(changes),
        children: variant.edits.iter().take(SHOWN).flat_map(edit).chain(more).collect(),
    }
}

fn edit(FileEdit { path, removed, added }: &FileEdit) -> Vec<Item> {
    let lines = |verb: &str, lines: &[String]| {
        let quotes = lines.iter().take(SHOWN).map(|line| literal(Limit::QUOTE.clip(line)));
        let more = (lines.len() > SHOWN).then(|| plain(count(lines.len() - SHOWN, "more line")));
        Vec::from_iter(quotes.chain(more).map(|words| literal(path).plain(verb).then(words)))
    };
    let found = [lines(" loses: ", removed), lines(" gains: ", added)].concat();
    let found = if found.is_empty() { vec![literal(path).plain(" differs")] } else { found };
    found.into_iter().map(Item::from).collect()
}

fn confirmation(report: &Report<'_>, comparison: &VariantComparison) -> Option<[Block; 2]> {
    let best = comparison
        .variants
        .iter()
        .find(|it| comparison.best_wording.as_ref() == Some(&it.variant))?;
    let advice = plain("Of the other wordings, ").literal(&best.variant).plain(
        " did best. The best of several is flattered by chance, so confirm it on fresh trials:",
    );
    let campaign = &report.assessment.campaign;
    let tiers =
        campaign.tiers.iter().map(|tier| format!("--tier {}", quoted(&tier.name))).join(" ");
    let [matrix, baseline, best] =
        [shown(&campaign.matrix).as_str(), &best.baseline, &best.variant].map(quoted);
    let trials = campaign.trials;
    let command = format!(
        "gatedrift run {matrix} --variant {baseline} --variant {best} {tiers} --trials {trials}"
    );
    Some([Block::list([advice]), Block::Command(command)])
}
