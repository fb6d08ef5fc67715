//! Which checks each part of a skill holds up, for a terminal.

use gatedrift_assess::{Conclusion, Counts};
use gatedrift_compare::{Ablated, Ablation, Fall, PartVerdict, Unseen};
use gatedrift_spec::Part;

use crate::document::{Block, Item, Section, Text, Tone, literal, plain, toned};
use crate::figures::{self, count};
use crate::screen::Screen;
use crate::words::InWords;

/// The most characters shown of a part's words.
const WORDS: usize = 60;
/// The most checks named for one reason that a part is undecided.
const NAMED: usize = 3;

pub fn ablation(ablation: &Ablation) -> String {
    let mut screen = Screen::new("".into());
    let tiers = ablation.parts.chunk_by(|a, b| a.tier == b.tier);
    let sections = tiers.map(|parts| tier(ablation, parts));
    let not_measured = Block::list(ablation.not_measured.iter().map(|it| plain(it.words())));
    let sections = sections.chain([Section::new("Not measured", [not_measured])]);
    sections.flatten().for_each(|section| screen.section(&section));
    screen.paragraph(&headline(ablation));
    screen.finish()
}

/// The parts that a campaign is to go without, a line each.
pub fn parts(parts: &[Part]) -> String {
    parts.iter().map(|part| format!("  {:<14}{}\n", part.id, place(part))).collect()
}

fn place(part: &Part) -> String {
    excerpt_at(part.line, &part.text)
}

pub(crate) fn excerpt_at(line: usize, text: &str) -> String {
    let cut = if text.chars().count() > WORDS { "…" } else { "" };
    format!("line {line}: {text:.WORDS$}{cut}")
}

fn tier(ablation: &Ablation, parts: &[Ablated]) -> Option<Section> {
    let Ablated { tier, advisory, .. } = parts.first()?;
    let scripted = if ablation.scripted.contains(tier) { " (scripted)" } else { "" };
    let advisory = if *advisory { " (advisory)" } else { "" };
    let title = format!("Parts of {} on {tier}{scripted}{advisory}", ablation.skill);
    let note = parts.iter().any(|part| part.verdict == PartVerdict::NotCovered).then(|| {
        Block::Note(format!(
            "Not covered: at N={}, no check that ran fails more often without it. Either none \
             tests it, or another part says the same, or the agent does it unprompted.",
            ablation.trials
        ))
    });
    Section::new(&title, [Block::list(parts.iter().map(part))].into_iter().chain(note))
}

fn part(ablated: &Ablated) -> Item {
    let (tone, verdict) = match ablated.verdict {
        PartVerdict::Covered => (Tone::Good, "covered"),
        PartVerdict::NotCovered => (Tone::Bad, "not covered"),
        PartVerdict::Undecided => (Tone::Unsure, "undecided"),
    };
    let name = literal(&ablated.part.id).plain(" ").then(toned(tone, verdict));
    let children = match ablated.verdict {
        PartVerdict::Undecided => doubts(ablated),
        _ => ablated.holds_up.iter().map(fall).collect(),
    };
    Item {
        text: name.faint(format_args!("  {}", place(&ablated.part))),
        children: children.into_iter().map(Item::from).collect(),
    }
}

fn fall(fall: &Fall) -> Text {
    let share = |counts: Counts| match (counts.passed + counts.failed, counts.unknown) {
        (0, 0) => "not applicable".into(),
        (n, 0) => format!("{}/{n}", counts.passed),
        (n, unknown) => format!("{}/{n} and {unknown} unknown", counts.passed),
    };
    let (with, without) = (share(fall.with), share(fall.without));
    plain("holds up ")
        .literal(format_args!("{}/{}", fall.scenario, fall.check))
        .plain(format_args!(": {with} with it, {without} without"))
        .faint(if fall.significant { "" } else { " (could be chance)" })
}

fn doubts(ablated: &Ablated) -> Vec<Text> {
    let reasons = [
        (Unseen::Blind, "blind"),
        (Unseen::Unmeasured, "not measured in every trial"),
        (Unseen::NeverPasses, "never passed with the whole skill"),
        (Unseen::NoLongerApplies, "not applicable without it"),
    ];
    let line = |(why, reason): (Unseen, &str)| {
        let doubts = Vec::from_iter(ablated.undecided.iter().filter(|doubt| doubt.why == why));
        let names = doubts.iter().map(|it| literal(format_args!("{}/{}", it.scenario, it.check)));
        let more = (doubts.len() > NAMED).then(|| plain(format!("{} more", doubts.len() - NAMED)));
        (!doubts.is_empty()).then(|| plain(reason).plain(": ").list(names.take(NAMED).chain(more)))
    };
    match ablated.undecided.is_empty() {
        true => vec![plain("no check applied to any trial")],
        false => reasons.into_iter().filter_map(line).collect(),
    }
}

fn headline(ablation: &Ablation) -> Text {
    let counted = || ablation.parts.iter().filter(|part| !part.advisory);
    let with = |verdict| counted().filter(|part| part.verdict == verdict).count();
    let text = match ablation.conclusion {
        Conclusion::Blind => toned(Tone::Blind, "BLIND").plain(". "),
        Conclusion::Inconclusive => toned(Tone::Unsure, "INCONCLUSIVE").plain(". "),
        Conclusion::Pass | Conclusion::Fail => Text::default(),
    };
    let tiers = Vec::from_iter(counted()).chunk_by(|a, b| a.tier == b.tier).count();
    text.plain(format_args!(
        "On {} not advisory: {} covered, {} not covered, {} undecided. Cost: {}.",
        count(tiers, "tier"),
        with(PartVerdict::Covered),
        with(PartVerdict::NotCovered),
        with(PartVerdict::Undecided),
        figures::cost(ablation.cost),
    ))
}
