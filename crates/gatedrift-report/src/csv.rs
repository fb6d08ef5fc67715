//! One row for each cell. Every row states its campaign, so that files can be put end to end.

use gatedrift_assess::{Cell, CheckKind};

use gatedrift_compare::PassK;
use itertools::Itertools;

use crate::figures;
use crate::inert::inline;
use crate::report::{Column, Report};
use crate::words::InWords;

const HEADER: &str = "scenario,tier,variant,check,kind,verdict,advisory,scripted,planned,passed,\
    failed,unknown,not_applicable,rate,low,high,k,pass_k,stopped_early,model,tier_usd,skill,\
    skill_hash,commit,dirty,containment,started,not_measured";

/// Only a campaign with variants has these.
const COMPARISON: &str = "baseline,difference,difference_low,difference_high,p_holm,change";

impl Report<'_> {
    pub fn csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let rows = self
            .assessment
            .cells
            .iter()
            .filter_map(|cell| Some(row(self, self.column(cell)?, cell)));
        let header = [HEADER].into_iter().chain(self.variants.as_ref().map(|_| COMPARISON));
        let header = header.flat_map(|names| names.split(',')).map(Into::into).collect();
        for row in [header].into_iter().chain(rows) {
            writer
                .write_record(row.iter().map(|field| defuse(field)))
                .expect("rows fit the header");
        }
        String::from_utf8(writer.into_inner().expect("memory takes it")).expect("it is all text")
    }
}

fn row(report: &Report<'_>, column: Column<'_>, cell: &Cell) -> Vec<String> {
    fn or_empty(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let share = |value: Option<f64>| or_empty(value.map(|value| format!("{value:.6}")));
    let (campaign, counts, k) = (&report.assessment.campaign, cell.counts, report.ranking.k);
    let skill = campaign.scenario(&cell.scenario).and_then(|s| s.skill(cell.variant.as_deref()));
    let kind = match cell.kind {
        CheckKind::Mechanical => "mechanical",
        CheckKind::Judged => "judged",
    };

    let mut fields = vec![
        cell.scenario.clone(),
        cell.tier.clone(),
        or_empty(cell.variant.as_ref()),
        cell.check.clone(),
        kind.into(),
        cell.verdict.to_string(),
        cell.advisory.to_string(),
        column.totals.scripted.to_string(),
        counts.planned.to_string(),
        counts.passed.to_string(),
        counts.failed.to_string(),
        counts.unknown.to_string(),
        counts.not_applicable.to_string(),
        share(cell.rate),
        share(cell.interval.map(|interval| interval.low)),
        share(cell.interval.map(|interval| interval.high)),
        k.to_string(),
        share(PassK::of(cell, k).map(|pass_k| pass_k.estimate)),
        cell.stopped_early.to_string(),
        column.model(),
        share(column.totals.cost.exact()),
        or_empty(skill.map(|skill| &skill.name)),
        or_empty(skill.map(|skill| &skill.tree)),
        or_empty(campaign.git.as_ref().map(|git| &git.commit)),
        or_empty(campaign.git.as_ref().map(|git| git.dirty)),
        figures::containment(campaign.containment).into(),
        campaign.started.to_string(),
        report.assessment.not_measured.iter().map(InWords::words).join(" "),
    ];
    if report.variants.is_some() {
        let (variant, compared) = report.against_baseline(cell).unzip();
        fields.extend([
            or_empty(variant.map(|it| &it.baseline)),
            share(compared.map(|it| it.difference)),
            share(compared.map(|it| it.interval.low)),
            share(compared.map(|it| it.interval.high)),
            share(compared.map(|it| it.p_holm)),
            or_empty(compared.map(|it| it.change)),
        ]);
    }
    fields
}

/// A spreadsheet would run a field that starts like a formula.
fn defuse(field: &str) -> String {
    let is_fraction =
        field.strip_prefix('-').is_some_and(|it| it.contains('.') && it.parse::<f64>().is_ok());
    let formula = field.trim_start().starts_with(['=', '+', '-', '@']) && !is_fraction;
    format!("{}{}", if formula { "'" } else { "" }, inline(field))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_becomes_text() {
        let fields = ["=cmd", "+1", "-1", "@a", "\t=1", "a=1"];
        assert_eq!(fields.map(defuse), ["'=cmd", "'+1", "'-1", "'@a", "' =1", "a=1"]);
        assert_eq!(["-0.25", "-0.2+A1"].map(defuse), ["-0.25", "'-0.2+A1"]);
    }
}
