//! The rule that the workspace must not hold the answer.

use camino::Utf8Path;
use gatedrift_archive::Tree;

use super::{Finding, Subject};
use crate::model::{Scenario, add_to_tree};

/// The names that people give to answer keys.
const TELLING_STEMS: [&str; 2] = ["expected", "golden"];

/// The files of the skill or the plugin, its neighbours and the instructions, but for the evals.
fn shipped(scenario: &Scenario) -> Tree {
    let (staging, mut all) = (scenario.staging.clone(), Tree::default());
    let tested =
        staging.plugin.map(|it| it.dir).or(scenario.skill.as_ref().map(|it| it.dir.clone()));
    let neighbours = staging.neighbours.into_iter().map(|skill| (skill.name, skill.dir));
    for (at, dir) in tested.map(|dir| (String::new(), dir)).into_iter().chain(neighbours) {
        let is_left_out = |path: &Utf8Path| {
            path.ends_with("evals")
                || path.ends_with(".git")
                || scenario.sources.contains(&dir.join(path))
        };
        all.graft(&at, &Tree::read(&dir, is_left_out).unwrap_or_default());
    }
    staging
        .instructions
        .iter()
        .for_each(|file| add_to_tree(&mut all, file.file_name().unwrap_or_default(), file));
    all
}

pub(super) fn staged_expected(Subject { draft, workspace, .. }: &Subject) -> Vec<Finding> {
    let scenario = &draft.scenario;
    let skill = shipped(scenario);
    let mut findings = Vec::new();
    for expected in &draft.expected {
        let name = expected.value.file_name().unwrap_or_default();
        let Some(bytes) = scenario.expected.get(name).filter(|bytes| !bytes.is_empty()) else {
            continue;
        };
        let copy = workspace.files().chain(skill.files()).find(|(_, file)| *file.bytes == *bytes.0);
        let is_said = || {
            scenario
                .phrasings()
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
