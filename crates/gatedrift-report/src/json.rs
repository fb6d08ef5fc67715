//! JSON, for programs: the assessment's own fields, and its reasons in words.

use gatedrift_assess::calibration::{Calibration, RuleGrade, Scored};
use gatedrift_assess::{
    Assessment, Cell, CheckNote, EventDetail, EventTimeline, Graded, Status, Trial, Unmeasured,
};
use gatedrift_compare::Ablation;
use serde::Serialize;
use serde_json::{Value, json};

use crate::inert::steers;
use crate::report::Report;
use crate::words::InWords;

/// One object, with the fields of both.
#[derive(Serialize)]
struct Joined<A, B> {
    #[serde(flatten)]
    own: A,
    #[serde(flatten)]
    more: B,
}

/// `own`, with one more field. Unlike a `Value`, this copies nothing of a large campaign.
fn with<A, B>(own: A, key: &'static str, value: B) -> Joined<A, Field<B>> {
    Joined { own, more: Field(key, Some(value)) }
}

/// A field that is left out if it has no value.
struct Field<T>(&'static str, Option<T>);

impl<T: Serialize> Serialize for Field<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().map(|value| (self.0, value)))
    }
}

fn list<'a, T, U>(items: &'a [T], each: impl Fn(&'a T) -> U) -> Vec<U> {
    items.iter().map(each).collect()
}

impl Report<'_> {
    pub fn json(&self) -> String {
        let Assessment { cells, gates, warnings, not_measured, trials, .. } = self.assessment;
        let (ran, not_run): (Vec<_>, _) = trials.iter().partition(|it| it.status != Status::NotRun);
        let whole = with(self.assessment, "cells", list(cells, cell));
        let whole = with(whole, "gates", list(gates, |it| with(it, "why", it.why.words())));
        let whole = with(whole, "warnings", list(warnings, |it| with(it, "message", it.words())));
        let whole = with(whole, "not_measured", list(not_measured, Unmeasured::words));
        let whole = with(whole, "trials", list(&ran, |it| trial(it)));
        let whole = with(whole, "not_run", list(&not_run, |it| trial(it)));
        let whole =
            Joined { own: whole, more: Field("variant_comparison", self.variants.as_ref()) };
        let odd = Some(&self.odd_phrasings).filter(|it| !it.is_empty());
        let whole = Joined { own: whole, more: Field("odd_phrasings", odd) };
        pretty_json(&with(whole, "ranking", &self.ranking))
    }
}

fn cell(cell: &Cell) -> impl Serialize {
    let evidence =
        |graded: &Graded| Field("evidence", graded.evidence.as_ref().map(InWords::words));
    with(cell, "trials", list(&cell.trials, |own| Joined { own, more: evidence(own) }))
}

fn trial(trial: &Trial) -> impl Serialize {
    let own = with(trial, "reason", trial.reason.as_ref().map(InWords::words));
    Joined { own, more: Field("reused", trial.reused_from.map(|_| true)) }
}

fn checks(notes: &[CheckNote]) -> Value {
    json!(list(notes, |note| with(note, "why", note.why.words())))
}

pub fn timelines_json(attempts: &[EventTimeline]) -> String {
    pretty_json(&list(attempts, |attempt| {
        let is_observed = |it: &EventDetail| {
            matches!(
                it,
                EventDetail::Run { .. } | EventDetail::Edit { .. } | EventDetail::Read { .. }
            )
        };
        let moments = Vec::from_iter(attempt.events.iter().filter(|it| !is_observed(&it.what)));
        let own = with(attempt, "reason", attempt.reason.as_ref().map(InWords::words));
        with(with(own, "checks", checks(&attempt.checks)), "moments", moments)
    }))
}

pub fn calibration_json(calibration: &Calibration) -> String {
    let rule = |rule: &RuleGrade| json!(with(rule, "checks", checks(&rule.checks)));
    let scored = |scored: &Scored| json!(with(scored, "rules", list(&scored.rules, rule)));
    pretty_json(&with(calibration, "results", list(&calibration.results, scored)))
}

pub fn ablation_json(ablation: &Ablation) -> String {
    pretty_json(&with(ablation, "not_measured", list(&ablation.not_measured, Unmeasured::words)))
}

/// JSON lets some controls through as they are. Escaped, they mean the same and steer no terminal.
pub fn pretty_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("plain data serialises") + "\n";
    let raw = |c: char| c != '\n' && steers(c);
    if !json.contains(raw) {
        return json;
    }
    json.chars().map(|c| if raw(c) { format!("\\u{:04x}", c as u32) } else { c.into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_escaped_and_read_back_the_same() {
        let text = "\x1b[2J\u{9b}\x7f\u{202e}é\n";
        assert_eq!(pretty_json(&text), "\"\\u001b[2J\\u009b\\u007f\\u202eé\\n\"\n");
        assert_eq!(serde_json::from_str::<String>(&pretty_json(&text)).unwrap(), text);
    }
}
