//! One attempt's events as HTML, with the evidence marked.

use std::collections::HashMap;

use gatedrift_assess::{EventTimeline, Grade};
use maud::{Markup, html};

use super::markup::{anchor, class, text};
use crate::document::toned;
use crate::figures;
use crate::inert::{inert, inline};
use crate::row::{Limit, TimelineRow};

/// An agent in a loop must not make the file too large to open, so only its first and last steps
/// are shown, and between them a few that are evidence for each check.
const STEPS: usize = 150;
const LAST_STEPS: usize = 10;
const LATE_EVIDENCE: usize = 10;
/// The most folded programs and edits that are listed under one program.
const FOLDED: usize = 50;

/// An attempt as the HTML report shows it, which is far smaller than its events.
pub struct HtmlTimeline {
    /// Without its events.
    pub(super) attempt: EventTimeline,
    pub(super) steps: Markup,
    /// For each check, the id of the first step that is evidence for it.
    pub(super) evidence: HashMap<String, String>,
}

impl HtmlTimeline {
    pub fn new(mut attempt: EventTimeline) -> Self {
        let events = std::mem::take(&mut attempt.events);
        let id = |row: &TimelineRow<'_>| format!("{}:{}", anchor(attempt.dir.as_str()), row.index);
        let (mut evidence, mut late) = (HashMap::new(), HashMap::new());
        let rows = TimelineRow::folded(&events);
        let mut is_shown = |position: usize, row: &TimelineRow<'_>| {
            let mut is_wanted = position < STEPS || position + LAST_STEPS >= rows.len();
            for mark in row.marks {
                evidence.entry(mark.check.clone()).or_insert_with(|| id(row));
                let shown: &mut usize = late.entry(mark.check.clone()).or_default();
                *shown += usize::from(position >= STEPS);
                is_wanted |= *shown <= LATE_EVIDENCE;
            }
            is_wanted
        };
        let rows =
            Vec::from_iter(rows.iter().enumerate().map(|(at, row)| (is_shown(at, row), row)));
        let steps = html! {
            ol.steps {
                @for run in rows.chunk_by(|a, b| a.0 == b.0) {
                    @if run[0].0 {
                        @for (_, row) in run { (step(&id(row), row)) }
                    } @else {
                        li.gap { (figures::count(run.len(), "step")) " left out here; see gatedrift show." }
                    }
                }
            }
        };
        Self { attempt, steps, evidence }
    }
}

fn step(id: &str, step: &TimelineRow<'_>) -> Markup {
    let failed = step.marks.iter().any(|mark| mark.grade == Grade::Failed);
    let is_evidence = !step.marks.is_empty();
    html! {
        li.(step.actor).failed[failed] id=[is_evidence.then_some(id)] tabindex=[is_evidence.then_some(-1)] {
            span.actor { (step.actor) }
            div {
                @if !step.tags.is_empty() { small { (inline(&step.tags.join(" · "))) } }
                pre { (highlighted(step)) }
                @for (part, words) in [("sent", step.sent), ("reply", step.reply)] {
                    @if !words.trim().is_empty() { pre.(part) { (inert(&Limit::OUTPUT.clip(words))) } }
                }
                @if let Some(summary) = step.folded_summary() {
                    details.under {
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

    use gatedrift_assess::{EventDetail, Mark, TimelineEvent};

    use super::*;

    fn highlight(text: &str, spans: &[Range<usize>]) -> String {
        let mark = |span: &Range<usize>| Mark {
            check: "c".into(),
            grade: Grade::Failed,
            span: Some(span.clone()),
        };
        let marks = spans.iter().map(mark).collect();
        let what = EventDetail::Agent { text: text.into() };
        highlighted(&TimelineRow::of(0, &TimelineEvent { turn: 1, what, marks, under: None }))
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
