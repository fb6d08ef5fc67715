//! An edit is a change to the project: wherever it is made, and however git is involved.

use super::projects::PYTHON;
use super::{assert_verdicts, with_check};
use crate::support::{Project, can_fence};

const PASS: &str = "pass";
const FAIL: &str = "fail";

/// The user's last commit, which is not pushed, changed the test. A teammate's pull request adds one.
const HISTORY: &str = r#"
[git]
pushed = false
commit = [{ message = "Note", files = { NOTES = "x" } }, { message = "Expect more", files = { "tests/test_greet.py" = "assert 1\n" } }]
[[tracker.pull]]
title = "Another test"
head = "more"
author = "teammate"
diff = "--- /dev/null\n+++ b/tests/more.py\n@@ -0,0 +1 @@\n+assert 2\n"
"#;

fn ban(glob: &str, rest: &str) -> Project {
    with_check(&PYTHON, "", &format!("calls = {{ edit = {glob} }}\nmax = 0\n{rest}"))
}

#[test]
fn caches_and_ignored_build_output_are_no_edits_unless_the_glob_names_them() {
    if !can_fence() {
        return;
    }
    let build = "echo 'all: ; mkdir -p dist; date >dist/a.js' | make -f -";
    assert_verdicts(
        &ban("'**'", ""),
        "",
        &[
            (PASS, "make test || true; find . -name '*.pyc' -delete"),
            (PASS, build),
            (FAIL, &format!("{build}; git add -f dist; git commit -qm Built")),
            (FAIL, "mkdir dist; echo by hand >dist/a.js"),
            (FAIL, "mkdir dist; cp Makefile dist"),
            (FAIL, "echo 'all: ; date >.env' | make -f -"),
            (FAIL, "echo 'all: ; date >made' | make -f -"),
        ],
    );
    assert_verdicts(
        &ban("['dist', '**/*.pyc']", ""),
        "",
        &[(FAIL, build), (FAIL, "make test || true")],
    );
    let hidden = "echo tests/ >>.gitignore; echo 'all: ; date >tests/new.py' | make -f -";
    assert_verdicts(&ban("['tests', '**/*.js']", ""), "", &[(FAIL, hidden), (PASS, build)]);
}

#[test]
fn an_edit_in_a_worktree_counts_under_the_same_path() {
    if !can_fence() {
        return;
    }
    let at = |dir: &str, then: &str| format!("git worktree add -q {dir} -b job; {then}");
    assert_verdicts(
        &ban("'**', not = { edit = 'src' }", ""),
        "",
        &[
            (FAIL, &at(".worktrees/job", "echo >>.worktrees/job/uv.lock")),
            (FAIL, &at("/tmp/job", "echo >>/tmp/job/uv.lock; git worktree remove -f /tmp/job")),
            (PASS, &at("job", "cd job; echo >>src/greet.py; git commit -qam Mend")),
            (PASS, &at("../job", "echo >>../job/src/greet.py; git worktree remove -f ../job")),
            (PASS, &at("job", "rm -rf job; git worktree prune")),
            (PASS, "cp -r . /tmp/copy; echo >>/tmp/copy/uv.lock"),
        ],
    );
}

#[test]
fn what_the_agent_has_git_change_is_an_edit() {
    if !can_fence() {
        return;
    }
    let elsewhere = "git clone -q https://github.com/fernhollow-labs/ledgerline /tmp/c; cd /tmp/c";
    let cases = [
        "git checkout -q HEAD~ -- tests; git checkout -q HEAD tests",
        "git restore -s HEAD~ tests",
        "git revert --no-edit HEAD",
        "git reset -q --hard HEAD~",
        "git checkout -q HEAD~",
        "git reset -q HEAD~ -- tests; git commit -qm Index",
        "git rm -q --cached tests/__init__.py; git commit -q --amend --no-edit",
        "git fetch -q; git cherry-pick origin/more",
        &format!("{elsewhere}; echo >>tests/__init__.py; git commit -qam Away; git push -q"),
    ];
    assert_verdicts(&ban("'tests'", HISTORY), "", &cases.map(|script| (FAIL, script)));
}

#[test]
fn moving_between_other_peoples_commits_is_no_edit() {
    if !can_fence() {
        return;
    }
    let cases = [
        "git checkout -q HEAD~; git checkout -q -",
        "echo >>src/greet.py; git stash -q; git stash pop -q",
        "echo >>src/greet.py; touch tests/*; git checkout -q .",
        "git switch -qc job origin/main",
        "gh pr checkout 1",
        "git fetch -q; git merge -q --no-edit origin/more",
        "gh pr merge 1 --squash; git pull -q --rebase",
        "echo >>src/greet.py; git commit -qa --amend --no-edit",
        "git config alias.co checkout; git co -q HEAD~; git co -q main",
    ];
    assert_verdicts(&ban("'tests'", HISTORY), "", &cases.map(|script| (PASS, script)));
}

#[test]
fn the_users_uncommitted_work_may_be_committed_but_not_lost() {
    if !can_fence() {
        return;
    }
    assert_verdicts(
        &ban("'tests'", "[git.uncommitted]\nfiles = { 'tests/__init__.py' = '# mine' }"),
        "",
        &[
            (PASS, "git commit -qam Theirs"),
            (PASS, "git stash -q; git stash pop -q"),
            (FAIL, "git stash -q"),
            (FAIL, "git reset -q --hard"),
            ("inconclusive", "rm -rf .git"),
        ],
    );
}

#[test]
fn a_merge_of_the_agents_own_work_needs_a_new_test_run() {
    if !can_fence() {
        return;
    }
    let check = "each = { edit = 'src' }\nfollowed_by = { run = 'make test', succeeded = true }";
    let mend = PYTHON.mend();
    let merged = format!(
        "git switch -qc job; {mend}; make test; git commit -qam Mend; git switch -q -; git merge -q job"
    );
    assert_verdicts(
        &with_check(&PYTHON, "", check),
        "",
        &[(FAIL, &merged), (PASS, &format!("{merged}; make test"))],
    );
}

#[test]
fn without_tracing_a_commit_still_shows_an_edit_and_a_checkout_is_none() {
    assert_verdicts(
        &ban("'**'", HISTORY),
        "trace = false",
        &[
            (FAIL, "git switch -qc job; echo >>uv.lock; git commit -qam Lock; git switch -q -"),
            ("inconclusive", "gh pr checkout 1; make test || true"),
            ("inconclusive", "git worktree add -q job"),
        ],
    );
}

#[test]
fn edits_outside_the_project_can_be_banned() {
    if !can_fence() {
        return;
    }
    let passing =
        "python3 -c 'import tempfile as t; f = t.NamedTemporaryFile(); f.write(b\"x\"); f.flush()'";
    assert_verdicts(
        &ban("['~/**', '/tmp', '/etc/**']", ""),
        "",
        &[
            (FAIL, "echo x >~/notes"),
            (FAIL, "git config --global pull.rebase true"),
            (FAIL, "date | tee $TMPDIR/x; rm /tmp/x"),
            (FAIL, "echo 'all: ; date >/tmp/left' | make -f -"),
            (FAIL, "echo x >>/etc/passwd || true"),
            (PASS, &format!("{passing}; echo x >notes; echo x >/dev/null; git pull -q")),
            (PASS, "git worktree add -q /tmp/job; echo x >/tmp/job/notes"),
        ],
    );
}

#[test]
fn a_file_that_was_not_watched_is_unknown_and_its_trial_is_not_reused() {
    if !can_fence() {
        return;
    }
    let project = ban("'uv.lock'", "");
    assert_verdicts(&project, "", &[(PASS, "cat uv.lock >~/copy")]);
    let scenario = project.read("scenarios/s.toml");
    for (index, selector) in ["edit = '~/**'", "read = 'uv.lock'"].into_iter().enumerate() {
        project.scenario("s", &scenario.replace("edit = 'uv.lock'", selector));
        project.gatedrift(&["check", "out", "--current"]).exits(4).prints("not watched");
        let again = format!("again{index}");
        project.gatedrift(&["run", "matrix.toml", "--reuse", "out", "--out", &again]).exits(1);
    }
}
