//! An assessment, arranged as every format shows it: checks down, tiers across.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use gatedrift_archive::{TierPlan, TrialId};
use gatedrift_assess::{Assessment, Cell, CheckKind, GateResult, TierTotals, Trial};
use gatedrift_compare::{
    CellKey, Compared, ComparedVariant, Comparison, Obstacle, OddPhrasing, Ranking, Skipped,
    TierRank, VariantComparison,
};

use itertools::Itertools;

use crate::attempt::AttemptContext;
use crate::document::{Entry, Text, literal};
use crate::figures;

/// A campaign's results, ready to be written in any format.
pub struct Report<'a> {
    pub(crate) assessment: &'a Assessment,

    /// How it differs from the campaign before it in a trend.
    pub(crate) change: Option<&'a Comparison>,
    pub(crate) ranking: Ranking,
    pub(crate) variants: Option<VariantComparison>,
    pub(crate) odd_phrasings: Vec<OddPhrasing>,
    pub(crate) trials: HashMap<&'a TrialId, &'a Trial>,
}

/// A tier and variant.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pub(crate) totals: &'a TierTotals,
    pub(crate) rank: &'a TierRank,
    pub(crate) plan: Option<&'a TierPlan>,
}

/// One check, on every column.
pub(crate) struct CheckRow<'a> {
    /// Any of its cells, for what they share.
    pub(crate) check: &'a Cell,
    pub(crate) cells: Vec<&'a Cell>,
    /// The check is advisory, and not only its tiers.
    advisory: bool,
}

impl<'a> Report<'a> {
    pub fn new(assessment: &'a Assessment) -> Self {
        Self {
            assessment,
            change: None,
            trials: assessment.trials.iter().map(|trial| (&trial.id, trial)).collect(),
            ranking: Ranking::of(assessment),
            variants: VariantComparison::of(assessment),
            odd_phrasings: OddPhrasing::all(assessment),
        }
    }

    /// Adds its comparison with the campaign before, so that a trend can mark real changes.
    pub fn since_the_last(self, comparison: &'a Comparison) -> Self {
        Self { change: Some(comparison), ..self }
    }

    pub(crate) fn attempt_context(&self) -> AttemptContext<'a> {
        AttemptContext { campaign: &self.assessment.campaign, gates: &self.assessment.gates }
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.assessment.tiers.iter().zip(&self.ranking.tiers).map(|(totals, rank)| Column {
            totals,
            rank,
            plan: self.assessment.campaign.tier(&totals.tier),
        })
    }

    pub(crate) fn column(&self, cell: &Cell) -> Option<Column<'_>> {
        self.columns().find(|column| column.has_cell(cell))
    }

    /// The same tier and variant as a column of another campaign.
    pub(crate) fn column_like(&self, other: Column<'_>) -> Option<Column<'_>> {
        self.columns()
            .find(|column| column.has(&other.totals.tier, other.totals.variant.as_deref()))
    }

    /// Whether a column's compliance counts other checks than in the campaign before.
    pub(crate) fn has_other_checks(&self, before: &Self, column: Column<'_>) -> bool {
        let counted = |report: &Self| -> HashSet<_> {
            let cells =
                report.assessment.cells.iter().filter(|it| column.has_cell(it) && !it.advisory);
            cells.map(|it| (it.scenario.clone(), it.check.clone())).collect()
        };
        let mut skipped = self.change.iter().flat_map(|change| &change.not_compared);
        let was_edited =
            |it: &Skipped| it.why == Obstacle::CheckChanged && column.has_place(&it.place);
        before.column_like(column).is_some()
            && (counted(self) != counted(before) || skipped.any(was_edited))
    }

    /// The checks of one kind. Scenarios, and the checks in each, come in the order in which they
    /// stop holding.
    pub(crate) fn rows(&self, kind: CheckKind) -> Vec<CheckRow<'a>> {
        let cells = self.assessment.cells.iter().filter(|cell| cell.kind == kind);
        let mut by_check = cells.into_group_map_by(|cell| (&cell.scenario, &cell.check));
        let some_tier_counts = self.assessment.tiers.iter().any(|tier| !tier.advisory);
        let row = |cells: Vec<&'a Cell>| CheckRow {
            check: cells[0],
            advisory: some_tier_counts && cells.iter().all(|cell| cell.advisory),
            cells,
        };
        let ranked = &self.ranking.checks;
        let rows = ranked.iter().filter_map(|rank| by_check.remove(&(&rank.scenario, &rank.check)));
        let mut rows: Vec<CheckRow<'a>> = rows.map(row).collect();
        rows.sort_by_cached_key(|row| ranked.iter().position(|r| r.scenario == row.check.scenario));
        rows
    }

    /// A cell's variant, and how the cell compares with that variant's baseline.
    pub(crate) fn against_baseline(&self, cell: &Cell) -> Option<(&ComparedVariant, &Compared)> {
        let variant = self
            .variants
            .as_ref()?
            .variants
            .iter()
            .find(|it| cell.variant.as_ref() == Some(&it.variant))?;
        Some((
            variant,
            variant.cells.iter().find(|it| it.place.has(cell) && it.check == cell.check)?,
        ))
    }

    /// `None` unless it is an absence check.
    pub(crate) fn gate(&self, cell: &Cell) -> Option<&'a GateResult> {
        self.assessment.gates.iter().find(|gate| gate.is_for_cell(cell))
    }

    /// A tier's name. Wherever a script played it, the report says so.
    pub(crate) fn tier(&self, name: &str) -> Text {
        literal(name).plain(self.attempt_context().scripted(name))
    }
}

impl<'a> Column<'a> {
    pub(crate) fn name(&self) -> String {
        figures::column(&self.totals.tier, self.totals.variant.as_deref())
    }

    pub(crate) fn tags(&self) -> String {
        let tags = [(self.totals.scripted, "scripted"), (self.totals.advisory, "advisory")];
        tags.iter().filter(|(on, _)| *on).map(|(_, tag)| *tag).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn heading(&self) -> Entry {
        Entry { text: literal(self.name()), note: self.tags() }
    }

    /// Its name, with its tags in brackets.
    pub(crate) fn label(&self) -> Text {
        match self.tags().as_str() {
            "" => literal(self.name()),
            tags => literal(self.name()).plain(format_args!(" ({tags})")),
        }
    }

    pub(crate) fn has(&self, tier: &str, variant: Option<&str>) -> bool {
        self.totals.tier == tier && self.totals.variant.as_deref() == variant
    }

    pub(crate) fn has_cell(&self, cell: &Cell) -> bool {
        self.has(&cell.tier, cell.variant.as_deref())
    }

    pub(crate) fn has_place(&self, place: &CellKey) -> bool {
        place.tier.as_ref().is_some_and(|tier| self.has(tier, place.variant.as_deref()))
    }

    /// The models that answered, or else the one that was asked for.
    pub(crate) fn model(&self) -> String {
        match (&self.totals.models[..], self.plan.and_then(|plan| plan.model.as_ref())) {
            _ if self.totals.scripted => "none (scripted)".into(),
            ([], Some(asked)) => format!("{asked} (as asked; the host does not confirm it)"),
            ([], None) => "not stated".into(),
            (answered, _) => answered.join(", "),
        }
    }
}

impl CheckRow<'_> {
    pub(crate) fn label(&self) -> Entry {
        let advisory = self.advisory.then(|| "advisory".into());
        let tags: Vec<String> = figures::bar(self.check.bar).into_iter().chain(advisory).collect();
        Entry { text: literal(&self.check.check), note: tags.join(", ") }
    }
}

/// The items by key, with the keys in the order in which they first occur.
pub(crate) fn grouped<T, K: Clone + Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    let mut positions = HashMap::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}
