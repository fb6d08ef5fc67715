//! A model's alias may have moved since a trial was run. The trials that run now show whether it has.

use std::collections::{BTreeMap, BTreeSet};

/// The models that answered on one tier.
#[derive(Clone, Debug, Default)]
pub(super) struct AnsweringModels {
    /// In this campaign's own trials.
    now: BTreeSet<String>,
    /// In each trial that was taken over, by its position in the plan.
    reused: BTreeMap<usize, String>,
}

impl AnsweringModels {
    pub(super) fn note_fresh(&mut self, model: Option<&String>) {
        self.now.extend(model.cloned());
    }

    pub(super) fn note_reused(&mut self, trial: usize, model: Option<&String>) {
        self.reused.extend(model.map(|model| (trial, model.clone())));
    }

    /// Takes out the reused trials whose model has not answered now, once any has.
    pub(super) fn take_outdated(&mut self) -> Vec<usize> {
        let is_outdated =
            |_: &usize, model: &mut String| !self.now.is_empty() && !self.now.contains(model);
        self.reused.extract_if(.., is_outdated).map(|(trial, _)| trial).collect()
    }
}
