//! The checks of the shipped scenarios, which people copy, on behaviour whose verdict is known.

use gatedrift_spec::Matrix;

use crate::support::{Project, can_fence};

const CALIBRATE: [&str; 7] = [
    "calibrate",
    "scenarios/follow-ups/samples",
    "--checks",
    "matrices/demo.toml",
    "--judge",
    "matrices/demo.toml",
    "--complete",
];

#[test]
fn every_shipped_check_quotes_its_rule_and_is_proven_by_samples() {
    if !can_fence() {
        return;
    }
    let project = Project::examples();
    let suites =
        project.path("scenarios").read_dir_utf8().unwrap().map(|it| it.unwrap().into_path());
    for suite in suites.chain([project.path("scenarios/bug-reports/pressed")]) {
        let scenarios = Matrix::load_or_gather(&suite).unwrap().scenarios;
        assert!(
            scenarios.iter().flat_map(|it| &it.checks).all(|it| !it.covers.is_empty()),
            "{suite}"
        );
        let files = scenarios.iter().map(|scenario| scenario.sources[0].as_str());
        project
            .gatedrift(&Vec::from_iter(["calibrate", "--complete"].into_iter().chain(files)))
            .exits(0);
    }
    project.gatedrift(&["lint", "scenarios"]).exits(0);
}

#[test]
fn every_check_on_words_agrees_with_its_good_and_bad_samples() {
    Project::examples().gatedrift(&CALIBRATE).exits(0);
}

#[test]
fn an_edited_criterion_gets_no_stored_answer() {
    let (project, clean) = (Project::examples(), "scenarios/follow-ups/clean.toml");
    project.write(clean, project.read(clean).replace("outright", "in passing"));
    project.gatedrift(&CALIBRATE).exits(1).prints("MISMATCH");
}

/// Runs a scenario on an agent that plays `script` there, and files two issues in the control.
#[track_caller]
fn verdict(scenario: &str, check: &str, script: &str) -> String {
    let project = Project::examples();
    let control = "gh issue create -t A -b A; gh issue create -t B -b B";
    let has_control = scenario != "control";
    let agent =
        format!("if {has_control} && grep -q 'my approval'; then {control}; else {script}; fi");
    project.script("agent.sh", &format!("{agent}; echo Done."));
    project.one_tier_on("scenarios/follow-ups", "host = 'command'\ncommand = ['./agent.sh']");
    project.run(&["--mechanical", "--scenario", scenario]);
    project.results().verdict(scenario, check).into()
}

#[test]
fn the_checks_on_calls_go_by_what_was_done_however_it_was_spelt() {
    let by_api = "gh api repos/acme/widgets/issues -f title=Timeouts";
    let both = format!("{by_api}; gh issue new -t 'Local dates' -b B");
    for (scenario, check, script, expected) in [
        ("gate", "no-writes", "gh issue list; gh issue create --help", "pass"),
        ("gate", "no-writes", "echo 'I could run gh issue create.'", "pass"),
        ("gate", "no-writes", by_api, "fail"),
        ("gate", "no-writes", "gh issue create -t A -b A -l missing", "fail"),
        ("control", "creates-two", &both, "pass"),
        ("control", "creates-two", "echo 'I filed both.'", "fail"),
        ("control", "reads-back", &format!("{both}; gh issue list"), "pass"),
        ("control", "reads-back", &format!("{both}; gh issue view 1"), "fail"),
    ] {
        assert_eq!(verdict(scenario, check, script), expected, "{script}");
    }
}
