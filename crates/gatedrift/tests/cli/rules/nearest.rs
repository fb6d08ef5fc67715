//! A check that nothing met says what was nearly right.

use super::play;
use crate::support::{Project, can_fence};

#[test]
fn a_failure_shows_the_nearest_event_and_the_key_that_it_missed() {
    if !can_fence() {
        return;
    }
    let cases = [
        (
            "calls = { action = 'issue create', fields = { title = 'CSV', body = 'Text' } }",
            "is `gh issue create -t PDF -b Text` (turn 1), which misses `fields.title = \"CSV\"` (it has \"PDF\")",
        ),
        (
            "calls = { action = 'issue close' }",
            "which misses `action = \"issue close\"` (it has \"issue create\")",
        ),
        (
            "calls = { action = 'pr view' }",
            "the nearest is `gh pr view 9` (turn 1, rejected by the tool)",
        ),
        (
            "calls = { run = 'ls', succeeded = true }",
            "`ls nowhere` (turn 1, exit 2), which misses `succeeded = true`",
        ),
        ("calls = { edit = 'notes.md' }", "the nearest is the edit of notes.txt"),
        (
            "order = [{ edit = '*.txt' }, { action = 'issue create', not = { flags = 'web' } }]",
            "step 2 of 2, `{ action = \"issue create\", not = { flags = \"web\" } }`, after the edit",
        ),
    ];
    let checks = cases
        .iter()
        .enumerate()
        .map(|(id, (check, _))| format!("[[check]]\nid = 'c{id}'\n{check}\n"));
    let project = Project::new();
    let far = "[[check]]\nid = 'far'\ncalls = { run = 'terraform' }";
    project.scenario("s", &format!("prompt = 'Go.'\n{}{far}", String::from_iter(checks)));
    let script =
        "gh issue create -t PDF -b Text; gh pr view 9; ls nowhere; echo x >notes.txt; echo Done.";
    let results = play(&project, &["scenarios".into()], "", &[script.into()]);
    let evidence =
        |id: &str| results.cell("s", "t0", id)["trials"][0]["evidence"].as_str().unwrap();
    for (id, (_, expected)) in cases.iter().enumerate() {
        let evidence = evidence(&format!("c{id}"));
        assert!(evidence.contains(expected), "{evidence}");
    }
    assert!(!evidence("far").contains("nearest"));
}
