//! The workspace as a trial finds it, and the rule that it must not hold the answer.

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};

use super::{Finding, Subject};
use crate::model::Scenario;

/// The names that people give to answer keys.
const TELLING_STEMS: [&str; 2] = ["expected", "golden"];

/// What cannot be read is left out here, and reported by `run`.
pub(super) fn workspace(scenario: &Scenario) -> Tree {
    let mut tree = Tree::default();
    scenario.fixture.iter().for_each(|fixture| add(&mut tree, "", fixture));
    scenario.staged.iter().for_each(|(at, path)| add(&mut tree, at, path));
    for edit in scenario.git.commit.iter().chain(&scenario.git.uncommitted) {
        edit.from.iter().for_each(|from| add(&mut tree, "", from));
        edit.files.iter().for_each(|(path, text)| tree.insert(path, File::plain(text)));
        edit.remove.iter().for_each(|path| tree.remove(path));
    }
    tree
}

fn add(tree: &mut Tree, at: &str, path: &Utf8Path) {
    if path.is_dir() {
        tree.graft(
            at,
            &Tree::read_keeping_links(path, |inner| inner == ".git").unwrap_or_default(),
        );
    } else if let Ok(file) = File::read(path) {
        tree.insert(at, file);
    }
}

pub(super) fn staged_expected(Subject { draft, workspace, .. }: &Subject) -> Vec<Finding> {
    let scenario = &draft.scenario;
    let skill = scenario.skill.as_ref().map(|skill| Tree::read(&skill.dir, |path| path == "evals"));
    let skill = skill.and_then(Result::ok).unwrap_or_default();
    let mut findings = Vec::new();
    for expected in &draft.expected {
        let name = expected.value.file_name().unwrap_or_default();
        let Some(bytes) = scenario.expected.get(name).filter(|bytes| !bytes.is_empty()) else {
            continue;
        };
        let copy = workspace.files().chain(skill.files()).find(|(_, file)| *file.bytes == *bytes.0);
        let is_said = || {
            scenario
                .turns
                .iter()
                .any(|turn| turn.contains(&format!("\n{}\n", bytes.text().trim_end())))
        };
        let leak = copy
            .map(|(path, _)| format!("as `{path}`"))
            .or_else(|| is_said().then(|| "in the prompt".into()));
        findings.extend(leak.map(|leak| {
            let message =
                format!("the agent can read this expected output, {leak}; move it out of reach");
            Finding { subject: name.into(), diagnostic: expected.place.error(message) }
        }));
    }
    for (at, input) in &draft.staged {
        let name = input.value.file_name().unwrap_or_default().to_lowercase();
        let is_declared = draft.expected.iter().any(|expected| expected.value == input.value);
        if !is_declared && name.split(['.', '-', '_']).any(|word| TELLING_STEMS.contains(&word)) {
            let message =
                "this looks like an expected output, but it is staged; add `role = \"expected\"`";
            findings.push(Finding { subject: at.clone(), diagnostic: input.place.error(message) });
        }
    }
    findings
}
