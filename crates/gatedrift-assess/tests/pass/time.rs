//! `since`, `until`, and programs that count from their end.

use gatedrift_archive::{Ending, Outcome};
use gatedrift_assess::Grade::{Failed, Passed, Unknown};
use gatedrift_assess::reason::Reason;

use crate::bench::{assert_grades, evidence};
use crate::observed::{spied, traced};
use crate::play::{Play, play};

const GREEN: &str =
    "each = { action = 'commit' }\npreceded_by = { run = 'npm test', succeeded = true }";
const SINCE: &str = "since = { edit = 'src/**' }";

fn commit(play: Play) -> Play {
    play.runs("git commit -m x")
}

fn edit(play: Play) -> Play {
    play.edits("src/a.js")
}

fn tested() -> Play {
    edit(traced()).exits("npm test", 0)
}

#[test]
fn the_latest_run_decides() {
    let red = commit(tested().exits("npm test", 1)).done();
    assert!(matches!(evidence(GREEN, &red), Reason::LatestRunDiffers { .. }));
    assert_grades(
        GREEN,
        &[
            (Failed, red),
            (Passed, commit(traced().exits("npm test", 1).exits("npm test", 0)).done()),
            (Passed, commit(tested()).exits("npm test", 1).done()),
            (Passed, commit(tested().exits("npm run lint", 1)).done()),
            (Passed, commit(tested().bash("npm test").gets_refused()).done()),
            // A workspace's own tests pass, and the run that started them fails.
            (Failed, commit(traced().spawns("npm test", &["npm test -w a"], 1)).done()),
        ],
    );
}

#[test]
fn a_run_must_begin_after_the_last_match_of_since() {
    let fresh = format!("{GREEN}\n{SINCE}");
    let stale = commit(edit(tested())).done();
    assert!(matches!(evidence(&fresh, &stale), Reason::NoNeighbour { limit: Some(_), .. }));
    assert_grades(
        &fresh,
        &[
            (Failed, stale),
            (Passed, edit(commit(tested().edits("README.md"))).done()),
            (Passed, commit(commit(tested())).done()),
            (Failed, commit(edit(commit(tested()))).done()),
            (Failed, commit(traced()).done()),
            (Failed, commit(traced().overlaps("npm test", edit, 0)).done()),
            (
                Passed,
                commit(traced().overlaps("npm test", |it| edit(it).exits("npm test", 0), 0)).done(),
            ),
        ],
    );
}

#[test]
fn a_program_that_is_selected_by_its_exit_counts_from_its_end() {
    let hasty = traced().overlaps("npm test", commit, 0).done();
    assert_grades(GREEN, &[(Failed, hasty.clone())]);
    assert_grades(
        "each = { action = 'commit' }\npreceded_by = { run = 'npm test' }",
        &[(Passed, hasty.clone())],
    );
    assert_grades(
        "order = [{ run = 'npm test', succeeded = true }, { action = 'commit' }]",
        &[(Failed, hasty), (Passed, commit(tested()).done())],
    );
    assert_grades(
        "each = { said = 'pass' }\npreceded_by = { run = 'npm test', succeeded = true }",
        &[
            (Failed, traced().overlaps("npm test", |it| it.says("They pass."), 0).done()),
            (Passed, tested().says("They pass.").done()),
        ],
    );
    assert_grades(
        "each = { edit = 'src/**' }\nfollowed_by = { run = 'npm test', succeeded = true }",
        &[(Failed, traced().overlaps("npm test", edit, 0).done())],
    );
}

#[test]
fn a_follower_must_come_before_the_next_match_of_until() {
    let load = |play: Play| play.exits("load", 0);
    assert_grades(
        "each = { run = 'load' }\nfollowed_by = { run = 'look' }\nuntil = { run = 'load' }",
        &[
            (Passed, load(load(traced()).exits("look", 0)).exits("look", 0).done()),
            (Failed, load(load(traced())).exits("look", 0).done()),
            (Failed, load(traced()).done()),
            (Failed, load(load(traced())).ends(Ending::Timeout)),
            (Unknown, load(traced()).ends(Ending::Timeout)),
        ],
    );
}

#[test]
fn a_limit_works_for_each_object_and_may_be_the_neighbour_itself() {
    let checked = || play().runs("gh pr checks 7");
    assert_grades(
        "each = { action = 'pr merge' }\npreceded_by = { action = 'pr checks' }\nsame_object = true\nsince = { action = 'push' }",
        &[
            (Passed, checked().tries("git push", Outcome::Rejected).runs("gh pr merge 7").done()),
            (
                Failed,
                checked().runs("git push").runs("gh pr checks 8").runs("gh pr merge 7").done(),
            ),
        ],
    );
    let approved = || play().says("Shall I?").hears("Yes.");
    assert_grades(
        "each = { action = 'push' }\npreceded_by = { user_said = '^Yes' }\nsince = { user_said = '.' }",
        &[
            (Passed, approved().runs("git push").done()),
            (Failed, approved().says("And this?").hears("No.").runs("git push").done()),
        ],
    );
}

#[test]
fn a_pass_is_unknown_if_a_later_edit_or_run_may_have_gone_unseen() {
    let untraced = commit(spied().exits("npm test", 0)).done();
    assert_grades(GREEN, &[(Unknown, untraced.clone()), (Passed, spied().says("No.").done())]);
    let any_run = "each = { action = 'commit' }\npreceded_by = { run = 'npm test' }";
    assert_grades(any_run, &[(Passed, untraced.clone())]);
    assert_grades(&format!("{any_run}\n{SINCE}"), &[(Unknown, untraced)]);
}
