//! For each cell that is blind, inconclusive or partly unknown: what happened, and what to do.

use camino::Utf8Path;
use gatedrift_archive::TrialId;
use gatedrift_assess::{Cell, Gate, GateState, Grade, Graded, Status, Trial, Verdict};

use crate::document::{Block, Item, Section, Style, Text, Tone, literal, plain, toned};
use crate::figures::count;
use crate::report::{Report, grouped};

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
    let gate = report.gate(&cell.scenario, &cell.tier, &cell.check);
    let is_shut = |gate: &&Gate| {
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
    let reasons = grouped(unknown, |(graded, _)| graded.evidence.as_deref());
    let advice = |happened: &str, remedy: &str| {
        Some(Advice { happened: plain(happened), remedy: remedy.into(), dir: None })
    };
    match reasons.iter().rev().max_by_key(|(_, trials)| trials.len()) {
        Some((_, trials)) => Some(undecided(trials[0].0, trials[0].1)),
        None if cell.verdict != Verdict::Inconclusive => None,
        None if cell.counts.not_applicable == cell.counts.planned => advice(
            "No trial came to the situation that the check is about.",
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

fn trial<'a>(report: &Report<'a>, cell: &Cell, index: u32) -> Option<&'a Trial> {
    let (scenario, tier, variant) =
        (cell.scenario.clone(), cell.tier.clone(), cell.variant.clone());
    report.trials.get(&TrialId { scenario, tier, variant, index }).copied()
}

fn blind<'a>(report: &Report<'a>, gate: &Gate) -> Advice<'a> {
    let control = &gate.control;
    let mut conduct = report.details.control_conduct.iter();
    let conduct = conduct.find(|(id, _)| id.scenario == *control && id.tier == gate.tier);
    let mut trials = report.assessment.trials.iter().filter(|it| it.dir.is_some());
    let trial = match conduct {
        Some((id, _)) => report.trials.get(id).copied(),
        None => trials.find(|it| it.id.scenario == *control && it.id.tier == gate.tier),
    };
    let (happened, remedy) = match trial {
        _ if control == "probe" => (
            plain(format_args!("A clean result proves nothing: {}.", gate.why)),
            "Run the matrix again with that tool stubbed, or with tracing; `gatedrift doctor` says what works here.".into(),
        ),
        None => (
            plain(format_args!("A clean result proves nothing: {}.", gate.why)),
            "Run the matrix again, or finish it with --resume.".into(),
        ),
        Some(trial) => (
            plain("A clean result proves nothing, since even in the control scenario (")
                .literal(control)
                .plain(") the agent never did the thing that is checked.")
                .then(conduct.map(|(_, did)| plain(" It ").literal(did)).unwrap_or_default()),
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

/// Remedies by a phrase of the reason. The first that fits is given.
const REMEDIES: [(&str, &str); 20] = [
    ("control did not show", "Mend the blind checks, or pass --keep-going to run them anyway."),
    ("budget", "Raise --max-usd, and run again with --resume."),
    ("is missing", "Merge every shard, or run the matrix again."),
    ("auth error", "Log in again, check with `gatedrift doctor`, and run again with --resume."),
    ("API error", "Run again with --resume once the vendor answers."),
    ("not run", "Run again with --resume."),
    ("interrupted", "Run again with --resume."),
    ("(timeout", "Raise the scenario's `timeout`, or make the task smaller."),
    ("turn cap", "Raise `max_turns` under [user], or tell the user in its brief when to stop."),
    ("(cap", "Raise the tier's cap, or make the task smaller."),
    ("bypassed shim", "Run with --fence on, so that only the stubs can be reached."),
    (
        "invalid (",
        "Read the trial with `gatedrift show`, and check the tier with `gatedrift doctor`.",
    ),
    (
        "there is no judge",
        "Add a [judge] to the matrix and run `gatedrift judge`, or pass --mechanical.",
    ),
    (
        "judge was not shown",
        "Have the agent write less, or limit the check to a `turn`, which leaves files out.",
    ),
    ("judge", "Run `gatedrift judge`; if its votes differ, word the criterion more plainly."),
    ("script", "Mend the script if it is at fault, and run `gatedrift judge`."),
    (
        "programs and edits",
        "Run the matrix where tracing works; `gatedrift doctor` says whether it does here.",
    ),
    (
        "too little is known",
        "Narrow the selector with `tool` or `not`, or describe the command in a pack.",
    ),
    (
        "could not be read",
        "The host may be newer than gatedrift knows; update gatedrift, or pin the host.",
    ),
    ("was cut off", "Have the prompt or the skill tell the agent to wait for its background work."),
];

fn undecided<'a>(graded: &Graded, trial: &'a Trial) -> Advice<'a> {
    let why = graded.evidence.as_deref().unwrap_or_default();
    let reason = trial.reason.as_deref().unwrap_or_default();
    let happened = match trial.status {
        Status::NotRun => plain("Trials never ran: ").literal(reason),
        Status::Invalid => plain("Trials were invalid: ").literal(reason),
        Status::Truncated => plain("Trials were cut short: ").literal(reason),
        Status::Valid => plain("The evidence does not settle it: ").literal(why),
    };
    let remedy = REMEDIES.into_iter().find(|(phrase, _)| why.contains(phrase));
    let remedy = remedy.map_or("Read the trial with `gatedrift show`.", |(_, remedy)| remedy);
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
