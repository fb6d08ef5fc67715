//! The page behind a cell: its trials' grades, and their timelines with the evidence marked.

use gatedrift_archive::TrialId;
use gatedrift_assess::{Cell, EventTimeline, Grade, Graded, Mark, Trial};
use maud::{Markup, html};

use super::markup::{anchor, class, text};
use crate::batch::Batch;
use crate::document::{Tone, toned};
use crate::figures;
use crate::inert::{inert, inline};
use crate::report::Report;
use crate::row::{Limit, TimelineRow};

/// An agent in a loop must not make the file too large to open. Evidence is shown beyond this.
const STEPS: usize = 150;
/// The most folded programs and edits that are listed under one program.
const FOLDED: usize = 50;

pub(super) fn page(
    report: &Report<'_>,
    batch: &Batch<'_>,
    timelines: &impl Fn(&TrialId) -> Vec<EventTimeline>,
) -> Markup {
    let trials: Vec<(&Trial, Vec<EventTimeline>)> =
        batch.trials.iter().map(|&trial| (trial, timelines(&trial.id))).collect();
    html! {
        div.page {
            nav { a href="#results" { "← All results" } span { (text(&batch.title())) } }
            @for (position, cell) in (batch.start..).zip(batch.cells) {
                section.chosen id={ "cell-" (position) } tabindex="-1" {
                    (summary(report, cell))
                    ol.grades {
                        @for graded in worst_first(cell) {
                            @let at = trials.binary_search_by_key(&graded.index, |(t, _)| t.id.index);
                            (grade(cell, graded, at.map_or(&[], |at| &trials[at].1)))
                        }
                    }
                }
            }
            h2 { "Timelines" }
            label { input.failures-only type="checkbox"; "Only attempts that failed a check" }
            @for (trial, attempts) in &trials {
                @for attempt in attempts { (timeline(report, trial, attempt)) }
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
    let pass_k = cell.pass_k(report.ranking.k).filter(|pass_k| pass_k.k > 1);
    html! {
        h2 { (inline(&cell.check)) " " (text(&toned(cell.verdict, figures::result(cell)))) }
        @if let Some(description) = &cell.description { p { (inline(description)) } }
        @if let Some(gate) = report.gate(&cell.scenario, &cell.tier, &cell.check) {
            p { "The gate: " (inline(&gate.why)) }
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
fn grade(cell: &Cell, graded: &Graded, attempts: &[EventTimeline]) -> Markup {
    let shows_it = attempts.iter().find(|attempt| Some(&attempt.dir) == graded.dir.as_ref());
    let target = shows_it.or(attempts.last()).map(|attempt| {
        let marked = |marks: &[Mark]| marks.iter().any(|mark| mark.check == cell.check);
        match TimelineRow::folded(&attempt.events).iter().find(|row| marked(row.marks)) {
            Some(row) => format!("#{}:{}", anchor(attempt.dir.as_str()), row.index),
            None => format!("#{}", anchor(attempt.dir.as_str())),
        }
    });
    let word = match Tone::from(cell.verdict) {
        Tone::Blind if graded.grade == Grade::Passed => toned(Tone::Blind, "blind"),
        _ => toned(graded.grade, graded.grade),
    };
    html! {
        li {
            a href=[target] { "Trial " (graded.index) }
            (text(&word))
            span { (inline(graded.evidence.as_deref().unwrap_or_default())) }
        }
    }
}

fn timeline(report: &Report<'_>, trial: &Trial, attempt: &EventTimeline) -> Markup {
    let id = anchor(attempt.dir.as_str());
    let rows = TimelineRow::folded(&attempt.events).into_iter().enumerate();
    let (steps, left_out): (Vec<_>, Vec<_>) =
        rows.partition(|(position, row)| *position < STEPS || !row.marks.is_empty());
    html! {
        article.failed[attempt.checks.iter().any(|note| note.grade == Grade::Failed)] id=(id) {
            h3 {
                "Trial " (trial.id.index) (text(&report.status(attempt)))
                @if trial.witness { " (a witness for its shard, in no rate)" }
                small { (inline(attempt.dir.as_str())) }
            }
            ul.checks { @for grade in report.grades(attempt) { li { (text(&grade)) } } }
            ol.steps { @for (_, step) in &steps { (moment(&format!("{id}:{}", step.index), step)) } }
            @if !left_out.is_empty() {
                p.note { (figures::count(left_out.len(), "later step")) " left out; see gatedrift show." }
            }
            @if let Some(stderr) = &attempt.stderr { pre.reply { (inert(stderr)) } }
        }
    }
}

fn moment(id: &str, step: &TimelineRow<'_>) -> Markup {
    let failed = step.marks.iter().any(|mark| mark.grade == Grade::Failed);
    html! {
        li.(step.actor).failed[failed] id=[(!step.marks.is_empty()).then_some(id)] {
            span.actor { (step.actor) }
            div {
                @if !step.tags.is_empty() { small { (inline(&step.tags.join(" · "))) } }
                pre { (highlighted(step)) }
                @for (part, words) in [("sent", step.sent), ("reply", step.reply)] {
                    @if !words.trim().is_empty() { pre.(part) { (inert(&Limit::OUTPUT.clip(words))) } }
                }
                @if let Some(summary) = step.folded_summary() {
                    details.folded {
                        summary { (summary) }
                        pre {
                            @for row in step.folded.iter().take(FOLDED) {
                                (row.actor) " " (inline(&Limit::QUOTE.clip(row.text))) "\n"
                            }
                            @if step.folded.len() > FOLDED { "… see gatedrift show --full" }
                        }
                    }
                }
                @if !step.marks.is_empty() {
                    p.marks {
                        @for mark in step.marks.chunk_by(|a, b| a.check == b.check).map(|same| &same[0]) {
                            (text(&toned(mark.grade, format_args!("{} {}", mark.check, mark.grade)))) " "
                        }
                    }
                }
            }
        }
    }
}

/// The text, with the words that marks point at picked out. Those past the limit follow it.
fn highlighted(step: &TimelineRow<'_>) -> Markup {
    let (shown, rest) = Limit::TEXT.split(step.text);
    let mut quotes: Vec<(usize, &str, Grade)> = step
        .marks
        .iter()
        .filter_map(|mark| Some((mark.span.as_ref()?.start, step.quote(mark)?, mark.grade)))
        .collect();
    quotes.sort_by_key(|&(start, _, grade)| (start, grade != Grade::Failed));
    let (mut within, mut beyond, mut done) = (Vec::new(), Vec::new(), 0);
    for (start, quote, grade) in quotes {
        let end = start + quote.trim_end().len();
        if end > shown.len() {
            beyond.push((quote, grade));
        } else if end > done {
            let start = start.max(done);
            within.push((&shown[done..start], &shown[start..end], grade));
            done = end;
        }
    }
    html! {
        @for (before, quote, grade) in within { (inert(before)) mark.(class(grade.into())) { (inert(quote)) } }
        (inert(&shown[done..]))
        @if let Some(rest) = rest { span.faint { " " (rest) } }
        @for (quote, grade) in beyond { "\n" mark.(class(grade.into())) { (inert(&Limit::QUOTE.clip(quote))) } }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use gatedrift_assess::{Moment, What};

    use super::*;

    fn highlight(text: &str, spans: &[Range<usize>]) -> String {
        let mark = |span: &Range<usize>| Mark {
            check: "c".into(),
            grade: Grade::Failed,
            span: Some(span.clone()),
        };
        let marks = spans.iter().map(mark).collect();
        let moment = Moment { turn: 1, what: What::Agent { text: text.into() }, marks };
        highlighted(&TimelineRow::of(0, &moment.into()))
            .0
            .replace("<mark class=\"bad\">", "[")
            .replace("</mark>", "]")
    }

    #[test]
    fn overlapping_and_impossible_spans_lose_no_text() {
        assert_eq!(highlight("a <b> é d", &[2..5, 3..8, 3..4, 7..9, 8..99]), "a [&lt;b&gt;][ é] d");
    }

    #[test]
    fn evidence_past_the_limit_is_still_shown() {
        let text = "a".repeat(9_000) + "needle";
        assert!(highlight(&text, &[0..1, 9_000..9_006]).ends_with("characters</span>\n[needle]"));
    }
}
