//! What a scenario's author ships, as one variant has it, and where each host gets it.

use camino::Utf8Path;
use gatedrift_archive::{File, Input, Tree, Value};
use gatedrift_host::{Adapter, PluginSkills, Staged, StagedPlugin};
use gatedrift_spec::{Plugin, Replacement, Scenario, Skill, VariantSource};

use super::instructions::Instructions;
use super::plugin;
use super::versions::{Versions, missing_at};

#[derive(Clone, Debug, Default)]
pub(crate) struct Shipped {
    /// The name of the skill under test.
    tested: Option<String>,
    /// Its files, unless it is part of the plugin.
    skill: Option<Tree>,
    plugin: Option<(Plugin, Tree)>,
    /// Its `SKILL.md`, or a command's own file.
    pub(crate) skill_file: Option<File>,
    pub(crate) instructions: Option<Instructions>,
    neighbours: Vec<(String, Tree)>,
}

/// How a scripted session loads the skill under test, with the skill's full name.
pub(crate) enum SkillLoading {
    ByTool(String),
    /// It is hidden from the model, so the prompt must name it.
    ByName(String),
}

impl Shipped {
    pub(super) fn read(
        scenario: &Scenario,
        source: &VariantSource,
        versions: &mut Versions,
    ) -> Result<Self, String> {
        let (staging, mut shipped) = (scenario.staging.clone(), Self::default());
        // Neighbours are the setting, so an older revision of what is under test gets today's.
        let is_revision = matches!(source, VariantSource::Revision(_));
        let of_neighbours = if is_revision { &VariantSource::WorkingTree } else { source };
        for Skill { name, dir } in staging.neighbours {
            shipped.neighbours.push((name, versions.folder(&dir, scenario, of_neighbours)?));
        }
        if *source == VariantSource::NoSkill {
            return Ok(shipped);
        }
        shipped.instructions = versions.instructions(scenario, source)?;

        let skill = scenario.skill.as_ref();
        let plugin_dir = staging.plugin.as_ref().map(|plugin| &plugin.dir);
        let Some(dir) = plugin_dir.or(skill.map(|skill| &skill.dir)) else { return Ok(shipped) };
        let mut tree = versions.folder(dir, scenario, source)?;
        if let Some(skill) = skill {
            let path = skill.file();
            let file = path.strip_prefix(dir).ok().and_then(|inside| tree.get(inside.as_str()));
            let file = file.ok_or_else(|| match source {
                VariantSource::Revision(revision) => missing_at(&path, revision),
                _ => format!("{path} lies among the evals, which are never staged; move it"),
            })?;

            shipped.skill_file = Some(file.clone());
            shipped.tested = Some(skill.name.clone());
        }
        match staging.plugin {
            Some(plugin) => {
                plugin::prepare(&mut tree, &plugin.name);
                shipped.plugin = Some((plugin, tree));
            }
            None => shipped.skill = Some(tree),
        }
        Ok(shipped)
    }

    /// Replaces words in the Markdown files under test, and says whether any had them.
    pub(super) fn reword(&mut self, replacement: &Replacement) -> bool {
        let reworded = |file: &File| {
            let text = replacement.apply(str::from_utf8(&file.bytes).ok()?)?;
            Some(File { bytes: text.into_bytes().into(), ..file.clone() })
        };
        let mut has_changed = false;
        for tree in self.skill.iter_mut().chain(self.plugin.iter_mut().map(|(_, tree)| tree)) {
            for (path, file) in tree.clone().files().filter(|(path, _)| path.ends_with(".md")) {
                let Some(file) = reworded(file) else { continue };
                tree.insert(path, file);
                has_changed = true;
            }
        }
        let instructions = self.instructions.iter_mut().flat_map(|it| &mut it.files);
        for file in instructions.map(|(_, file)| file).chain(&mut self.skill_file) {
            let Some(new) = reworded(file) else { continue };
            (*file, has_changed) = (new, true);
        }
        has_changed
    }

    /// Whether the skill under test has `disable-model-invocation`.
    pub(crate) fn is_manual_only(&self) -> bool {
        self.skill_file
            .iter()
            .any(|file| Skill::is_manual_only(&String::from_utf8_lossy(&file.bytes)))
    }

    /// The name of the skill under test, unless it is a command.
    fn skill_name(&self) -> Option<&str> {
        let name = self.tested.as_deref()?;
        (self.skill.is_some() || self.plugin_skills().any(|(it, _)| it == name)).then_some(name)
    }

    /// Each skill of the plugin, with its folder there. An older revision may have others.
    fn plugin_skills(&self) -> impl Iterator<Item = (&str, &Utf8Path)> {
        self.plugin.iter().flat_map(|(plugin, tree)| {
            let files = tree.files().map(|(path, _)| Utf8Path::new(path));
            files.filter(|path| path.ends_with("SKILL.md")).filter_map(|path| {
                let dir = path.parent()?;
                let known = plugin.skills.iter().find(|skill| skill.dir == plugin.dir.join(dir));
                let usual = dir.file_name().filter(|_| dir.parent() == Some("skills".into()));
                Some((known.map(|skill| skill.name.as_str()).or(usual)?, dir))
            })
        })
    }

    /// Adds the skills and the instructions to a workspace, and gives their paths.
    pub(super) fn add_to_workspace(&self, files: &mut Tree, host: &Adapter) -> Vec<String> {
        let mut added = Vec::new();
        let neighbours = self.neighbours.iter().map(|(name, tree)| (name, tree));
        for (name, tree) in neighbours.chain(self.tested.iter().zip(&self.skill)) {
            let dir = format!("{}/{name}", host.skills_dir);
            files.graft(&dir, tree);
            added.push(dir);
        }
        if let Some((plugin, _)) = self.plugin.as_ref() {
            let skills_dir = files.resolve(host.skills_dir);
            // HOME lies beside the workspace. With a link, paths such as `../../scripts` still work.
            let up = "../".repeat(skills_dir.split('/').count() + 1);
            let is_missed = |(_, dir): &(&str, &Utf8Path)| match host.plugin_skills {
                PluginSkills::None => true,
                PluginSkills::UsualFolder => dir.parent() != Some("skills".into()),
                PluginSkills::All => false,
            };
            for (name, dir) in self.plugin_skills().filter(is_missed) {
                let link = format!("{skills_dir}/{name}");
                files.insert_link(
                    &link,
                    &format!("{up}home/{}/{dir}", host.plugin_dir(&plugin.name)),
                );
                added.push(link);
            }
        }
        added.extend(self.instructions.iter().flat_map(|it| it.add_to(files, host)));
        added
    }

    /// Writes the plugin into a trial's HOME.
    pub(crate) fn install(
        &self,
        home: &Utf8Path,
        host: &Adapter,
    ) -> Result<(), gatedrift_archive::Error> {
        let Some((plugin, tree)) = &self.plugin else { return Ok(()) };
        tree.write(&home.join(host.plugin_dir(&plugin.name)))
    }

    /// What a host's adapter needs to know of it.
    pub(crate) fn staged(&self, host: &Adapter, fixture: &Tree) -> Staged {
        let mut staged = Staged { tested: self.skill_name().map(Into::into), ..Staged::default() };
        staged.skills.extend(self.tested.clone().filter(|_| self.skill.is_some()));
        staged.codex_hooks =
            plugin::codex_hooks(fixture, self.plugin.as_ref().map(|(_, tree)| tree));
        if let Some((plugin, _)) = &self.plugin {
            staged.plugin = Some(StagedPlugin {
                name: plugin.name.clone(),
                dir: host.plugin_dir(&plugin.name),
                servers: plugin.servers.clone(),
            });
            staged
                .skills
                .extend(self.plugin_skills().map(|(name, _)| format!("{}:{name}", plugin.name)));
        }
        staged.skills.extend(self.neighbours.iter().map(|(name, _)| name.clone()));
        staged.instructions = self
            .instructions
            .as_ref()
            .is_some_and(|it| it.path(fixture, host) == host.instructions_file);
        staged
    }

    /// `None` without the skill, or if this host has no way to load it.
    pub(crate) fn skill_loading(
        &self,
        scenario: &Scenario,
        host: &Adapter,
    ) -> Option<SkillLoading> {
        let skill = scenario.skill.as_ref().filter(|_| self.skill_file.is_some())?;
        let plugin = scenario.staging.plugin.as_ref().map(|it| format!("{}:", it.name));
        let name = plugin.unwrap_or_default() + &skill.name;
        match self.is_manual_only() && host.hides_manual_skills {
            true => host.loads_by_name.then_some(SkillLoading::ByName(name)),
            false => Some(SkillLoading::ByTool(name)),
        }
    }

    /// Its neighbours, each in a folder of its name.
    pub(super) fn neighbours(&self) -> Tree {
        let mut all = Tree::default();
        self.neighbours.iter().for_each(|(name, tree)| all.graft(name, tree));
        all
    }

    /// What is under test, by the parts that a change is reported in.
    pub(super) fn inputs(
        &self,
        scenario: &Scenario,
        files: impl Fn(&Tree) -> Value,
    ) -> Vec<(Input, Option<Value>)> {
        let name = scenario.staging.instructions.as_ref().and_then(|it| it.file_name());
        let instructions =
            self.instructions.as_ref().zip(name).map(|(it, name)| files(&it.archived(name)));
        let mut inputs = vec![(Input::Instructions, instructions)];
        match (&self.plugin, self.tested.clone()) {
            (Some((plugin, tree)), tested) => inputs.extend([
                (Input::Plugin(plugin.name.clone()), Some(files(tree))),
                (Input::EntryPoint, tested.map(Value::text)),
            ]),
            (None, tested) => {
                inputs.extend(tested.map(|it| (Input::Skill(it), self.skill.as_ref().map(files))))
            }
        }
        inputs
    }

    /// The name and the files under which the archive keeps it; `None` if nothing is under test. A
    /// skill alone is its own folder, and otherwise each kind of part has a folder.
    pub(super) fn archived(&self, scenario: &Scenario) -> Option<(String, Tree)> {
        let instructions =
            scenario.staging.instructions.as_ref().filter(|_| self.instructions.is_some());
        let instructions = instructions.and_then(|it| it.file_name());
        let plugin_name = self.plugin.as_ref().map(|(plugin, _)| plugin.name.as_str());
        let name = self.tested.as_deref().or(plugin_name).or(instructions)?.to_owned();
        let mut all = Tree::default();
        match (&self.skill, &self.plugin) {
            (Some(skill), _) if instructions.is_none() && self.neighbours.is_empty() => {
                return Some((name, skill.clone()));
            }
            (Some(skill), _) => all.graft("skill", skill),
            (_, Some((_, plugin))) => all.graft("plugin", plugin),
            _ => {}
        }
        if let Some(instructions) = &self.instructions {
            all.graft("", &instructions.archived("instructions.md"));
        }
        for (name, tree) in &self.neighbours {
            all.graft(&format!("neighbours/{name}"), tree);
        }
        Some((name, all))
    }
}
