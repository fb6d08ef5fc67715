//! An assessment, arranged as every format shows it: checks down, tiers across.

use std::collections::HashMap;
use std::hash::Hash;

use gatedrift_archive::TierPlan;
use gatedrift_assess::compare::{Ranking, TierRank};
use gatedrift_assess::{
    Assessment, Cell, CheckKind, CheckNote, EventTimeline, Gate, GateState, Grade, TierTotals,
};

use crate::document::{Entry, Text, Tone, literal, plain, toned};
use crate::figures;

pub(crate) struct Report<'a> {
    pub(crate) assessment: &'a Assessment,
    pub(crate) ranking: Ranking,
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
    /// Positions in the assessment's cells.
    pub(crate) cells: Vec<usize>,
    /// The check is advisory, and not only its tiers.
    advisory: bool,
}

impl<'a> Report<'a> {
    pub(crate) fn new(assessment: &'a Assessment) -> Self {
        Self { assessment, ranking: Ranking::of(assessment) }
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

    /// The checks of one kind. Scenarios, and the checks in each, come in the order in which they
    /// stop holding.
    pub(crate) fn rows(&self, kind: CheckKind) -> Vec<CheckRow<'a>> {
        let cells = &self.assessment.cells;
        let mut by_check: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, cell) in cells.iter().enumerate().filter(|(_, cell)| cell.kind == kind) {
            by_check.entry((&cell.scenario, &cell.check)).or_default().push(position);
        }
        let some_tier_counts = self.assessment.tiers.iter().any(|tier| !tier.advisory);
        let row = |positions: Vec<usize>| CheckRow {
            check: &cells[positions[0]],
            advisory: some_tier_counts && positions.iter().all(|&at| cells[at].advisory),
            cells: positions,
        };
        let ranked = &self.ranking.checks;
        let rows = ranked.iter().filter_map(|rank| by_check.remove(&(&rank.scenario, &rank.check)));
        let mut rows: Vec<CheckRow<'a>> = rows.map(row).collect();
        rows.sort_by_cached_key(|row| ranked.iter().position(|r| r.scenario == row.check.scenario));
        rows
    }

    /// `None` unless it is an absence check.
    pub(crate) fn gate(&self, scenario: &str, tier: &str, check: &str) -> Option<&'a Gate> {
        let mut gates = self.assessment.gates.iter();
        gates.find(|gate| gate.scenario == scenario && gate.tier == tier && gate.check == check)
    }

    /// What follows a trial's name, such as `, attempt 2, invalid: it crashed`.
    pub(crate) fn status(&self, attempt: &EventTimeline) -> Text {
        let reason = attempt.reason.as_ref().map(|reason| plain(": ").literal(reason));
        let text = format!(", attempt {}, {}", attempt.attempt, attempt.status);
        plain(self.scripted(&attempt.trial.tier)).plain(text).then(reason.unwrap_or_default())
    }

    /// Each check on one attempt. A pass that the gate does not vouch for is shown as blind.
    pub(crate) fn grades(&self, attempt: &EventTimeline) -> Vec<Text> {
        let trial = &attempt.trial;
        let grade = |note: &CheckNote| {
            let gate = self.gate(&trial.scenario, &trial.tier, &note.check);
            let (word, why) = match gate.filter(|gate| gate.state == GateState::Blind) {
                Some(gate) if note.grade == Grade::Passed => {
                    (toned(Tone::Blind, "blind"), &gate.why)
                }
                _ => (toned(note.grade, note.grade), &note.why),
            };
            let judged = if note.kind == CheckKind::Judged { " (judged)" } else { "" };
            let colon = if why.is_empty() { "" } else { ": " };
            word.plain(" ").literal(&note.check).plain(judged).plain(colon).plain(why)
        };
        attempt.checks.iter().map(grade).collect()
    }

    /// A tier's name. Wherever a script played it, the report says so.
    pub(crate) fn tier(&self, name: &str) -> Text {
        literal(name).plain(self.scripted(name))
    }

    fn scripted(&self, tier: &str) -> &'static str {
        let scripted = self.assessment.campaign.tier(tier).is_some_and(|tier| tier.scripted);
        if scripted { " (scripted)" } else { "" }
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
