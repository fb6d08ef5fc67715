//! The package folders that a scenario's trials borrow, and where each goes.

use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::{Listing, Value};
use gatedrift_host::Adapter;
use gatedrift_sandbox::{PackageFolder, TrialDirs};
use gatedrift_spec::{Scenario, Skill, VariantSource};

use super::fixture::Fixtures;
use super::versions::Versions;

/// What holds a package folder.
#[derive(Clone, Debug)]
enum Holder {
    Fixture,
    Skill(String),
    Plugin(String),
}

/// Those of one variant. No revision holds packages, so every variant borrows today's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Packages(Vec<(Holder, Arc<PackageFolder>)>);

impl Packages {
    pub(super) fn read(
        scenario: &Scenario,
        source: &VariantSource,
        fixtures: &mut Fixtures,
        versions: &mut Versions,
    ) -> Result<Self, String> {
        let mut all = Vec::from_iter(
            fixtures.fixture(scenario)?.packages.into_iter().map(|it| (Holder::Fixture, it)),
        );
        let staging = &scenario.staging;
        let plugin = staging.plugin.as_ref().map(|it| (Holder::Plugin(it.name.clone()), &it.dir));
        let skill = |skill: &Skill| Holder::Skill(skill.name.clone());
        let tested = plugin.or(scenario.skill.as_ref().map(|it| (skill(it), &it.dir)));
        let tested = tested.filter(|_| *source != VariantSource::NoSkill);
        for (holder, dir) in staging.neighbours.iter().map(|it| (skill(it), &it.dir)).chain(tested)
        {
            all.extend(
                versions.packages(dir, scenario)?.into_iter().map(|it| (holder.clone(), it)),
            );
        }
        Ok(Self(all))
    }

    pub(crate) fn folders(&self) -> impl Iterator<Item = &Arc<PackageFolder>> {
        self.0.iter().map(|(_, folder)| folder)
    }

    /// Those of the fixture, which a script check borrows too.
    pub(crate) fn of_fixture(&self) -> impl Iterator<Item = &Arc<PackageFolder>> {
        self.0.iter().filter(|(holder, _)| matches!(holder, Holder::Fixture)).map(|(_, it)| it)
    }

    /// Their paths in a workspace.
    pub(crate) fn in_workspace(&self, host: &Adapter) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(holder, folder)| match holder {
            Holder::Fixture => Some(folder.path.clone()),
            Holder::Skill(name) => Some(format!("{}/{name}/{}", host.skills_dir, folder.path)),
            Holder::Plugin(_) => None,
        })
    }

    /// Each folder, with the trial's copy of what holds it.
    pub(crate) fn places(
        &self,
        dirs: &TrialDirs,
        host: &Adapter,
    ) -> Vec<(Arc<PackageFolder>, Utf8PathBuf)> {
        let place = |holder: &Holder| match holder {
            Holder::Fixture => dirs.workspace.clone(),
            Holder::Skill(name) => dirs.workspace.join(host.skills_dir).join(name),
            Holder::Plugin(name) => dirs.home.join(host.plugin_dir(name)),
        };
        self.0.iter().map(|(holder, folder)| (folder.clone(), place(holder))).collect()
    }

    /// All their files, as one input. `None` if there are none.
    pub(super) fn value(&self) -> Option<Value> {
        let mut all = Listing::default();
        for (holder, folder) in &self.0 {
            let owner = match holder {
                Holder::Fixture => String::new(),
                Holder::Skill(name) | Holder::Plugin(name) => format!("{name}/"),
            };
            all.0.extend(
                folder.listing.0.iter().map(|(path, it)| (format!("{owner}{path}"), it.clone())),
            );
        }
        Value::listing(all)
    }
}
