//! What a scenario's trials start from. It is read once, so that an edit made during a campaign
//! cannot reach half of it.

mod repository;
mod skill;

use std::collections::HashMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, Digest, File, Redactor, ScenarioPlan, SkillPlan, Tree};
use gatedrift_spec::{Diagnostic, Matrix, Rule, Scenario};
use gatedrift_stub::Stubs;

use self::repository::History;
pub(crate) use self::skill::describe_variants;
use crate::Error;
use crate::sandbox::machine::Machine;

/// Where hosts look for a project's skills.
const SKILL_DIRS: &[&str] = &[".agents/skills", ".claude/skills"];

#[derive(Debug)]
pub(crate) struct World {
    pub(crate) scenario: Scenario,
    pub(crate) stubs: Arc<Stubs>,
    history: History,
    /// The repository's `.git`.
    git: Arc<Tree>,
    /// By variant; one that has no skill is absent.
    skills: Vec<(Option<String>, Arc<Tree>)>,
}

impl World {
    pub(crate) fn all(matrix: &Matrix, machine: &Machine) -> Result<Vec<Self>, Error> {
        let (mut repositories, mut skills) = (HashMap::new(), skill::Shelf::new(matrix, machine));
        let mut worlds = Vec::new();
        for scenario in &matrix.scenarios {
            let about = |message| Diagnostic::about(&scenario.sources[0], message);
            let stubs = Stubs::new(&scenario.stubs).map_err(|problem| about(problem.message))?;
            let history = fixture(scenario, matrix)
                .and_then(|fixture| History::new(fixture, scenario, &stubs))
                .map_err(|error| about(error.to_string()))?;
            if let Some(path) = namesake(scenario, history.files()) {
                let message = "would stand beside the skill under test; remove it from the fixture";
                return Err(about(format!("{path} {message}")).into());
            }
            let digest = history.digest();
            if !repositories.contains_key(&digest) {
                repositories.insert(digest.clone(), Arc::new(history.commit(machine)?));
            }
            worlds.push(Self {
                scenario: scenario.clone(),
                stubs: Arc::new(stubs),
                history,
                git: repositories[&digest].clone(),
                skills: skills.versions(scenario)?,
            });
        }
        Ok(worlds)
    }

    /// The skill's name and files in a variant that has it.
    pub(crate) fn skill(&self, variant: Option<&str>) -> Option<(&str, &Tree)> {
        let (_, tree) = self.skills.iter().find(|(name, _)| name.as_deref() == variant)?;
        Some((&self.scenario.skill.as_ref()?.name, tree))
    }

    /// A trial's workspace at its start, for a host that looks for skills in `skills_dir`.
    pub(crate) fn workspace(&self, variant: Option<&str>, skills_dir: &str) -> Tree {
        let mut files = self.history.files().clone();
        files.graft(".git", &self.git);
        let mut ours: Vec<_> = self.stubs.tools().into_iter().filter_map(|tool| tool.at).collect();
        if let Some((name, skill)) = self.skill(variant) {
            let dir = format!("{skills_dir}/{name}");
            files.graft(&dir, skill);
            ours.push(dir);
        }
        // What gatedrift adds must not show in `git status`, or be swept into the agent's commit.
        if !ours.is_empty() {
            let patterns: String = ours.iter().map(|path| format!("/{path}\n")).collect();
            files.insert(".git/info/exclude", File::plain(patterns));
        }
        files
    }

    /// The scenario's entry in the plan, and the copies of its inputs that the archive keeps.
    pub(crate) fn describe(&self, redactor: &Redactor) -> (ScenarioPlan, Vec<Tree>) {
        let scenario = &self.scenario;
        let mut copies = Vec::new();
        let mut keep = |tree: &Tree| {
            let copy = redacted(tree, redactor);
            let digest = copy.digest();
            copies.push(copy);
            digest
        };
        let fixture = keep(self.history.files());
        let name = scenario.skill.as_ref().map(|skill| skill.name.clone()).unwrap_or_default();
        let skills = self.skills.iter().map(|(variant, tree)| SkillPlan {
            variant: variant.clone(),
            name: name.clone(),
            tree: keep(tree),
        });
        let skills = skills.collect();
        // Where a pack's file lies is no part of what it does.
        let mut setup = scenario.stubs.clone();
        setup.packs.iter_mut().for_each(|pack| pack.origin.clear());
        let plan = ScenarioPlan {
            id: scenario.id.clone(),
            controls: scenario.controls(),
            skills,
            fixture,
            prompt: Digest::of(&(&scenario.turns, &scenario.user)),
            stubs: Digest::of(&(setup, self.history.past())),
        };
        (plan, copies)
    }
}

/// The fixture and the staged inputs, without anything that would give the checks away.
fn fixture(scenario: &Scenario, matrix: &Matrix) -> Result<Tree, gatedrift_archive::Error> {
    let own_files = matrix.scenarios.iter().map(|other| &other.sources[0]);
    let secret: Vec<_> = giveaways(scenario).chain(own_files).chain([&matrix.path]).collect();
    let read = |dir: &Utf8Path| Tree::read(dir, |path| is_left_out(dir, path, &secret));
    let mut files = scenario.fixture.as_deref().map_or(Ok(Tree::default()), read)?;
    for (at, source) in &scenario.staged {
        let at = at.trim_start_matches("./");
        if source.is_dir() {
            files.graft(at, &read(source)?);
        } else {
            files.insert(at, File::read(source)?);
        }
    }
    Ok(files)
}

/// A scenario's sources, but for the programs of its script checks: one that lies in the fixture
/// or the skill belongs to it.
fn giveaways(scenario: &Scenario) -> impl Iterator<Item = &Utf8PathBuf> {
    let is_script = |path: &Utf8PathBuf| {
        let mut rules = scenario.checks.iter().map(|check| &check.rule);
        rules.any(|rule| matches!(rule, Rule::Script(script) if script.files.contains(path)))
    };
    scenario.sources.iter().filter(move |path| !is_script(path))
}

/// A repository of its own could have a real remote, and an archive holds the checks.
fn is_left_out(root: &Utf8Path, relative: &Utf8Path, secret: &[&Utf8PathBuf]) -> bool {
    let path = root.join(relative);
    relative.file_name() == Some(".git") || secret.contains(&&path) || Archive::exists(&path)
}

/// A copy of the skill under test in the fixture, which a host could load instead.
fn namesake(scenario: &Scenario, files: &Tree) -> Option<String> {
    let name = &scenario.skill.as_ref()?.name;
    let mut places = SKILL_DIRS.iter().map(|dir| format!("{dir}/{name}/SKILL.md"));
    places.find(|path| files.get(path).is_some())
}

fn redacted(tree: &Tree, redactor: &Redactor) -> Tree {
    let mut copy = tree.clone();
    for (path, file) in tree.files() {
        if let std::borrow::Cow::Owned(clean) = redactor.bytes(&file.bytes) {
            copy.insert(path, File { bytes: clean.into(), executable: file.executable });
        }
    }
    copy
}
