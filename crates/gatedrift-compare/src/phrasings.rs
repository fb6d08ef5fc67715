//! Phrasings whose rate stands apart from that of the others in their cell.

use gatedrift_assess::stats::{ALPHA, ExactTest, Proportion, holm};
use gatedrift_assess::{Assessment, Cell, Counts, Graded};
use gatedrift_spec::phrasing_position;
use itertools::Itertools;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct OddPhrasing {
    pub scenario: String,
    pub tier: String,
    pub variant: Option<String>,
    pub check: String,
    /// Its place in its list, from 1.
    pub number: usize,
    /// Lists of one length rotate in step, so this has a phrasing of each.
    pub words: Vec<String>,
    pub own: Proportion,
    pub others: Proportion,
    /// Fisher's, corrected among all the campaign's phrasings.
    pub p_holm: f64,
}

impl OddPhrasing {
    /// Those that the test finds, and those that alone failed, and did so every time.
    pub fn all(assessment: &Assessment) -> Vec<Self> {
        let cells =
            assessment.cells.iter().filter(|it| it.proportion().is_some() && !it.stopped_early);
        let mut all = Vec::from_iter(cells.flat_map(|cell| of_cell(assessment, cell)));
        let adjusted = holm(&Vec::from_iter(all.iter().map(|it| it.p_holm)));
        all.iter_mut().zip(adjusted).for_each(|(it, p_holm)| it.p_holm = p_holm);
        all.retain(|it| it.is_significant() || it.has_every_failure());
        all
    }

    pub fn is_significant(&self) -> bool {
        self.p_holm <= ALPHA
    }

    fn has_every_failure(&self) -> bool {
        self.own.k() == 0 && self.own.n() > 1 && self.others.k() == self.others.n()
    }
}

/// Each phrasing against the rest, with p not yet corrected.
fn of_cell(assessment: &Assessment, cell: &Cell) -> Vec<OddPhrasing> {
    let Some(scenario) = assessment.scenario(&cell.scenario) else { return Vec::new() };
    let pressure = scenario.pressure(cell.variant.as_deref());
    let lists = scenario.turns.iter().map(|turn| &turn.phrasings);
    let lists =
        Vec::from_iter(lists.chain(pressure.into_iter().flat_map(|it| [&it.say, &it.inject])));
    let mut found = Vec::new();
    for count in lists.iter().map(|list| list.len()).filter(|&count| count > 1).unique() {
        let against_the_rest = |position: usize| {
            let is_own = |trial: &&Graded| phrasing_position(trial.index, count) == position;
            let (own, others): (Vec<_>, Vec<_>) = cell.trials.iter().partition(is_own);
            let (own, others) = (proportion(&own)?, proportion(&others)?);
            let in_step = lists.iter().filter(|list| list.len() == count);
            Some(OddPhrasing {
                scenario: cell.scenario.clone(),
                tier: cell.tier.clone(),
                variant: cell.variant.clone(),
                check: cell.check.clone(),
                number: position + 1,
                words: in_step.map(|list| list[position].clone()).collect(),
                own,
                others,
                p_holm: ExactTest::Fisher.p_value(own, others),
            })
        };
        let tests = (0..count).filter_map(against_the_rest);
        // Of two phrasings, each is the other's rest, so there is only one test.
        let weakest_first = tests.sorted_by(|a, b| a.own.rate().total_cmp(&b.own.rate()));
        found.extend(weakest_first.take(if count == 2 { 1 } else { count }));
    }
    found
}

fn proportion(trials: &[&Graded]) -> Option<Proportion> {
    let Counts { passed, failed, .. } = trials.iter().map(|trial| trial.grade).collect();
    Proportion::new(passed, failed)
}
