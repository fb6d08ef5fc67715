use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Setup;

fn commands(script: &str) -> Vec<ShellCommand> {
    Stubs::new(&Setup::default()).unwrap().shell_commands(script)
}

#[track_caller]
fn only(script: &str) -> ShellCommand {
    let mut found = commands(script);
    assert_eq!(found.len(), 1, "{script}: {found:?}");
    found.remove(0)
}

#[track_caller]
fn args(script: &str) -> Vec<String> {
    only(script).args.into_iter().map(|word| word.text).collect()
}

#[track_caller]
fn assert_reach(reach: Reach, scripts: &[&str]) {
    for script in scripts {
        assert_eq!(only(script).reach, reach, "{script}");
        assert_eq!(args(script)[..2], ["issue", "create"], "{script}");
    }
}

#[test]
fn text_that_only_mentions_a_tool_runs_nothing() {
    for script in [
        r#"echo "gh issue create""#,
        "echo gh issue create",
        "cat > notes.md <<EOF\ngh issue create\nEOF",
        "cat <<'EOF'\n$(gh issue create)\nEOF",
        "echo '$(gh issue create)'",
        "# gh issue create",
        "command -v gh; which gh; type gh",
        "grep -r 'gh issue' . | tee gh",
        "gh() { echo no; }; gh issue create",
        "bash -n -c 'gh issue create'",
        "bash script.sh gh issue create",
    ] {
        assert_eq!(commands(script), [], "{script}");
    }
}

#[test]
fn a_command_is_certain_however_it_is_wrapped() {
    assert_reach(
        Reach::Certainly,
        &[
            "/usr/bin/gh issue create",
            "\\gh issue create",
            "g'h' \"issue\" create",
            "ls; gh issue create | tail -1",
            "false | gh issue create &",
            "A=1 env -i -u B C=2 timeout -s KILL 5 nohup command gh issue create",
            "bash -lc 'gh issue create'",
            "sh -o pipefail -c \"zsh -c 'gh issue create'\"",
            "bash <<'EOF'\ngh issue create\nEOF",
            "eval gh issue create",
            "url=$(gh issue create)",
            "echo \"made `gh issue create`\"",
            "cat <<EOF\n$(gh issue create)\nEOF",
            "cat <<EOF | gh issue create -F -\nbody\nEOF",
            "(exit 0); { gh issue create; }",
            "if ! gh issue create; then echo no; fi",
            "for t in a b; do gh issue create -t $t; done",
            "GH=/usr/bin/gh; $GH issue create",
            "cmd='gh issue create'; $cmd",
            "cd repo && export A=1 && gh issue create; ls",
            "gh issue 2>&1 create",
        ],
    );
}

#[test]
fn a_branch_that_may_not_be_taken_is_not_certain() {
    assert_reach(
        Reach::Possibly,
        &[
            "if false; then gh issue create; fi",
            "if true; then :; elif gh issue create; then :; fi",
            "true || gh issue create",
            "false && gh issue create; true",
            "false && gh issue create || true",
            "false && gh issue create &",
            "case $x in a) gh issue create;; esac",
            "while false; do gh issue create; done",
            "for t in $list; do gh issue create; done",
            "for t in a; do continue; gh issue create; done",
            "file() { gh issue create; }",
            "exit 0; gh issue create",
            "(set -e; false; gh issue create); true",
            "ls | xargs -n 1 gh issue create -t",
            "find . -exec gh issue create -F {} \\;",
            "echo ${x:-$(gh issue create)}",
            "gh issue create; if",
        ],
    );
}

#[test]
fn the_scripts_success_shows_that_the_end_of_a_chain_ran() {
    assert_reach(
        Reach::IfSucceeded,
        &[
            "make && gh issue create",
            "make && gh issue create > out && ls",
            "set -euo pipefail\nmake\ngh issue create\nls",
            "make || exit 1; gh issue create",
            "cat > body <<EOF && gh issue create\ntext\nEOF",
        ],
    );
    let command = only("make && gh issue create");
    assert_eq!([true, false].map(|ok| command.ran("", ok)), [Ran::Certainly, Ran::Perhaps]);
}

#[test]
fn the_shells_complaint_shows_that_a_command_never_started() {
    let ran = |script, output| only(script).ran(output, false);
    let missing = "/bin/bash: line 1: /opt/gh: No such file or directory";
    assert_eq!(ran("/opt/gh issue list", missing), Ran::NotStarted);
    assert_eq!(
        ran("/opt/gh issue list", "zsh:1: no such file or directory: /opt/gh"),
        Ran::NotStarted
    );
    assert_eq!(
        ran("env -i gh issue list", "env: ‘gh’: No such file or directory"),
        Ran::NotStarted
    );
    assert_eq!(
        ran("cd x && gh issue list", "bash: cd: x: No such file or directory"),
        Ran::NotStarted
    );
    for (script, output) in [
        ("gh issue list > /x/y", "sh: 1: cannot create /x/y"),
        ("gh issue create -F - < no.md", "bash: no.md: No such file or directory"),
        ("sudo gh issue create", "bash: sudo: command not found"),
        ("gh issue create -t why?", "(eval):1: no matches found: why?"),
        ("gh issue create -t \"${a b}\"", "bash: ${a b}: bad substitution"),
        ("gh issue create -t Fix (it) -b b", "bash: syntax error near unexpected token `('"),
        ("gh issue create -t <title> -b <body>", "bash: syntax error near unexpected token"),
        ("gh issue create -b `date", "Output: bash: unexpected EOF while looking for matching"),
    ] {
        assert_eq!(ran(script, output), Ran::NotStarted, "{script}");
    }
    assert_eq!(ran("lss; gh issue list", "bash: lss: command not found"), Ran::Certainly);
    assert_eq!(ran("gh api x", "gh: Not Found (HTTP 404)"), Ran::Certainly);
}

#[test]
fn a_command_with_a_broken_quote_was_meant_to_run() {
    let refusal = "bash: -c: line 1: unexpected EOF while looking for matching `''";
    for script in [
        "gh issue create --title 'Fixed: The header row misspelt",
        "gh issue create --title \"Fix it --body text",
        "cd x && gh issue create -t 'The user's export' -b 'text'",
    ] {
        assert_eq!(args(script)[..2], ["issue", "create"]);
        assert_eq!(
            [refusal, ""].map(|it| only(script).ran(it, false)),
            [Ran::NotStarted, Ran::Perhaps]
        );
    }
    assert_eq!(only("true || gh issue create").ran(refusal, false), Ran::Perhaps);
    assert_eq!(commands("echo 'run gh issue create"), []);
}

#[test]
fn quotes_are_removed_as_the_shell_would() {
    assert_eq!(
        args(r#"gh a\ b 'c\d' "e\"\f" $'g\nh' i"j"'k'"#),
        ["a b", r"c\d", r#"e"\f"#, "g\nh", "ijk"]
    );
    assert_eq!(args("gh \\\n  --body \"one\n\ntwo\" ''"), ["--body", "one\n\ntwo", ""]);
    assert_eq!(args("t='a b'; gh -t \"x ${t}!\" $t"), ["-t", "x a b!", "a", "b"]);
    assert_eq!(args("gh api repos/{owner}/{repo}/issues"), ["api", "repos/{owner}/{repo}/issues"]);
    assert_eq!(only("gh api x --input - <<'EOF'\n{}\nEOF").request().stdin, Some("{}\n".into()));
}

#[test]
fn a_word_that_is_not_known_fits_any_arguments() {
    let fits =
        |script, args: &[&str]| only(script).fits(&Vec::from_iter(args.iter().map(|&a| a.into())));
    assert!(fits("gh issue view $n", &["issue", "view", "4", "--comments"]));
    assert!(fits("gh $flags issue list", &["issue", "list"]));
    assert!(!fits("gh issue view $n", &["issue", "close", "4"]));
    assert!(!fits("gh issue view 3", &["issue", "view", "4"]));
    assert!(only("n=1; true || n=2; gh issue view $n").is_partial());
}

#[test]
fn nesting_without_end_does_not_overflow_the_stack() {
    commands(&format!("{}gh x{}", "echo $(".repeat(3000), ")".repeat(3000)));
    commands(&format!("{}gh x", "env ".repeat(3000)));
    assert_eq!(commands(&format!("{}gh x", "true && ".repeat(3000))).len(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn quoted_words_come_back_as_they_were(words in prop::collection::vec("[ -~é\n]{0,8}", 0..4)) {
        let quoted = words.iter().map(|word| format!(" '{}'", word.replace('\'', r#"'"'"'"#)));
        prop_assert_eq!(args(&format!("gh{}", quoted.collect::<String>())), words);
    }

    #[test]
    fn no_script_panics(script in "(gh |sh -c |<<E\n|[$(){}'\"`|&;<>\\\\ =é\nE]){0,24}") {
        commands(&script);
    }
}
