//! The page behind a cell: its trials' grades, and their timelines with the evidence marked.

use std::collections::HashMap;

use gatedrift_archive::TrialId;
use gatedrift_assess::{Cell, Grade, Graded, Trial, Verdict};
use gatedrift_compare::PassK;
use maud::{Markup, html};

use super::markup::{anchor, cell_anchor, text};
use super::steps::HtmlTimeline;
use crate::batch::Batch;
use crate::document::{Tone, toned};
use crate::inert::{inert, inline};
use crate::report::Report;
use crate::words::InWords;
use crate::{figures, sections};

pub(super) fn page(
    report: &Report<'_>,
    batch: &Batch<'_>,
    timelines: &HashMap<TrialId, Vec<HtmlTimeline>>,
) -> Markup {
    let attempts = |trial: &Trial| timelines.get(&trial.id).map_or(&[][..], Vec::as_slice);
    let trials: Vec<(&Trial, &[HtmlTimeline])> =
        batch.trials.iter().map(|&trial| (trial, attempts(trial))).collect();
    html! {
        div.page {
            nav { a href="#results" { "← All results" } span { (text(&batch.title())) } }
            @for cell in batch.cells {
                section.chosen id=(cell_anchor(cell)) tabindex="-1" {
                    (summary(report, cell))
                    ol.grades {
                        @for graded in worst_first(cell) {
                            @let at = trials.binary_search_by_key(&graded.index, |(t, _)| t.id.index);
                            (grade(cell, graded, at.map_or(&[], |at| trials[at].1)))
                        }
                    }
                }
            }
            h2 { "Timelines" }
            label { input.failures-only type="checkbox"; "Only attempts that failed a check" }
            @for (trial, attempts) in &trials {
                @for attempt in *attempts { (timeline(report, trial, attempt)) }
            }
        }
    }
}

fn worst_first(cell: &Cell) -> Vec<&Graded> {
    let mut trials: Vec<&Graded> = cell.trials.iter().collect();
    trials.sort_by_key(|trial| (trial.grade != Grade::Failed, trial.grade != Grade::Unknown));
    trials
}

fn summary(report: &Report<'_>, cell: &Cell) -> Markup {
    let gate = report.gate(cell);
    let pass_k = PassK::of(cell, report.ranking.k).filter(|pass_k| pass_k.k > 1);
    html! {
        h2 { (inline(&cell.check)) " " (text(&toned(cell.verdict, figures::result(cell)))) }
        @if let Some(description) = &cell.description { p { (inline(description)) } }
        @if let Some(advice) = sections::advice_for(report, cell) {
            p.advice {
                (text(&advice.happened)) " "
                @if let Some(dir) = advice.dir {
                    a href={ "#" (anchor(dir.as_str())) } { "See that trial." } " "
                }
                strong { (advice.remedy) }
            }
        }
        @if let Some(gate) = gate.filter(|_| cell.verdict != Verdict::Blind) {
            p { "Its control: " (inline(&gate.why.words())) }
        }
        @if let Some(pass_k) = pass_k {
            p.note {
                "The chance that " (pass_k.k) " fresh trials all pass is estimated at "
                (figures::percent(pass_k.estimate)) " (" (figures::interval(pass_k.interval)) ")."
            }
        }
    }
}

/// A link to the first moment that is evidence for the grade, or else to the attempt.
fn grade(cell: &Cell, graded: &Graded, attempts: &[HtmlTimeline]) -> Markup {
    let shows_it = attempts.iter().find(|it| Some(&it.attempt.dir) == graded.dir.as_ref());
    let target = shows_it.or(attempts.last()).map(|it| match it.evidence.get(&cell.check) {
        Some(step) => format!("#{step}"),
        None => format!("#{}", anchor(it.attempt.dir.as_str())),
    });
    let word = match Tone::from(cell.verdict) {
        Tone::Blind if graded.grade == Grade::Passed => toned(Tone::Blind, "blind"),
        _ => toned(graded.grade, graded.grade),
    };
    html! {
        li {
            a href=[target] { "Trial " (graded.index) }
            (text(&word))
            span { (inline(&graded.evidence.words())) }
        }
    }
}

fn timeline(
    report: &Report<'_>,
    trial: &Trial,
    HtmlTimeline { attempt, steps, .. }: &HtmlTimeline,
) -> Markup {
    let (context, id) = (report.attempt_context(), anchor(attempt.dir.as_str()));
    let has_failed = attempt.checks.iter().any(|note| note.grade == Grade::Failed);
    html! {
        article.failed[has_failed] id=(id) tabindex="-1" {
            h3 { "Trial " (trial.id.index) small { (inline(attempt.dir.as_str())) } }
            p.note {
                (inline(&trial.id.tier)) (text(&context.status(attempt)))
                @if trial.witness { " (a witness for its shard, in no rate)" }
            }
            ul.checks { @for grade in context.grades(attempt) { li { (text(&grade)) } } }
            (steps)
            @if let Some(stderr) = &attempt.stderr { pre.reply { (inert(stderr)) } }
        }
    }
}
