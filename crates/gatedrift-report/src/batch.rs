//! The trials of one scenario, tier and variant, with the cells that they make up.

use std::collections::HashMap;

use gatedrift_assess::{Cell, Trial};

use crate::document::{Style, Text};
use crate::report::{Column, Report, grouped};

pub(crate) struct Batch<'a> {
    pub(crate) scenario: &'a str,
    pub(crate) column: Column<'a>,

    pub(crate) cells: &'a [Cell],
    /// By index.
    pub(crate) trials: Vec<&'a Trial>,
}

impl Report<'_> {
    /// Those of advisory tiers come last.
    pub(crate) fn batches(&self) -> Vec<Batch<'_>> {
        let assessment = self.assessment;
        let trials = grouped(&assessment.trials, |t| (&t.id.scenario, &t.id.tier, &t.id.variant));
        let mut trials: HashMap<_, _> = trials.into_iter().collect();
        fn key(cell: &Cell) -> (&String, &String, &Option<String>) {
            (&cell.scenario, &cell.tier, &cell.variant)
        }
        let mut batches = Vec::new();
        for cells in assessment.cells.chunk_by(|a, b| key(a) == key(b)) {
            let mut trials = trials.remove(&key(&cells[0])).unwrap_or_default();
            trials.sort_by_key(|trial| trial.id.index);
            let (scenario, column) = (&cells[0].scenario, self.column(&cells[0]));
            batches.extend(column.map(|column| Batch { scenario, column, cells, trials }));
        }
        // A control may have no checks of its own, and a blind cell still links to its trials.
        let mut unchecked = Vec::from_iter(trials.into_values());
        unchecked.sort_by_key(|trials| &trials[0].id);
        for trials in unchecked {
            let id = &trials[0].id;
            let column = self.columns().find(|it| it.has(&id.tier, id.variant.as_deref()));
            batches.extend(column.map(|column| Batch {
                scenario: &id.scenario,
                column,
                cells: &[],
                trials,
            }));
        }
        batches.sort_by_key(|batch| batch.column.totals.advisory);
        batches
    }
}

impl Batch<'_> {
    pub(crate) fn title(&self) -> Text {
        Text::default().styled(Style::Strong, self.scenario).plain(" on ").then(self.column.label())
    }

    pub(crate) fn trial(&self, index: u32) -> Option<&Trial> {
        let position = self.trials.binary_search_by_key(&index, |trial| trial.id.index).ok()?;
        Some(self.trials[position])
    }
}
