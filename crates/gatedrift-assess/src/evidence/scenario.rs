//! A scenario as a campaign planned it.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use gatedrift_archive::{Archive, Error, ScenarioPlan, Tree};
use gatedrift_calls::Stubs;
use gatedrift_spec::Scenario;

use crate::reason::OmissionCause;

/// What all the trials of one scenario share.
pub(crate) struct PlannedScenario {
    pub scenario: Scenario,
    pub plan: ScenarioPlan,
    pub stubs: Stubs,
    /// All the campaign's scenarios.
    pub suite: Arc<[Scenario]>,
    fixture: LazyFixture,
}

/// Scenarios with the same fixture share one, so that it is held in memory once.
type LazyFixture = Arc<OnceLock<Result<Tree, OmissionCause>>>;

impl PlannedScenario {
    /// Finds each of the archive's planned scenarios among `scenarios`.
    pub(crate) fn all(archive: &Archive, scenarios: &[Scenario]) -> Result<Vec<Self>, Error> {
        let mut fixtures: HashMap<_, LazyFixture> = HashMap::new();
        let scenarios = &Arc::from(scenarios);
        let plans = archive.campaign().scenarios.iter();
        let planned = plans.map(|plan| {
            Self::new(archive, plan, scenarios, fixtures.entry(&plan.fixture).or_default().clone())
        });
        planned.collect()
    }

    fn new(
        archive: &Archive,
        plan: &ScenarioPlan,
        scenarios: &Arc<[Scenario]>,
        fixture: LazyFixture,
    ) -> Result<Self, Error> {
        let damaged = |why: &str| Error::Damaged {
            path: archive.root().into(),
            detail: format!("its scenario {} {why}", plan.id),
        };
        let scenario = scenarios.iter().find(|scenario| scenario.id == plan.id);
        let scenario = scenario.ok_or_else(|| damaged("is missing"))?.clone();
        let stubs = Stubs::new(&scenario.stubs)
            .map_err(|problem| damaged(&format!("has bad stubs: {}", problem.message)))?;
        Ok(Self { scenario, plan: plan.clone(), stubs, suite: scenarios.clone(), fixture })
    }

    /// Few checks need it, so it is read on first use.
    pub(crate) fn fixture(&self, archive: &Archive) -> Result<&Tree, OmissionCause> {
        let read = || match archive.tree(&self.plan.fixture) {
            Ok(tree) if tree.digest() == self.plan.fixture => Ok(tree),
            Ok(_) => Err(OmissionCause::FixtureChanged),
            Err(error) => Err(OmissionCause::UnreadableWorkspace(error.to_string())),
        };
        self.fixture.get_or_init(read).as_ref().map_err(Clone::clone)
    }
}
