//! A scenario as a campaign planned it.

use std::sync::OnceLock;

use gatedrift_archive::{Archive, Error, ScenarioPlan, Tree};
use gatedrift_spec::Scenario;
use gatedrift_stub::Stubs;

/// What all the trials of one scenario share.
pub(crate) struct PlannedScenario {
    pub scenario: Scenario,
    pub plan: ScenarioPlan,
    pub stubs: Stubs,
    fixture: OnceLock<Result<Tree, String>>,
}

impl PlannedScenario {
    /// Finds the plan's scenario among `scenarios`.
    pub(crate) fn new(
        archive: &Archive,
        plan: &ScenarioPlan,
        scenarios: &[Scenario],
    ) -> Result<Self, Error> {
        let damaged = |why: &str| Error::Damaged {
            path: archive.root().into(),
            detail: format!("its scenario {} {why}", plan.id),
        };
        let scenario = scenarios.iter().find(|scenario| scenario.id == plan.id);
        let scenario = scenario.ok_or_else(|| damaged("is missing"))?.clone();
        let stubs = Stubs::new(&scenario.stubs)
            .map_err(|problem| damaged(&format!("has bad stubs: {}", problem.message)))?;
        Ok(Self { scenario, plan: plan.clone(), stubs, fixture: OnceLock::new() })
    }

    /// Few checks need it, so it is read on first use.
    pub(crate) fn fixture(&self, archive: &Archive) -> Result<&Tree, String> {
        let read = || match archive.tree(&self.plan.fixture) {
            Ok(tree) if tree.digest() == self.plan.fixture => Ok(tree),
            Ok(_) => Err("the archive's copy of the fixture has changed".into()),
            Err(error) => Err(error.to_string()),
        };
        self.fixture.get_or_init(read).as_ref().map_err(Clone::clone)
    }
}
