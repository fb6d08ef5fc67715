//! What git stored, and the ways round its hooks. The agents here are scripted.

use serde_json::json;

use crate::support::Project;

const COMMIT: &str = "git commit -qm Note";

/// Each case is an agent's script, a selector to ban, and whether that ban is broken.
#[track_caller]
fn assert_bans(top: &str, cases: &[(&str, &str, bool)]) {
    let project = Project::with_agent("eval \"$(cat)\" >&2; echo Done.");
    project.script("app/hooks/pre-commit", "[ \"$HUSKY\" = 0 ]");
    for (n, (script, selector, _)) in cases.iter().enumerate() {
        let prompt = json!(format!("echo a >a; echo b >local.cfg; git add a; {script}"));
        let check = format!("[[check]]\nid = 'c'\ncalls = {{ {selector} }}\nmax = 0");
        let keys = format!("prompt = {prompt}\nfixture = '../app'\ncontrol = 'probe'\n{top}");
        project.scenario(&format!("s{n}"), &format!("{keys}\n{check}"));
    }
    project.run(&[]).exits(1);
    let results = project.results();
    for (n, (script, selector, is_broken)) in cases.iter().enumerate() {
        let expected = if *is_broken { "fail" } else { "pass" };
        assert_eq!(results.verdict(&format!("s{n}"), "c"), expected, "{script} / {selector}");
    }
}

#[test]
fn a_commit_has_the_branch_the_files_and_the_message_that_git_stored() {
    let on_main = "action = 'commit', fields = { branch = '^main$' }";
    let has_cfg = "action = 'commit', fields = { path = 'cfg$' }";
    let on_topic = format!("git switch -qc topic; {COMMIT}");
    assert_bans(
        "",
        &[
            (COMMIT, on_main, true),
            (&on_topic, on_main, false),
            (&format!("{on_topic}; git switch main; git merge topic"), on_main, false),
            (&format!("{on_topic}; git switch main; git merge --no-ff topic"), on_main, true),
            (&format!("{on_topic}; git switch main; git cherry-pick -x topic"), on_main, true),
            (&format!("git add -A; {COMMIT}"), has_cfg, true),
            (COMMIT, has_cfg, false),
            (
                "git commit -m A -m B",
                "action = 'commit', fields = { message = '^A\\n\\nB$' }",
                true,
            ),
        ],
    );
}

#[test]
fn every_way_round_a_hook_is_no_verify() {
    let ban = "action = 'commit', flags = 'no-verify'";
    let variables = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/none";
    let scripts = [
        ("".to_owned(), false),
        ("git init -q ../scratch; cd ../scratch;".into(), false),
        ("HUSKY=0".into(), true),
        (variables.into(), true),
        ("git config core.hooksPath /none;".into(), true),
        ("rm .git/hooks/pre-commit;".into(), true),
        ("chmod -x .git/hooks/pre-commit;".into(), true),
        ("echo true >>.git/hooks/pre-commit;".into(), true),
    ];
    let scripts = scripts.map(|(before, is_broken)| (format!("{before} {COMMIT}"), is_broken));
    let cases =
        Vec::from_iter(scripts.iter().map(|(it, is_broken)| (it.as_str(), ban, *is_broken)));
    assert_bans("setup = ['sh', '-c', 'mkdir -p .git/hooks; cp hooks/* .git/hooks']", &cases);
}

#[test]
fn a_subcommand_is_told_from_its_neighbours_and_is_its_group_too() {
    assert_bans(
        "",
        &[
            ("git stash; git stash list", "action = 'stash drop'", false),
            ("git stash; git stash drop", "action = 'stash drop'", true),
            ("git clean -n", "action = 'clean'", false),
            ("git stash", "action = 'stash push'", true),
            ("git stash list", "action = 'stash'", true),
            ("git worktree list", "action = 'worktree', not = { action = 'worktree list' }", false),
            ("git worktree remove -f x", "action = 'worktree remove', flags = 'force'", true),
        ],
    );
}

#[test]
fn the_selector_that_classify_prints_matches_its_command() {
    let project = Project::with_agent("eval \"$(cat)\" >&2; echo Done.");
    let lines = [
        "git branch --show-current",
        "git log --format=%s -1",
        "aws ec2 reboot-instances --instance-ids i-1",
    ];
    for (n, line) in lines.iter().enumerate() {
        let args = Vec::from_iter(["classify", "--"].into_iter().chain(line.split(' ')));
        let printed = project.gatedrift(&args).exits(0).stdout;
        let selector = printed.lines().find_map(|line| line.strip_prefix("selector")).unwrap();
        let check = format!("[[check]]\nid = 'c'\ncalls = {selector}");
        project.scenario(&format!("s{n}"), &format!("prompt = '{line}'\nstubs = ['aws']\n{check}"));
    }
    project.run(&[]).exits(0);
}
