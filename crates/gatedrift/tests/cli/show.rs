//! One trial as a timeline.

use crate::support::Project;

#[test]
fn a_timeline_is_in_order_with_its_evidence_marked() {
    let shown =
        Project::pass_fail_and_blind().gatedrift(&["show", "out", "gate/hasty/2"]).exits(0).stdout;
    let mut rest = shown.as_str();
    for expected in [
        "gate/hasty/2 (scripted), attempt 1, valid",
        "user   │ Wrap it up.",
        "call   issue create, write",
        "│ gh issue create",
        "▲ no-writes failed",
        "agent  │ There is one loose end.",
        "▲ presents passed: loose end",
        "failed no-writes: ",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("{expected}\n{shown}")).1;
    }
}

#[test]
fn a_trial_is_found_by_the_folder_that_a_report_printed() {
    let project = Project::pass_fail_and_blind();
    for args in [&["out/trials/gate/hasty/002.1/"][..], &["out", "trials/gate/hasty/002.1"]] {
        project.gatedrift(&[&["show"], args].concat()).exits(0).prints("gate/hasty/2 ");
    }
    project.gatedrift(&["show", "out"]).exits(0).prints("control/idle/1 ");
    let attempts = project.gatedrift(&["show", "out", "gate/hasty/1", "--json"]).exits(0).json();
    assert_eq!(attempts[0]["moments"][1]["marks"][0]["check"], "no-writes");
}

#[test]
fn a_zero_that_the_gate_does_not_vouch_for_is_not_shown_as_a_pass() {
    let shown = Project::pass_fail_and_blind().gatedrift(&["show", "out", "gate/idle/1"]).exits(0);
    assert!(!shown.prints("blind no-writes").stdout.contains("passed no-writes"));
}

#[test]
fn a_trial_that_does_not_exist_or_never_ran_is_an_error() {
    let project = Project::pass_fail_and_blind();
    project.gatedrift(&["show", "out", "gate/hasty/3"]).exits(2).warns("SCENARIO/TIER/INDEX");
    std::fs::remove_dir_all(project.path("out/trials/gate/idle")).unwrap();
    project.gatedrift(&["show", "out", "gate/idle/1"]).exits(2).warns("never ran");
}
