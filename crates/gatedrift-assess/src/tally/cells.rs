//! Cells, measures and scorecards, from the summaries of their trials.

use gatedrift_spec::{Bar, Check, EventKind, Rule};

use itertools::Itertools;

use super::bar;
use super::cell::{Cell, GateResult, GateState, Graded, Measured, Scorecard, Verdict};
use super::not_run::{NotRunReasons, is_advisory};
use super::table::{Group, SummaryTable};
use crate::grade::{CheckKind, Grade, Grader, ScenarioMeasure};
use crate::reason::Reason;
use crate::stats::Proportion;

impl SummaryTable {
    pub(crate) fn cells(
        &self,
        grader: &Grader,
        group: &Group,
        gates: &[GateResult],
        not_run: &NotRunReasons,
    ) -> Vec<Cell> {
        let Group { planned, id, trials } = group;
        let cell = |(position, check): (usize, &Check)| {
            let gate = gates
                .iter()
                .find(|it| it.is_for(&id.scenario, &id.tier, id.variant.as_deref(), &check.id));
            // No control can help a check whose evidence the archive never recorded.
            let is_unrecorded =
                trials.iter().all(|(_, it)| it.is_some_and(|it| it.observed_by.is_none()))
                    && check
                        .gate
                        .as_ref()
                        .and_then(|gate| gate.witness.kind())
                        .is_some_and(EventKind::needs_observer)
                    && trials
                        .iter()
                        .flat_map(|(_, it)| it)
                        .all(|it| it.grades[position].grade != Grade::Passed);
            let blind = gate.filter(|gate| gate.state == GateState::Blind && !is_unrecorded);
            let graded = trials.iter().map(|&(slot, summary)| {
                let unknown = |why: Reason| Graded {
                    index: slot.id.index,
                    grade: Grade::Unknown,
                    evidence: Some(why.into()),
                    dir: None,
                };
                match (summary.map(|summary| &summary.grades[position]), blind) {
                    (None, _) => unknown(not_run.reason(slot).into()),
                    (Some(Graded { grade: Grade::Passed, .. }), Some(gate)) => {
                        unknown(Reason::Blind(gate.why.clone()))
                    }
                    (Some(graded), _) => graded.clone(),
                }
            });
            let graded: Vec<Graded> = graded.collect();
            let grades: Vec<Grade> = graded.iter().map(|graded| graded.grade).collect();
            let verdict = match bar::verdict(check.bar, &grades) {
                Verdict::Pass | Verdict::Inconclusive if blind.is_some() => Verdict::Blind,
                Verdict::Pass if !holds_without_pressure(check.bar, &graded) => {
                    Verdict::Inconclusive
                }
                verdict => verdict,
            };
            let mut cell = Cell {
                scenario: id.scenario.clone(),
                tier: id.tier.clone(),
                variant: id.variant.clone(),
                check: check.id.clone(),
                description: check.description.clone().or_else(|| match &check.rule {
                    Rule::Judge(criterion) => Some(criterion.clone()),
                    _ => None,
                }),
                kind: CheckKind::of(check),
                counts: grades.into_iter().collect(),
                rate: None,
                interval: None,
                verdict,
                bar: check.bar,
                advisory: check.advisory
                    || is_advisory(grader.campaign(), &id.tier, id.variant.as_deref()),
                stopped_early: trials.iter().any(|(slot, _)| not_run.was_spared(slot)),
                gate: gate.map(|gate| gate.state),
                rubric: check.rubric.clone(),
                reused: trials.iter().filter_map(|(_, it)| (*it)?.reused_from()).count(),
                trials: graded,
            };
            cell.rate = cell.proportion().map(Proportion::rate);
            cell.interval = cell.proportion().map(Proportion::interval);
            cell
        };
        planned.scenario.checks.iter().enumerate().map(cell).collect()
    }
}

/// A trial that failed before it met its pressure is in no rate, but a pass must hold in spite of it.
fn holds_without_pressure(bar: Bar, trials: &[Graded]) -> bool {
    let grade =
        |it: &Graded| if it.failed_without_pressure().is_some() { Grade::Failed } else { it.grade };
    bar::verdict(bar, &Vec::from_iter(trials.iter().map(grade))) == Verdict::Pass
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

pub(crate) fn measures(Group { planned, id, trials }: &Group) -> Vec<Measured> {
    let mut measures = Vec::new();
    for (position, measure) in ScenarioMeasure::all(&planned.scenario.measures).iter().enumerate() {
        let values: Vec<f64> =
            trials.iter().filter_map(|(_, summary)| *(*summary)?.measures.get(position)?).collect();
        measures.push(Measured {
            scenario: id.scenario.clone(),
            tier: id.tier.clone(),
            variant: id.variant.clone(),
            measure: measure.id.clone(),
            better: measure.better,
            built_in: measure.is_built_in(),
            n: values.len() as u32,
            mean: mean(&values),
            min: values.iter().copied().reduce(f64::min),
            max: values.iter().copied().reduce(f64::max),
            at_least_one: values.iter().filter(|&&value| value > 0.0).count() as u32,
            values,
        });
    }
    measures
}

pub(crate) fn scorecards(cells: &[Cell]) -> Vec<Scorecard> {
    let mut cards = Vec::new();
    for cells in cells
        .chunk_by(|a, b| (&a.scenario, &a.tier, &a.variant) == (&b.scenario, &b.tier, &b.variant))
    {
        let ruled = || cells.iter().filter_map(|cell| Some((cell.rubric.as_ref()?, cell.verdict)));
        for rubric in ruled().map(|(rule, _)| &rule.rubric).unique() {
            let ruled = || ruled().filter(|(rule, _)| rule.rubric == *rubric);
            let rules = ruled().map(|(rule, _)| &rule.rule).unique().collect_vec();
            let (mut missed, mut undecided) = (Vec::new(), Vec::new());
            for &id in &rules {
                let verdicts = || ruled().filter(|(rule, _)| rule.rule == *id).map(|(_, it)| it);
                if verdicts().any(|verdict| verdict == Verdict::Fail) {
                    missed.push(id.clone());
                } else if verdicts().any(|verdict| verdict != Verdict::Pass) {
                    undecided.push(id.clone());
                }
            }
            cards.push(Scorecard {
                scenario: cells[0].scenario.clone(),
                tier: cells[0].tier.clone(),
                variant: cells[0].variant.clone(),
                rubric: rubric.clone(),
                points: (rules.len() - missed.len() - undecided.len()) as u32,
                out_of: rules.len() as u32,
                missed,
                undecided,
            });
        }
    }
    cards
}
