//! What a scenario's trials start from. It is read once, so that an edit made during a campaign
//! cannot reach half of it.

mod archived;
mod fixture;
mod history;
mod import;
mod repository;
mod skill;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::{Digest, File, Fingerprint, ScenarioPlan, SkillPlan, Subject, Tree};
use gatedrift_spec::{Diagnostic, Matrix, Scenario};
use gatedrift_stub::Stubs;

pub(crate) use self::archived::ArchivedInputs;
use self::fixture::Fixtures;
use self::history::History;
pub(crate) use self::skill::describe_variants;
use crate::Error;
use crate::sandbox::machine::Machine;
use crate::system::git::Git;

/// Where hosts look for a project's skills.
const SKILL_DIRS: &[&str] = &[".agents/skills", ".claude/skills"];

#[derive(Debug)]
pub(crate) struct World {
    pub(crate) scenario: Scenario,
    pub(crate) stubs: Arc<Stubs>,
    history: History,
    /// What the fixture's own repository tracks; `None` if git was not asked.
    tracked: Option<Arc<BTreeSet<String>>>,
    /// The repository's `.git`.
    git: Tree,
    /// By variant; one that has no skill is absent.
    skills: Vec<(Option<String>, Arc<Tree>)>,
}

impl World {
    /// Reads every scenario's files, and gives the links in their fixtures that were made to dangle.
    /// Without `git`, no process is started, and only the working tree is read.
    pub(crate) fn read_all(
        matrix: &Matrix,
        git: Option<&Git>,
        on_file: &dyn Fn(),
    ) -> Result<(Vec<Self>, BTreeSet<Utf8PathBuf>), Error> {
        let (mut fixtures, mut skills) =
            (Fixtures::new(matrix, on_file), skill::Shelf::new(matrix, git));
        let mut worlds = Vec::new();
        for scenario in &matrix.scenarios {
            let about = |message| Diagnostic::about(&scenario.sources[0], message);
            let stubs = Stubs::new(&scenario.stubs).map_err(|problem| about(problem.message))?;
            let history = History::new(scenario, &stubs, &mut fixtures)
                .map_err(|error| about(error.to_string()))?;
            if let Some(path) = namesake(scenario, history.files()) {
                let message = "would stand beside the skill under test; remove it from the fixture";
                return Err(about(format!("{path} {message}")).into());
            }
            let tracked =
                git.map(|git| fixtures.tracked(scenario, git)).transpose().map_err(about)?;
            worlds.push(Self {
                scenario: scenario.clone(),
                stubs: Arc::new(stubs),
                history,
                tracked,
                git: Tree::default(),
                skills: skills.versions(scenario)?,
            });
        }
        Ok((worlds, fixtures.cut_links))
    }

    /// Gives each world its `.git`. Those with the same history share one.
    pub(crate) fn build_repositories(worlds: &mut [Self], machine: &Machine) -> Result<(), Error> {
        let mut built = HashMap::new();
        for world in worlds {
            let tracked = world.tracked.clone().unwrap_or_default();
            world.git = match built.entry((world.history.digest(), tracked.clone())) {
                Entry::Occupied(found) => Tree::clone(found.get()),
                Entry::Vacant(new) => {
                    new.insert(repository::build(&world.history, &tracked, machine)?).clone()
                }
            };
        }
        Ok(())
    }

    /// Adds what trials are given, but the scenario's plan and keys do not show.
    pub(crate) fn add_inputs(&self, fingerprint: &mut Fingerprint) {
        let scenario = || Subject::Scenario(self.scenario.id.clone());
        let earlier = Digest::of(&self.history.earlier_files());
        fingerprint.add_detail(scenario(), "the earlier commits", earlier.short());
        if let Some(tracked) = &self.tracked {
            fingerprint.add_detail(scenario(), "the tracked files", Digest::of(tracked).short());
        }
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
            let patterns: String =
                ours.iter().map(|path| format!("/{}\n", files.resolve(path))).collect();
            files.insert(".git/info/exclude", File::plain(patterns));
        }
        files
    }

    /// The scenario's entry in the plan. Its inputs are added to `copies`.
    pub(crate) fn describe(&self, copies: &mut ArchivedInputs) -> ScenarioPlan {
        let scenario = &self.scenario;
        let mut keep = |tree: &Tree| copies.keep(tree);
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
        ScenarioPlan {
            id: scenario.id.clone(),
            controls: scenario.controls(),
            skills,
            fixture,
            prompt: Digest::of(&(&scenario.turns, &scenario.user)),
            stubs: Digest::of(&(setup, self.history.past())),
        }
    }
}

/// A copy of the skill under test in the fixture, which a host could load instead.
fn namesake(scenario: &Scenario, files: &Tree) -> Option<String> {
    let name = &scenario.skill.as_ref()?.name;
    let mut places = SKILL_DIRS.iter().map(|dir| format!("{dir}/{name}/SKILL.md"));
    places.find(|path| files.follow(path).is_some_and(|real| files.get(&real).is_some()))
}
