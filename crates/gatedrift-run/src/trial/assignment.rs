//! What the scheduler hands to an attempt.

use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::trace::Watchlist;
use gatedrift_archive::{Archive, Redactor, TrialId};
use gatedrift_calls::Stubs;
use gatedrift_host::activity::Lineage;
use gatedrift_sandbox::{Machine, RecordingPlan};

use super::prelude::Played;
use super::setup::SetUp;
use super::stage::Stage;
use super::world::World;
use crate::host::Host;
use crate::spending::Metering;

/// All that one attempt needs.
#[derive(Clone)]
pub(crate) struct Assignment {
    pub(crate) machine: Arc<Machine>,
    pub(crate) world: Arc<World>,
    pub(crate) host: Arc<Host>,
    /// The model that plays the user.
    pub(crate) user: Option<Arc<Host>>,
    pub(crate) redactor: Arc<Redactor>,
    /// `None` if nothing of the attempt is kept.
    pub(crate) archive: Option<Arc<Archive>>,
    /// The result of the scenario's `setup`, if trials can share it.
    pub(crate) set_up: Option<Arc<SetUp>>,
    pub(crate) prelude: Option<Arc<Played>>,
    pub(crate) watched: Watchlist,
    /// `None` without a cap on spending.
    pub(crate) metering: Option<Arc<Metering>>,
    pub(crate) trial: TrialId,
    pub(crate) number: u32,
    /// The attempt's folder in the archive.
    pub(crate) dir: Utf8PathBuf,
}

impl Assignment {
    /// One that spends nothing, and of which nothing is kept.
    pub(crate) fn rehearsal(
        machine: Arc<Machine>,
        world: Arc<World>,
        host: Arc<Host>,
        trial: TrialId,
    ) -> Self {
        let (user, archive, set_up, prelude, watched, metering, dir) = Default::default();
        let (redactor, number) = (Arc::new(Redactor::new([])), 1);
        Self {
            machine,
            world,
            host,
            user,
            redactor,
            archive,
            set_up,
            prelude,
            watched,
            metering,
            trial,
            number,
            dir,
        }
    }

    pub(crate) fn stage(&self) -> Stage<'_> {
        let Self { machine, world, host, trial, .. } = self;
        Stage { machine, world, host, variant: trial.variant.as_deref() }
    }

    pub(super) fn recording_plan(&self) -> RecordingPlan<'_> {
        let (tier, scenario) = (&self.host.tier, &self.world.scenario);
        let stubs = scenario
            .stubs_under_pressure(&self.trial)
            .map(|setup| Stubs::new(&setup).expect("loading has checked them").into());
        let mut watched = self.watched.clone();
        watched
            .reads
            .extend(scenario.inject_file(self.trial.variant.as_deref()).map(globset::escape));
        RecordingPlan {
            stubs: stubs.unwrap_or_else(|| self.world.stubs.clone()),
            endpoints: &self.host.login.endpoints,
            lineage: Lineage::new(tier.host, tier.format),
            may_trace: tier.may_trace,
            watched,
        }
    }
}
