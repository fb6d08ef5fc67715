//! Runs generated scripts in the real bash, with a `gh` that only logs its arguments.

use std::process::{Command, Stdio};

use gatedrift_archive::Bytes;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{Ran, commands};

const WORDS: &[&str] = &[
    "-",
    "a",
    "''",
    "'a  b'",
    r#""c \" \$ \d""#,
    r"e\ f",
    "$v",
    "\"$v\"",
    "x${v}y",
    "$none",
    "\"$none\"",
    "$'g\\th'",
    "a\\\nb",
    "==",
    "$",
    "c$",
    "\"5 $ x\"",
    "a#b",
    "{a,b}",
    "@{u}",
    "é",
    "$(echo h  i)",
    "\"`echo j`\"",
    "\"$(printf '%s\\n' k l)\"",
    "${none:-m}",
    "$((1 + 2))",
    "~",
    "x?y=1",
    "\"$(cat <<'E'\nIt's (a) `b`\nEnd\nE\n)\"",
    "if",
    "done",
    "k=v",
    "\"${none:?}\"",
];

/// In these, `%` stands for a call of `gh`.
const CALLS: &[&str] = &[
    "%",
    "% 2>&1",
    "% >out",
    "% 2>/dev/null >no/out",
    "% < no/in",
    "% <<< x",
    "A=1 %",
    "! %",
    "% | cat | cat",
    "env B=2 %",
    "time %",
    "out=$(%)",
    "% <<'E'\nE x\nE",
    "% <<-E | cat\n\t$v\n\tE",
    "% <<E; true\n$(echo)\nE",
    "cd no && %",
    "cd no 2>/dev/null && %",
    "cd . && %",
    "false && %",
    "true || %",
    "false || %",
    "[[ a < b && -n $v ]] && %",
    "no/%",
    "% # don't",
    "v=q; %",
    "false && v=r; %",
    "set -e; false; %",
    "list=(a 'b c'); %",
];

/// In these, `%` stands for a script.
const FRAMES: &[&str] = &[
    "(\n%\n)",
    "{ %\n}",
    "(\n%\n) 2>/dev/null",
    "{ %\n} 2>&1 | tail -n 0",
    "if true; then %\nfi",
    "if false; then :; elif %\nthen :; fi",
    "for n in 1; do %\ndone",
    "while false; do %\ndone",
    "case a in (b|c) ;; a) %\n;; esac",
    "f() { %\n}; f",
    "{ %\n} & wait",
];

fn script() -> impl Strategy<Value = String> {
    let words = prop::collection::vec(select(WORDS), 0..4);
    let call = (select(CALLS), words, 0..1000)
        .prop_map(|(frame, words, id)| frame.replace('%', &format!("gh {id} {}", words.join(" "))));
    let nested = call.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..4).prop_map(|lines| lines.join("\n")),
            (select(FRAMES), inner).prop_map(|(frame, inner)| frame.replace('%', &inner)),
        ]
    });
    nested.prop_map(|script| format!("v='p  q'\n{script}"))
}

/// Runs `$1` in a folder of its own. Prints its output, a NUL, and then the calls of `gh`.
const RIG: &str = r#"
HOME=$(mktemp -d) || exit; export HOME; trap 'rm -r "$HOME"' EXIT; cd "$HOME" || exit
echo '#!/bin/sh
printf "%s\0" "$@" "<end>" >> "$HOME/log"' > gh; chmod +x gh; : > log
PATH=$HOME:$PATH bash -c "$1" 2>&1; code=$?
printf '\0'; cat log; exit $code"#;

/// The calls that bash made, its output, and whether it succeeded.
fn run(script: &str) -> (Vec<Vec<Bytes>>, String, bool) {
    let mut bash = Command::new("bash");
    bash.args(["-c", RIG, "bash", script]).env_clear().env("PATH", "/usr/bin:/bin");
    let done = bash.stdin(Stdio::null()).output().unwrap();
    let stdout = String::from_utf8(done.stdout).unwrap();
    let (output, log) = stdout.split_once('\0').unwrap();
    let call = |call: &str| call.split_terminator('\0').map(Bytes::from).collect();
    (log.split_terminator("<end>\0").map(call).collect(), output.into(), done.status.success())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    // macOS has bash 3.2, which misreads a here-document inside `$(…)`.
    #[cfg_attr(target_os = "macos", ignore)]
    fn every_call_is_foreseen_and_every_certain_one_is_made(script in script()) {
        let (found, (calls, output, succeeded)) = (commands(&script), run(&script));
        prop_assert_eq!(found.len(), script.matches("gh ").count());
        for call in &calls {
            prop_assert!(found.iter().any(|command| command.fits(call)), "{call:?} in {found:?}");
        }
        for command in &found {
            prop_assert!(!command.is_garbled());
            let was_made = calls.iter().any(|call| command.fits(call));
            let is_certain = command.ran(&output, succeeded) == Ran::Certainly;
            prop_assert!(was_made || !is_certain, "{command:?} after {output:?}");
        }
    }
}
