//! A scenario's `history`, with what one variant has in place of the texts in it.

use gatedrift_archive::File;
use gatedrift_host::Adapter;
use gatedrift_host::log::Continuation;
use gatedrift_spec::Staging;

use super::World;

impl World {
    pub(crate) fn continuation(
        &self,
        variant: Option<&str>,
        host: &Adapter,
    ) -> Option<Continuation> {
        let history = self.scenario.staging.history.as_ref()?.history.clone()?;
        let workspace = self.workspace(variant, host);
        let text = |file: &File| String::from_utf8_lossy(&file.bytes).into_owned();
        let read = |name| workspace.get(&workspace.follow(name)?).map(text);
        let skill = self.shipped(variant).skill_file.as_ref().map(text);
        Some(Continuation {
            history,
            instructions: Staging::INSTRUCTIONS.map(|name| (name, read(name))).into(),
            skill: self.scenario.skill.as_ref().map(|tested| (tested.name.clone(), skill)),
        })
    }
}
