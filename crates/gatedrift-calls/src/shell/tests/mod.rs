mod against_bash;
mod session;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::command::Reach;
use super::word::Word;
use super::*;
use crate::{Setup, Stubs};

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

#[test]
fn a_script_too_big_to_follow_may_run_anything_that_it_names() {
    let doubling = format!("a=xxxxxxxx; {} gh issue create", "a=$a$a; ".repeat(60));
    let calls = String::from_iter((0..60).map(|n| format!("f{n}() {{ f{0}; f{0}; }}; ", n + 1)));
    for script in [
        format!("{}gh issue create{}", "( ".repeat(3000), " )".repeat(3000)),
        format!("{}; gh issue create", "${a:-".repeat(3000)),
        format!("{}gh issue create", "f() ".repeat(3000)),
        format!("{calls} f0; gh issue create"),
        doubling,
    ] {
        let command = commands(&script).pop().unwrap();
        assert!(command.is_partial() && command.ran("", true) == Ran::Perhaps);
    }
}

#[test]
fn a_here_document_takes_no_word_and_no_command_away() {
    for script in [
        "gh a -F - <<E\nB\nE",
        "gh a -F - <<-'E'\n\tB\n\tE",
        "gh a -F - 2>&1 <<E | tail -1\nB\nE",
        "gh a <<E -F -; ls\nB\nE",
        "<<E gh a -F -\nB\nE",
        "(gh a -F - 0<<\\E)\nB\nE",
        "url=$(gh a -F - <<E\nB\nE)",
        "cat <<A; gh a -F - <<E &\nA x\nA\nB\nE",
        "b=B; gh a -F - <<E\n$b\nE",
        "gh a -F - <<< $'B\\n'",
        "gh a -F - <<E\nB",
    ] {
        let command = only(script);
        assert_eq!(args(script), ["a", "-F", "-"], "{script}");
        assert_eq!(command.request().stdin, Some("B\n".into()), "{script}");
        assert!(!command.is_partial() && command.reach == Reach::Certainly, "{script}");
    }
    assert_eq!(args("gh -b \"$(cat <<'E'\nDon't (yet) `gh x`\nEnd\nE\n)\" -t T")[2..], ["-t", "T"]);
    assert_eq!(args("cat <<E\n  `gh a`\nE"), ["a"]);
    assert_eq!(args("ls | sort | head\ngh a > f"), ["a"]);
}

#[test]
fn a_failure_that_may_be_hidden_does_not_prove_that_a_command_ran() {
    for script in [
        "cd x 2>/dev/null && gh a",
        "(cd x && gh a) 2>/dev/null",
        "{ cd x && gh a; } &>log",
        "(cd x && gh a) 2>&1 | grep -c y",
        "v=$(cd x 2>&1 && gh a)",
        "exec 2>&-; cd x && gh a",
        "pushd x >/dev/null 2>&1 && gh a",
        "gh a 2>/dev/null >x/y",
        "/opt/gh a 2>/dev/null",
        "sudo gh a 2>/dev/null",
        "(gh a \"${PR:?}\") 2>/dev/null",
        "timeout 1 bash -c 'sleep 9; gh a'",
    ] {
        assert_eq!(only(script).ran("", false), Ran::NotStarted, "{script}");
    }
    for script in
        ["gh a 2>/dev/null", "cd x 2>/dev/null; gh a", "cd x 2>&1 && gh a", "gh a >f 2>&1"]
    {
        assert_eq!(only(script).ran("", false), Ran::Certainly, "{script}");
    }
    assert_eq!(only("cd x 2>/dev/null && /opt/gh a").ran("", true), Ran::Certainly);
}

#[test]
fn an_expansion_that_aborts_stops_its_own_shell() {
    for (script, output) in [
        ("gh a \"${PR:?need one}\"", "bash: line 1: PR: need one"),
        (": ${PR?}; gh a", "bash: PR: parameter null or not set"),
        ("n=${PR:?x}; gh a $n", "(eval):1: PR: x"),
        ("gh a $((1 / 0))", "sh: 1: arithmetic expression: division by zero"),
    ] {
        assert_eq!(
            [output, ""].map(|it| only(script).ran(it, false)),
            [Ran::NotStarted, Ran::Certainly]
        );
    }
    assert_eq!(only("(: ${PR:?x}); gh a").ran("bash: line 1: PR: x", false), Ran::Certainly);
    assert_eq!(only("bash -ec 'false; gh a'").ran("", false), Ran::Perhaps);
}

#[test]
fn a_job_is_in_the_background_until_it_is_waited_for() {
    for (script, is_open) in [
        ("(sleep 9; gh a) &", true),
        ("sleep 9 && gh a & echo started", true),
        ("nohup bash -c 'sleep 9; gh a' >log 2>&1 &", true),
        ("f() { sleep 9; gh a; }; f &", true),
        ("setsid -f gh a", true),
        ("(gh a &); wait", true),
        ("gh a & sleep 1 & wait $!", true),
        ("gh a & false && wait; true", true),
        ("gh a & wait", false),
        ("gh a & wait $!", false),
        ("sleep 9 & gh a", false),
    ] {
        assert_eq!(only(script).in_background(), is_open, "{script}");
    }
}

#[test]
fn a_function_runs_where_it_is_called_with_its_arguments() {
    let script = "gh() { command gh \"$@\" --repo \"$1\"; }; gh 'a b' c";
    assert_eq!(args(script), ["a b", "c", "--repo", "a b"]);
    assert_eq!(only(script).reach, Reach::Certainly);
    assert_eq!(args("(gh() { :; }); gh a"), ["a"]);
    assert_eq!(only("trap 'gh a' EXIT").reach, Reach::Possibly);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn quoted_words_come_back_as_they_were(words in prop::collection::vec("[ -~é\n]{0,8}", 0..4)) {
        let quoted = words.iter().map(|word| format!(" '{}'", word.replace('\'', r#"'"'"'"#)));
        prop_assert_eq!(args(&format!("gh{}", quoted.collect::<String>())), words);
    }

    #[test]
    fn no_script_panics(script in "(gh |sh -c |case |for |in |if |do |\\[\\[ |<<E\n|[$(){}'\"`|&;<>\\\\ =é\nE]){0,24}") {
        commands(&script);
    }
}
