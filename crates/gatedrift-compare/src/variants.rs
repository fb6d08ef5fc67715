//! Every variant of a campaign against its baseline, as one family of tests.

use gatedrift_archive::{Campaign, VariantPlan};
use gatedrift_assess::stats::ExactTest;
use gatedrift_assess::{Assessment, mean};
use itertools::Itertools;
use serde::Serialize;

use crate::change::{correct, pair_cells, trials_needed};
use crate::comparison::{Compared, Obstacle, Skipped};
use crate::edits::FileEdit;
use crate::ranking::main_variant;
use crate::side::Side;

#[derive(Clone, Debug, Serialize)]
pub struct VariantComparison {
    /// The variant that tiers are ranked on. Most others are compared with it.
    pub main: String,
    pub variants: Vec<ComparedVariant>,
    /// If even a fall from all to none could not have been detected: the trials that would.
    pub trials_needed: Option<u32>,
    /// If several other wordings were tried: the variant that did best, which chance flatters.
    pub best_wording: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ComparedVariant {
    pub variant: String,
    pub baseline: String,
    /// The name of its pressure, unless the baseline has that too.
    pub pressure: Option<String>,
    pub edits: Vec<FileEdit>,
    pub cells: Vec<Compared>,
    pub not_compared: Vec<Skipped>,
}

impl VariantComparison {
    /// `None` unless there are two variants.
    pub fn of(assessment: &Assessment) -> Option<Self> {
        let campaign = &assessment.campaign;
        let main = main_variant(campaign).filter(|_| campaign.variants.len() > 1)?;
        let others = campaign.variants.iter().filter(|variant| variant.name != main.name);
        let mut variants =
            Vec::from_iter(others.map(|it| against(assessment, baseline(campaign, it, main), it)));
        correct(variants.iter_mut().flat_map(|variant| &mut variant.cells).collect());
        let counted =
            Vec::from_iter(variants.iter().flat_map(|it| &it.cells).filter(|it| !it.advisory));
        Some(Self {
            main: main.name.clone(),
            trials_needed: trials_needed(&counted, ExactTest::Fisher),
            best_wording: best_wording(campaign, &variants),
            variants,
        })
    }
}

/// A variant that differs from `variant` in one thing, where the campaign has one. Another wording
/// under pressure meets the main wording under the same pressure.
fn baseline<'a>(
    campaign: &'a Campaign,
    variant: &VariantPlan,
    main: &'a VariantPlan,
) -> &'a VariantPlan {
    let Some(pressure) = &variant.pressure else { return main };
    let is_main_under_it = |other: &&VariantPlan| {
        let theirs = other.pressure.as_ref().filter(|it| it.name == pressure.name);
        other.name != variant.name && theirs.is_some_and(|it| it.plain.as_ref() == Some(&main.name))
    };
    let reworded = campaign.variants.iter().filter(|_| pressure.plain.as_ref() != Some(&main.name));
    reworded
        .into_iter()
        .find(is_main_under_it)
        .or(campaign.variant(pressure.plain.as_deref()))
        .unwrap_or(main)
}

fn against(
    assessment: &Assessment,
    baseline: &VariantPlan,
    variant: &VariantPlan,
) -> ComparedVariant {
    let [before, after] =
        [baseline, variant].map(|it| Side { assessment, tier: None, variant: Some(&it.name) });
    let (cells, mut not_compared) = pair_cells(before, after, ExactTest::Fisher);
    // Controls do not run under a pressure.
    not_compared.retain(|cell| !matches!(cell.why, Obstacle::OnlyBefore | Obstacle::OnlyAfter));
    let [old, new] = [baseline, variant].map(|it| it.pressure.as_ref().map(|it| it.name.clone()));
    ComparedVariant {
        variant: variant.name.clone(),
        baseline: baseline.name.clone(),
        pressure: new.filter(|new| old.as_ref() != Some(new)),
        edits: FileEdit::between(assessment, [&baseline.name, &variant.name]),
        cells,
        not_compared,
    }
}

/// Advisory variants, such as those of `ablate`, are no candidates.
fn best_wording(campaign: &Campaign, variants: &[ComparedVariant]) -> Option<String> {
    let is_candidate = |it: &&ComparedVariant| {
        !it.edits.is_empty()
            && campaign.variant(Some(&it.variant)).is_some_and(|plan| !plan.advisory)
    };
    let candidates = Vec::from_iter(variants.iter().filter(is_candidate));
    candidates.iter().map(|it| &it.edits).unique().nth(1)?;
    let gains = candidates.iter().rev().filter_map(|variant| {
        let counted = variant.cells.iter().filter(|cell| !cell.advisory);
        Some((mean(&Vec::from_iter(counted.map(|cell| cell.difference)))?, &variant.variant))
    });
    gains.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name.clone())
}
