//! Keeps evals out of a staged skill or plugin, which often lies in one repository with them.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Tree;
use gatedrift_spec::{Matrix, Plugin, Rule, Scenario, is_scenario_or_matrix};

/// A scenario's sources, but for the programs of its script checks: one that lies in the fixture
/// or the skill belongs to it.
pub(super) fn of_scenario(scenario: &Scenario) -> impl Iterator<Item = &Utf8PathBuf> {
    let is_script = |path: &Utf8PathBuf| {
        let mut rules = scenario.checks.iter().map(|check| &check.rule);
        rules
            .any(|rule| matches!(rule, Rule::Script(script) if script.command.files.contains(path)))
    };
    scenario.sources.iter().filter(move |path| !is_script(path))
}

/// The files and folders of this matrix's own evals. A folder that is `root` itself, or holds it,
/// cannot be left out whole.
pub(super) fn of_matrix(matrix: &Matrix, root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let scenarios = &matrix.scenarios;
    let own_files = scenarios.iter().map(|it| &it.sources[0]).chain([&matrix.path]);
    let folders = own_files.filter_map(|file| file.parent()).filter(|dir| !ships(root, dir));
    let fixtures = scenarios.iter().filter_map(|scenario| scenario.fixture.as_deref());
    let files = scenarios.iter().flat_map(of_scenario).chain([&matrix.path]);
    let folders = folders.chain(fixtures).filter(|dir| !root.starts_with(dir));
    folders.map(Into::into).chain(files.cloned()).chain(Plugin::named_evals(root)).collect()
}

/// Whether a folder is part of what is being staged, though it may hold scenarios too.
fn ships(root: &Utf8Path, dir: &Utf8Path) -> bool {
    dir.join("SKILL.md").exists()
        || ["skills", "commands", "agents", "hooks"].iter().any(|it| dir == root.join(it))
}

/// Removes what is an eval by its place or its content, whichever matrix or tool it belongs to.
pub(super) fn remove_others(tree: &mut Tree) {
    let is_skill = |dir: &Utf8Path| dir == "" || tree.get(dir.join("SKILL.md").as_str()).is_some();
    let mut keys: Vec<Utf8PathBuf> = Vec::new();
    for (path, file) in tree.files() {
        let path = Utf8Path::new(path);
        let dir = path.parent().unwrap_or(path);
        let is_suite =
            |dir: &&Utf8Path| dir.ends_with("evals") && dir.parent().is_some_and(is_skill);
        // A case of `claude plugin eval`, whose manifest may put its suite anywhere.
        let case = dir.parent().filter(|case| {
            dir.ends_with("graders")
                && ["prompt.md", "case.yaml"]
                    .iter()
                    .any(|it| tree.get(case.join(it).as_str()).is_some())
        });
        if let Some(suite) = dir.ancestors().find(is_suite).or(case.filter(|it| !is_skill(it))) {
            keys.push(suite.into());
        } else if path.ends_with("case.yaml")
            && String::from_utf8_lossy(&file.bytes).contains("graders:")
        {
            keys.push(if is_skill(dir) { path } else { dir }.into());
        } else if path.ends_with("evals.json") {
            keys.push(path.into());
        } else if path.extension() == Some("toml") && is_scenario_or_matrix(&file.bytes) {
            // Its expected outputs and briefs lie beside it.
            let holds_skill = is_skill(dir) || ["skills", "commands"].contains(&dir.as_str());
            keys.push(if holds_skill { path } else { dir }.into());
        }
    }
    keys.dedup();
    keys.iter().for_each(|key| tree.remove_all(key.as_str()));
}
