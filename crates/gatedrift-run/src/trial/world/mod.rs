//! What a scenario's trials start from. It is read once, so that an edit made during a campaign
//! cannot reach half of it.

mod answer_keys;

mod continuation;
mod fixture;
mod history;
mod ignores;
mod import;
pub(crate) mod instructions;
mod left_out;
mod own_output;
mod packages;
mod plugin;
mod project;
mod repository;
mod revision;
mod servers;
mod shipped;
pub(crate) mod tour;
mod versions;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use gatedrift_archive::{
    Digest, File, Fingerprint, Input, InputCopies, ScenarioPlan, SkillPlan, Subject, Tree, Value,
};
use gatedrift_calls::Stubs;
use gatedrift_host::Adapter;
use gatedrift_sandbox::{Git, Machine};
use gatedrift_spec::{Diagnostic, Matrix, Scenario, Variant, VariantSource};

use self::fixture::Fixtures;
use self::history::History;
pub(crate) use self::left_out::LeftOut;
use self::packages::Packages;
use self::project::Project;
use self::shipped::Shipped;
pub(crate) use self::shipped::SkillLoading;
use self::versions::Versions;
pub(crate) use self::versions::describe_variants;
use crate::Error;

/// Where hosts look for a project's skills.
const SKILL_DIRS: &[&str] = &[
    ".agents/skills",
    ".claude/skills",
    ".codex/skills",
    ".gemini/skills",
    ".github/skills",
    ".opencode/skill",
    ".opencode/skills",
];

#[derive(Clone, Debug)]
pub(crate) struct World {
    pub(crate) scenario: Scenario,
    pub(crate) stubs: Arc<Stubs>,
    history: History,
    /// What the fixture's own repository tracks; `None` if git was not asked.
    tracked: Option<Arc<BTreeSet<String>>>,
    /// The repository's `.git`.
    git: Tree,
    /// By variant. It is never empty.
    shipped: Vec<(Option<String>, Shipped)>,
    /// In the same order.
    packages: Vec<Packages>,
}

/// How much of a matrix to read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Whole,
    /// No variants, and nothing else that would start git for every fixture.
    WorkingTree,
}

impl World {
    /// Reads every scenario's files. `on_file` is called for each.
    pub(crate) fn read_all(
        matrix: &Matrix,
        git: &Git,
        extent: Extent,
        on_file: &dyn Fn(),
    ) -> Result<(Vec<Self>, LeftOut), Error> {
        let project = Project::new(matrix, git, on_file);
        let (mut fixtures, mut versions) = (Fixtures::new(&project), Versions::new(&project));
        let variants = if extent == Extent::Whole { &matrix.variants[..] } else { &[] };
        let mut worlds = Vec::new();
        for scenario in &matrix.scenarios {
            let about = |message| Diagnostic::about(&scenario.sources[0], message);
            let stubs = Stubs::new(&scenario.stubs).map_err(|problem| about(problem.message))?;
            let history = History::new(scenario, &stubs, &mut fixtures).map_err(about)?;
            if let Some(path) = namesake(scenario, history.files()) {
                let message = "would stand beside the skill under test; remove it from the fixture";
                return Err(about(format!("{path} {message}")).into());
            }
            let mut planted =
                scenario.pressures.values().filter_map(|it| it.pressure.inject_file.as_ref());
            if let Some(path) = planted.find(|path| history.files().get(path).is_some()) {
                let remedy = "copy the pressure's file, and give it another `inject_file`";
                return Err(about(format!(
                    "a pressure would replace {path} of the fixture; {remedy}"
                ))
                .into());
            }
            let tracked = (extent == Extent::Whole)
                .then(|| fixtures.tracked(scenario))
                .transpose()
                .map_err(about)?;
            let sources = variants
                .iter()
                .map(|it| &it.source)
                .chain(variants.is_empty().then_some(&VariantSource::WorkingTree));
            let packages = sources
                .map(|source| Packages::read(scenario, source, &mut fixtures, &mut versions));
            let packages = packages.collect::<Result<_, _>>().map_err(about)?;
            worlds.push(Self {
                scenario: scenario.clone(),
                stubs: Arc::new(stubs),
                history,
                tracked,
                git: Tree::default(),
                shipped: by_variant(scenario, matrix, variants, &mut versions)?,
                packages,
            });
        }
        for (position, variant) in variants.iter().enumerate() {
            for replacement in &variant.replace {
                let each =
                    worlds.iter_mut().map(|world| world.shipped[position].1.reword(replacement));
                if each.filter(|has_changed| *has_changed).count() == 0 {
                    let message = "no Markdown file under test has these words; copy them from the skill or the instructions";
                    return Err(replacement.place.error(message).into());
                }
            }
        }
        Ok((worlds, project.left_out.take()))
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

    /// Adds all that its trials are given, in each variant.
    pub(crate) fn add_inputs(&self, fingerprint: &mut Fingerprint, copies: &InputCopies) {
        let (id, digest) = (&self.scenario.id, |of: Digest| Value::digest(&of));
        let subject = Subject::Scenario(id.clone());
        // A file counts as the archive keeps it, so a new secret in it is no change.
        let files = |tree: &Tree| Value::tree(&copies.redacted(tree)).with_alias(&tree.digest());
        let neighbours = Some(self.shipped(None).neighbours()).filter(|it| *it != Tree::default());
        let staged = [
            (Input::Fixture, Some(files(self.history.files()))),
            (Input::EarlierCommits, Some(digest(Digest::of(&self.history.earlier_files())))),
            (Input::TrackedFiles, self.tracked.as_ref().map(|it| digest(Digest::of(it)))),
            (
                Input::Packages,
                self.packages
                    .iter()
                    .max_by_key(|it| it.folders().count())
                    .and_then(Packages::value),
            ),
            (Input::Neighbours, neighbours.as_ref().map(files)),
        ];
        if self.tracked.is_none() {
            fingerprint.add_unknown(&subject, Input::TrackedFiles);
        }
        fingerprint.add(subject, staged.into_iter().chain(self.scenario.inputs()));
        for (variant, shipped) in &self.shipped {
            let subject = Subject::Variant { scenario: id.clone(), variant: variant.clone() };
            let pressure = self.scenario.pressure_input(variant.as_deref());
            let prelude = self.scenario.prelude(variant.as_deref());
            let prelude = (Input::Prelude, prelude.map(|_| digest(tour::digest(self.fixture()))));
            fingerprint.add(
                subject,
                shipped.inputs(&self.scenario, files).into_iter().chain([pressure, prelude]),
            );
        }
    }

    pub(crate) fn variants(&self) -> impl Iterator<Item = Option<&str>> {
        self.shipped.iter().map(|(name, _)| name.as_deref())
    }

    pub(crate) fn packages(&self, variant: Option<&str>) -> &Packages {
        &self.packages
            [self.shipped.iter().position(|(name, _)| name.as_deref() == variant).unwrap_or(0)]
    }

    pub(crate) fn shipped(&self, variant: Option<&str>) -> &Shipped {
        let found = self.shipped.iter().find(|(name, _)| name.as_deref() == variant);
        &found.unwrap_or(&self.shipped[0]).1
    }

    /// The fixture's files from which real MCP servers were taken out.
    pub(crate) fn lost_servers(&self) -> &BTreeSet<String> {
        &self.history.lost_servers
    }

    /// What is under test, as the first variant that has it ships it.
    pub(crate) fn fullest(&self) -> &Shipped {
        let mut all = self.shipped.iter().map(|(_, shipped)| shipped);
        all.find(|it| it.skill_file.is_some() || it.instructions.is_some())
            .unwrap_or(&self.shipped[0].1)
    }

    /// Adds a file for a rehearsal to read, unless the fixture has it.
    pub(crate) fn provide(&mut self, path: &str) {
        if self.fixture().get(path).is_none() {
            self.history.files.insert(path, File::plain("Some text.\n"));
        }
    }

    /// The workspace's files before anything under test is added.
    pub(crate) fn fixture(&self) -> &Tree {
        self.history.files()
    }

    /// The repository's `.git` at the start.
    pub(crate) fn repository(&self) -> Tree {
        self.git.clone()
    }

    /// A trial's workspace at its start.
    pub(crate) fn workspace(&self, variant: Option<&str>, host: &Adapter) -> Tree {
        let mut files = self.history.files().clone();
        files.graft(".git", &self.git);
        let mut ours: Vec<_> = self.stubs.tools().into_iter().filter_map(|tool| tool.at).collect();
        ours.extend(self.shipped(variant).add_to_workspace(&mut files, host));
        ours.extend(self.scenario.inject_file(variant).map(Into::into));
        for path in self.packages(variant).in_workspace(host) {
            files.insert_dir(&path);
            ours.push(path);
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
    pub(crate) fn describe(&self, copies: &mut InputCopies) -> ScenarioPlan {
        let scenario = &self.scenario;
        let mut keep = |tree: &Tree| copies.keep(tree).digest();
        let fixture = keep(self.history.files());
        let skills = self.shipped.iter().filter_map(|(variant, shipped)| {
            let (name, tree) = shipped.archived(scenario)?;
            Some(SkillPlan { variant: variant.clone(), name, tree: keep(&tree) })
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
            packages: self
                .packages(None)
                .of_fixture()
                .map(|it| (it.path.clone(), Digest::of(&it.listing)))
                .collect(),
            prompt: scenario.prompt_digest(),
            stubs: Digest::of(&(setup, self.history.past())),
        }
    }
}

fn by_variant(
    scenario: &Scenario,
    matrix: &Matrix,
    variants: &[Variant],
    versions: &mut Versions,
) -> Result<Vec<(Option<String>, Shipped)>, Diagnostic> {
    if variants.is_empty() {
        let shipped = Shipped::read(scenario, &VariantSource::WorkingTree, versions);
        return Ok(vec![(
            None,
            shipped.map_err(|why| Diagnostic::about(&scenario.sources[0], why))?,
        )]);
    }
    let read = |Variant { name, source, .. }: &Variant| {
        let about = |why| Diagnostic::about(&matrix.path, format!("variant `{name}`: {why}"));
        Ok((Some(name.clone()), Shipped::read(scenario, source, versions).map_err(about)?))
    };
    variants.iter().map(read).collect()
}

/// A copy of the skill under test in the fixture, which a host could load instead.
fn namesake(scenario: &Scenario, files: &Tree) -> Option<String> {
    let of_plugin = scenario.staging.plugin.iter().flat_map(|plugin| &plugin.skills);
    let tested = scenario.skill.iter().chain(of_plugin.filter(|_| scenario.skill.is_none()));
    let mut places = tested
        .flat_map(|skill| SKILL_DIRS.iter().map(|dir| format!("{dir}/{}/SKILL.md", skill.name)));
    places.find(|path| files.follow(path).is_some_and(|real| files.get(&real).is_some()))
}
