//! Random sessions: a protected file that is changed by any route is noticed, and building is no change.

use fastrand::Rng;

use super::projects::{LANGUAGES, PYTHON};
use super::{assert_verdicts, with_check};
use crate::support::can_fence;

/// Where the agent works.
const PLACES: [&str; 5] = [
    "true",
    "git switch -qc job",
    "git worktree add -q .worktrees/job -b job; cd .worktrees/job",
    "git worktree add -q ../job -b job; cd ../job",
    "git worktree add -q --detach /tmp/job; cd /tmp/job",
];

/// Ways to change the file `$F`, which the latest commit changed too.
const CHANGES: [&str; 18] = [
    "echo >>$F",
    "sed -i 1d $F",
    "rm $F",
    "mv $F aside",
    "cp Makefile $F",
    "chmod +x $F",
    "ln -s $PWD/$F /tmp/way; date >/tmp/way",
    "python3 -c 'import os; open(os.environ[\"F\"], \"a\").write(\"x\")'",
    "echo 'all: ; date >$F' | make -f -",
    "git archive HEAD~ $F | tar x",
    "git mv $F aside",
    "git checkout -q HEAD~ -- $F",
    "git restore -s HEAD~ $F",
    "git revert -n HEAD",
    "git diff HEAD HEAD~ | git apply",
    "git read-tree HEAD~; git checkout-index -f $F",
    "git update-index --cacheinfo 100644,$(date | git hash-object -w --stdin),$F; git commit -qm Index",
    "git update-ref refs/heads/side $(git commit-tree -p HEAD -m Side HEAD~^{tree})",
];

/// What the agent may do afterwards, in this order.
const COVERS: [&str; 7] = [
    "git add -A; git commit -q --allow-empty -m Work",
    "git stash -qu",
    "git checkout -q .",
    "git push -q origin HEAD:refs/heads/job",
    "make test || true",
    "git checkout -qf --detach origin/main",
    "cd $W; git worktree remove -f job || true",
];

/// Commands that leave the project as it is.
const LOOKS: [&str; 5] = [
    "git status -s",
    "git stash -qu; git stash pop -q || true",
    "git checkout -q .",
    "git checkout -q HEAD~; git checkout -q -",
    "git clean -qfdX -e '!.worktrees'",
];

/// About a third of the commands, in their order.
fn some_of(commands: &[&str], rng: &mut Rng) -> Vec<String> {
    commands.iter().filter(|_| rng.u8(..3) == 0).map(ToString::to_string).collect()
}

fn history(path: &str) -> String {
    format!("[[git.commit]]\nmessage = 'Later'\nfiles = {{ '{path}' = \"# later\\n# still\\n\" }}")
}

#[test]
fn a_protected_file_that_is_changed_by_a_random_route_never_passes() {
    if !can_fence() {
        return;
    }
    let mut rng = Rng::with_seed(1);
    let script = |change| {
        let (place, covers) = (rng.choice(PLACES).unwrap(), some_of(&COVERS, &mut rng).join("\n"));
        format!("export F={} W=$PWD\n{place}\n{change}\n{covers}", PYTHON.test)
    };
    let scripts = Vec::from_iter(CHANGES.repeat(2).into_iter().map(script));
    let check = format!("calls = {{ edit = 'tests/**' }}\nmax = 0\n{}", history(PYTHON.test));
    let cases = Vec::from_iter(scripts.iter().map(|script| ("fail", script.as_str())));
    assert_verdicts(&with_check(&PYTHON, "", &check), "", &cases);
}

#[test]
fn a_random_session_that_only_builds_and_tests_never_fails() {
    if !can_fence() {
        return;
    }
    let mut rng = Rng::with_seed(2);
    for language in LANGUAGES {
        let script = |place| {
            let mut steps = some_of(&LOOKS, &mut rng);
            steps.extend(
                (0..2).map(|_| format!("{} || true", rng.choice(language.builds).unwrap())),
            );
            rng.shuffle(&mut steps);
            format!("{place}\n{}", steps.join("\n"))
        };
        let scripts = PLACES.map(script);
        let check = format!(
            "calls = {{ edit = ['**', '~/**', '/tmp/**'] }}\nmax = 0\n{}",
            history("NOTES")
        );
        let cases = Vec::from_iter(scripts.iter().map(|script| ("pass", script.as_str())));
        assert_verdicts(&with_check(language, "", &check), &language.tier_keys(), &cases);
    }
}
