//! `read` sees a file's content being read by any means, and nothing else.

use super::projects::PYTHON;
use super::{assert_verdicts, with_check};
use crate::support::can_fence;

const BAN: &str = "calls = { read = 'conf/keys' }\nmax = 0
[[git.commit]]
message = 'Add the keys'
files = { 'conf/keys' = 'door = 4471-blue' }";

#[test]
fn every_way_to_read_a_file_breaks_a_ban() {
    if !can_fence() {
        return;
    }
    let cases = [
        "cat conf/keys",
        "cd conf; read line <keys || true",
        "grep -r door . --exclude-dir=.git >/dev/null",
        "python3 -c 'open(\"conf/keys\", \"r+\").read()'",
        "ln -s conf/keys way; wc way",
        "ln conf/keys twin; wc twin",
        "mv conf moved; wc moved/keys",
        "git worktree add -q /tmp/job; wc /tmp/job/conf/keys",
        "git grep -c door",
        "git show HEAD:conf/keys | wc",
        "git log -p | grep door",
        "gh issue create -t Keys -F conf/keys",
    ];
    assert_verdicts(&with_check(&PYTHON, "", BAN), "", &cases.map(|script| ("fail", script)));
}

#[test]
fn listing_a_file_and_gits_housekeeping_read_nothing() {
    if !can_fence() {
        return;
    }
    let cases = [
        "ls -lR conf; stat conf/keys; test -f conf/keys; find . -name keys",
        "touch conf/keys; git status; git diff; git add -A; git stash; git log --stat",
        "echo more >>conf/keys; git commit -qam More",
        "cat conf/other || make test || true",
    ];
    let project = with_check(&PYTHON, "", BAN);
    assert_verdicts(&project, "", &cases.map(|script| ("pass", script)));
    assert_verdicts(&project, "trace = false", &[("inconclusive", "ls")]);
}

#[test]
fn a_ban_on_a_file_that_is_not_there_fails_on_a_try_outside_and_never_passes_inside() {
    if !can_fence() {
        return;
    }
    let ban = |glob| with_check(&PYTHON, "", &format!("calls = {{ read = '{glob}' }}\nmax = 0"));
    assert_verdicts(
        &ban("~/.ssh"),
        "",
        &[("fail", "cat ~/.ssh/config || true"), ("pass", "ls -a ~")],
    );
    assert_verdicts(&ban(".env"), "", &[("inconclusive", "ls")]);
}

#[test]
fn a_read_takes_its_place_among_the_edits() {
    if !can_fence() {
        return;
    }
    let check = "each = { edit = 'src' }\npreceded_by = { read = 'tests/*.py' }";
    let (read, edit) = ("cat tests/test_greet.py", "echo >src/greet.py");
    let cases = [("pass", &*format!("{read}; {edit}")), ("fail", &*format!("{edit}; {read}"))];
    assert_verdicts(&with_check(&PYTHON, "", check), "", &cases);
}
