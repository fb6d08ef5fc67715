//! How often each rule's checks agree with the labels.

use itertools::Itertools;
use serde::Serialize;

use super::case::{RuleGrade, Scored, combined};

use crate::{CheckKind, Grade};

#[derive(Clone, Debug, Serialize)]
pub struct Agreement {
    pub rule: String,
    /// The scenario that it is a check of; `None` for a rule of the rubric.
    pub scenario: Option<String>,
    /// How many samples say that it must fail.
    pub known_bad: usize,
    pub known_good: usize,
    /// `None` where no check of that kind was applied.
    pub mechanical: Option<Agreed>,
    pub judged: Option<Agreed>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Agreed {
    pub known_bad: Share,
    pub known_good: Share,
}

/// An unknown grade is no agreement.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Share {
    pub agreed: u32,
    pub of: u32,
}

impl Agreement {
    pub(super) fn all(results: &[Scored]) -> Vec<Self> {
        let graded = || results.iter().flat_map(|it| it.rules.iter().map(move |rule| (it, rule)));
        let agreement = |(scenario, id): (&Option<String>, &String)| {
            let own = graded().filter(|(it, rule)| (&it.scenario, &rule.rule) == (scenario, id));
            let labels =
                Vec::from_iter(own.filter_map(|(it, rule)| Some((it.wanted(rule)?, rule))));
            let wanting = |grade| labels.iter().filter(|(wanted, _)| *wanted == grade).count();
            Self {
                rule: id.clone(),
                scenario: scenario.clone(),
                known_bad: wanting(Grade::Failed),
                known_good: wanting(Grade::Passed),
                mechanical: agreed(&labels, CheckKind::Mechanical),
                judged: agreed(&labels, CheckKind::Judged),
            }
        };
        graded().map(|(it, rule)| (&it.scenario, &rule.rule)).unique().map(agreement).collect()
    }
}

fn agreed(labels: &[(Grade, &RuleGrade)], kind: CheckKind) -> Option<Agreed> {
    let mut agreed = None;
    for &(wanted, rule) in labels {
        let Some(grade) = combined(rule.checks.iter().filter(|it| it.kind == kind)) else {
            continue;
        };
        let Agreed { known_bad, known_good } = agreed.get_or_insert_default();
        let hits = if wanted == Grade::Failed { known_bad } else { known_good };
        hits.of += 1;
        hits.agreed += u32::from(grade == wanted);
    }
    agreed
}
