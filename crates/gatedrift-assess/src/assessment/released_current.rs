//! `Assessor::current`, as it was released. Nothing in gatedrift uses it.

use gatedrift_archive::{Archive, Digest, File};
use gatedrift_spec::Scenario;

use super::CurrentError;
use crate::assessment::Assessor;
use crate::grade::Options;

impl Assessor {
    #[deprecated = "use `with_current`, which notices more changes"]
    pub fn current(
        archive: &Archive,
        now: &[Scenario],
        options: &Options,
    ) -> Result<Self, CurrentError> {
        let then: Vec<Scenario> = archive.scenarios()?;
        let pairs =
            then.iter().filter_map(|old| Some((old, now.iter().find(|it| it.id == old.id)?)));
        let drift = pairs.flat_map(|(then, now)| changes(archive, then, now));
        Self::with_checks_of(archive, now, drift.collect(), options)
    }
}

/// What an agent would be given differently today.
fn changes(archive: &Archive, then: &Scenario, now: &Scenario) -> Vec<String> {
    let stubs = |scenario: &Scenario| {
        let mut setup = scenario.stubs.clone();
        // Where a pack's file is says nothing of what it does.
        setup.packs.iter_mut().for_each(|pack| pack.origin.clear());
        Digest::of(&setup)
    };
    let parts = [
        ("what the user says in", (&then.turns, &then.user) != (&now.turns, &now.user)),
        ("a stub of", stubs(then) != stubs(now)),
        ("the skill of", skill_changed(archive, now)),
    ];
    let changed = parts.into_iter().filter(|(_, changed)| *changed);
    changed.map(|(part, _)| format!("{part} {} has changed", now.id)).collect()
}

/// Whether no version in the archive has its files as they are in the working tree.
fn skill_changed(archive: &Archive, now: &Scenario) -> bool {
    let staged = archive.campaign().scenario(&now.id).map_or(&[][..], |plan| &plan.skills);
    let Some(skill) = &now.skill else { return !staged.is_empty() };
    !staged.iter().filter_map(|staged| archive.tree(&staged.tree).ok()).any(|tree| {
        tree.files().all(|(path, file)| {
            File::read(&skill.dir.join(path)).is_ok_and(|now| now.bytes == file.bytes)
        })
    })
}
