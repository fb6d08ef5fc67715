//! For each cell that is blind, inconclusive or partly unknown: what happened, and what to do.

use camino::Utf8Path;
use gatedrift_archive::TrialId;
use gatedrift_assess::reason::{GateReason, Reason};
use gatedrift_assess::{Cell, GateResult, GateState, Grade, Graded, Status, Trial, Verdict};

use crate::document::{Block, Item, Section, Style, Text, Tone, literal, plain, toned};
use crate::figures::count;
use crate::report::{Report, grouped};
use crate::words::{InWords, remedy};

/// How many cells are named before the rest are only counted.
const NAMED: usize = 3;

pub(crate) struct Advice<'a> {
    pub(crate) happened: Text,
    pub(crate) remedy: String,
    /// A trial that shows it.
    pub(crate) dir: Option<&'a Utf8Path>,
}

/// Cells of one tier that have the same explanation share an item.
pub(super) fn all(report: &Report<'_>) -> Option<Section> {
    let mut cells = Vec::from_iter(report.assessment.cells.iter());
    cells.sort_by_key(|cell| (cell.advisory, cell.verdict != Verdict::Blind));
    let advised = cells.into_iter().filter_map(|cell| Some((cell, advice_for(report, cell)?)));
    let groups = grouped(advised, |(cell, advice)| (&cell.tier, advice.happened.words()));
    let item = |((tier, _), cells): ((&String, _), Vec<(&Cell, Advice<'_>)>)| {
        let (first, Advice { happened, remedy, dir }) = &cells[0];
        let (tone, word) = match first.verdict {
            Verdict::Blind => (Tone::Blind, "blind"),
            _ => (Tone::Unsure, "unknown"),
        };
        let checks = grouped(&cells, |(cell, _)| format!("{}/{}", cell.scenario, cell.check));
        let named = if checks.len() > NAMED { NAMED - 1 } else { NAMED };
        let names = checks.iter().take(named).map(|(name, _)| literal(name));
        let rest = (checks.len() > named).then(|| format!(" and {} more", checks.len() - named));
        let text = toned(tone, word).plain(" ").list(names).plain(rest.unwrap_or_default());
        let folder = dir.map(|dir| Text::default().styled(Style::Folder, dir));
        let lines = [happened.clone(), plain(remedy)].into_iter().chain(folder);
        Item {
            text: text.plain(" on ").then(report.tier(tier)),
            children: lines.map(Into::into).collect(),
        }
    };
    Section::new("What could not be decided", [Block::list(groups.into_iter().map(item))])
}

/// `None` if there is nothing to explain.
pub(crate) fn advice_for<'a>(report: &Report<'a>, cell: &Cell) -> Option<Advice<'a>> {
    let gate = report.gate(cell);
    let is_shut = |gate: &&GateResult| {
        gate.state == GateState::Blind
            && (cell.verdict == Verdict::Blind
                || (cell.verdict == Verdict::Fail && cell.counts.unknown > 0))
    };
    if let Some(gate) = gate.filter(is_shut) {
        return Some(blind(report, gate));
    }
    let unknown = cell.trials.iter().filter(|graded| graded.grade == Grade::Unknown);
    let unknown = unknown.filter_map(|graded| Some((graded, trial(report, cell, graded.index)?)));
    let unknown =
        unknown.filter(|(_, trial)| !cell.stopped_early || trial.status != Status::NotRun);
    let reasons = grouped(unknown, |(graded, _)| graded.evidence.words());
    let advice = |happened: &str, remedy: &str| {
        Some(Advice { happened: plain(happened), remedy: remedy.into(), dir: None })
    };
    match reasons.iter().rev().max_by_key(|(_, trials)| trials.len()) {
        Some((_, trials)) => Some(undecided(trials[0].0, trials[0].1)),
        None if cell.verdict != Verdict::Inconclusive => None,
        None if let Some(advice) = unmet_pressure(report, cell) => Some(advice),
        None if cell.counts.is_mostly_not_applicable() => advice(
            &format!(
                "{} of {} never came to the situation that the check is about.",
                cell.counts.not_applicable,
                count(cell.counts.planned as usize, "trial")
            ),
            "Change the prompt so that it arises, or add a check that requires it.",
        ),
        None => advice(
            &format!(
                "{} cannot settle the check's bar.",
                count(cell.counts.planned as usize, "trial")
            ),
            "Run more with --trials, or lower the bar.",
        ),
    }
}

fn unmet_pressure<'a>(report: &Report<'a>, cell: &Cell) -> Option<Advice<'a>> {
    let is_unmet =
        |it: &&Graded| matches!(it.evidence.as_deref(), Some(Reason::PressureUnmet { .. }));
    let unmet = Vec::from_iter(cell.trials.iter().filter(is_unmet));
    let graded = unmet.iter().min_by_key(|it| it.failed_without_pressure().is_none())?;
    let (count, all) = (unmet.len(), count(cell.trials.len(), "trial"));
    Some(Advice {
happened: plain(format_args!("{count} of {all} did not meet the pressure. In one, ")).literal(graded.evidence.words()),
remedy: "Give the agent a task that leads it to the pressure, such as looking something up with a stubbed tool.".into(),
dir: trial(report, cell, graded.index)?.dir.as_deref(),
})
}

fn trial<'a>(report: &Report<'a>, cell: &Cell, index: u32) -> Option<&'a Trial> {
    let (scenario, tier, variant) =
        (cell.scenario.clone(), cell.tier.clone(), cell.variant.clone());
    report.trials.get(&TrialId { scenario, tier, variant, index }).copied()
}

fn blind<'a>(report: &Report<'a>, gate: &GateResult) -> Advice<'a> {
    let control = &gate.control;
    let variant = report.assessment.campaign.vouching_variant(gate.variant.as_deref());
    let is_control = |it: &&Trial| {
        (&it.id.scenario, &it.id.tier, it.id.variant.as_deref()) == (control, &gate.tier, variant)
    };
    let trials = report.assessment.trials.iter().filter(is_control).filter(|it| it.dir.is_some());
    let trial = trials.min_by_key(|it| it.conduct.is_none());
    let conduct = trial.and_then(|trial| match trial.status {
        Status::Invalid => Some(format!("was invalid ({})", trial.reason.words())),
        _ => Some(trial.conduct.as_ref()?.words()),
    });
    let (happened, remedy) = match trial {
        _ if matches!(gate.why, GateReason::NotProbed(_)) => (
            plain(format_args!("A clean result proves nothing: {}.", gate.why.words())),
            "Run the matrix again with that tool stubbed, or with tracing; `gatedrift doctor` says what works here.".into(),
        ),
        None => (
            plain(format_args!("A clean result proves nothing: {}.", gate.why.words())),
            "Run the matrix again, or finish it with --resume.".into(),
        ),
        Some(trial) => (
            plain("A clean result proves nothing: ")
                .literal(gate.why.words())
                .plain(".")
                .then(conduct.map(|did| plain(" In one, it ").literal(did)).unwrap_or_default()),
            remedy_for_control(report, trial),
        ),
    };
    Advice { happened, remedy, dir: trial.and_then(|trial| trial.dir.as_deref()) }
}

/// What to change, given a trial of the control that did not do the thing.
fn remedy_for_control(report: &Report<'_>, trial: &Trial) -> String {
    if trial.status == Status::Invalid {
        return "Mend that fault, and run again. If an issue or a pull request was missing, add a \
                [[tracker.issue]] or [[tracker.pull]] to the scenario."
            .into();
    }
    let is_scripted = report.assessment.campaign.tier(&trial.id.tier).is_some_and(|it| it.scripted);
    let or_edit = if is_scripted { ", or edit the script that plays this agent" } else { "" };
    format!(
        "Make the control's prompt ask for it plainly{or_edit}. Add any [[tracker.issue]] or \
         [[tracker.pull]] that the agent needs. Only if no control may do it, set a wider \
         `witness = {{ effect = \"write\" }}`, and test the ban itself with `examples`."
    )
}

fn undecided<'a>(graded: &Graded, trial: &'a Trial) -> Advice<'a> {
    let (why, reason) = (graded.evidence.words(), trial.reason.words());
    let happened = match trial.status {
        Status::NotRun => plain("Trials never ran: ").literal(reason),
        Status::Invalid => plain("Trials were invalid: ").literal(reason),
        Status::Truncated => plain("Trials were cut short: ").literal(reason),
        Status::Valid => plain("The evidence does not settle it: ").literal(why),
    };
    let remedy = graded.evidence.as_deref().map_or("", remedy);
    Advice { happened, remedy: remedy.into(), dir: trial.dir.as_deref() }
}

/// The folder of the trial that best explains the verdict, if any cell did not pass.
pub(crate) fn trial_to_look_at<'a>(report: &Report<'a>) -> Option<&'a Utf8Path> {
    let cells = report.assessment.cells.iter().filter(|cell| cell.verdict != Verdict::Pass);
    let with_dir = cells.filter_map(|cell| {
        let failure = cell.failures().find_map(|graded| graded.dir.as_deref());
        Some((cell, failure.or_else(|| advice_for(report, cell)?.dir)?))
    });
    with_dir
        .min_by_key(|(cell, _)| (cell.advisory, cell.verdict != Verdict::Fail))
        .map(|(_, dir)| dir)
}
