//! Cells, measures and scorecards, from the summaries of their trials.

use gatedrift_archive::{Campaign, Role, Slot};
use gatedrift_spec::{Check, Rule};

use super::absence::Absences;
use super::ledger::{Group, Ledger, site};
use crate::stats::Proportion;
use crate::{
    Assessor, Cell, CheckKind, Gate, GateState, Grade, Graded, Measured, Scorecard, Verdict, bar,
};

impl Ledger {
    pub(super) fn cells(
        &self,
        assessor: &Assessor,
        group: &Group,
        gates: &[Gate],
        absences: &Absences,
    ) -> Vec<Cell> {
        let Group { stage, id, trials } = group;
        let cell = |(position, check): (usize, &Check)| {
            let gate = gates.iter().find(|gate| {
                (&gate.scenario, &gate.tier, &gate.check) == (&id.scenario, &id.tier, &check.id)
            });
            let blind = gate.filter(|gate| gate.state == GateState::Blind);
            let graded = trials.iter().map(|&(slot, summary)| {
                let unknown = |why: String| Graded {
                    index: slot.id.index,
                    grade: Grade::Unknown,
                    evidence: Some(why),
                    dir: None,
                };
                match (summary.map(|summary| &summary.grades[position]), blind) {
                    (None, _) => unknown(format!("not run ({})", absences.reason(slot))),
                    (Some(Graded { grade: Grade::Passed, .. }), Some(gate)) => {
                        unknown(format!("blind ({})", gate.why))
                    }
                    (Some(graded), _) => graded.clone(),
                }
            });
            let graded: Vec<Graded> = graded.collect();
            let grades: Vec<Grade> = graded.iter().map(|graded| graded.grade).collect();
            let verdict = match bar::verdict(check.bar, &grades) {
                Verdict::Pass | Verdict::Inconclusive if blind.is_some() => Verdict::Blind,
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
                    || is_advisory(assessor.campaign(), &id.tier, id.variant.as_deref()),
                stopped_early: trials.iter().any(|(slot, _)| absences.was_spared(slot)),
                gate: gate.map(|gate| gate.state),
                rubric: check.rubric.clone(),
                trials: graded,
            };
            cell.rate = cell.proportion().map(Proportion::rate);
            cell.interval = cell.proportion().map(Proportion::interval);
            cell
        };
        stage.scenario.checks.iter().enumerate().map(cell).collect()
    }

    /// The trials of other shards count as unknown, so that the verdict holds once they are merged.
    pub(super) fn is_settled(&self, assessor: &Assessor, slot: &Slot) -> bool {
        let Some(stage) = assessor.stage(&slot.id.scenario) else { return false };
        let dependents = Vec::from_iter(assessor.gates_controlled_by(&stage.scenario.id));
        if dependents.iter().any(|(gate, _)| self.witnesses(gate.clone(), site(slot)) == 0) {
            return false;
        }
        let checks = &stage.scenario.checks;
        // A scenario with no checks and no dependents is there for its measures.
        if slot.role == Role::Witness || checks.is_empty() {
            return !dependents.is_empty();
        }
        let trials = self.trials_beside(&slot.id);
        checks.iter().enumerate().all(|(position, check)| {
            let grade = |index| {
                let (shard, summary) = trials?.get(&index)?;
                let grade = summary.grades[position].grade;
                let counts = || self.counts(assessor, stage, check, (slot.id.tier.clone(), *shard));
                (grade != Grade::Passed || counts()).then_some(grade)
            };
            let grades =
                (1..=assessor.campaign().trials).map(|it| grade(it).unwrap_or(Grade::Unknown));
            bar::verdict(check.bar, &Vec::from_iter(grades)) != Verdict::Inconclusive
        })
    }
}

pub(super) fn is_advisory(campaign: &Campaign, tier: &str, variant: Option<&str>) -> bool {
    campaign.tier(tier).is_some_and(|tier| tier.advisory)
        || campaign.variants.iter().any(|it| it.advisory && Some(it.name.as_str()) == variant)
}

pub(super) fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

pub(super) fn measures(Group { stage, id, trials }: &Group) -> Vec<Measured> {
    let mut measures = Vec::new();
    for (position, gauge) in stage.gauges.iter().enumerate() {
        let values: Vec<f64> =
            trials.iter().filter_map(|(_, summary)| *(*summary)?.measures.get(position)?).collect();
        measures.push(Measured {
            scenario: id.scenario.clone(),
            tier: id.tier.clone(),
            variant: id.variant.clone(),
            measure: gauge.id.clone(),
            better: gauge.better,
            built_in: gauge.is_built_in(),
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

pub(super) fn scorecards(cells: &[Cell]) -> Vec<Scorecard> {
    let mut cards = Vec::new();
    for cells in cells
        .chunk_by(|a, b| (&a.scenario, &a.tier, &a.variant) == (&b.scenario, &b.tier, &b.variant))
    {
        let ruled = || cells.iter().filter_map(|cell| Some((cell.rubric.as_ref()?, cell.verdict)));
        for rubric in distinct(ruled().map(|(rule, _)| &rule.rubric)) {
            let ruled = || ruled().filter(|(rule, _)| rule.rubric == *rubric);
            let rules = distinct(ruled().map(|(rule, _)| &rule.rule));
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

/// In the order of their first appearance.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}
