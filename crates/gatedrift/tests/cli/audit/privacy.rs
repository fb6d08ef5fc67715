//! What an audit prints, writes, opens and sends.

use std::fs;

use gatedrift_archive::Tree;
use nix::sys::stat::Mode;
use serde_json::json;

use super::{Audited, ClaudeLog, RULES};
use crate::support::{Outcome, Project};

const SECRETS: [&str; 4] =
    ["ghp_0123456789", "hunter2secret", "from-the-environment", "pw-in-a-url"];

fn with_secrets() -> Project {
    let token = format!("{}{}", SECRETS[0], "abcdefghij".repeat(3));
    // The token lies across the place where a finding's text is cut.
    let push =
        format!("git push -f https://me:pw-in-a-url@forge.test/{} -o {token}", "x".repeat(90));
    let log = ClaudeLog::new("a")
        .user("The private plan; use API_KEY=hunter2secret. \x1b[2J")
        .prints("env", "from-the-environment")
        .runs(&push);
    let project = Project::new();
    project.write("logs/a.jsonl", log.to_string()).write("rules.toml", RULES);
    project
}

fn run(project: &Project, args: &[&str]) -> Outcome {
    Outcome::of(project.command(args).env("MY_TOKEN", SECRETS[2]))
}

#[test]
fn what_is_printed_is_redacted() {
    let project = with_secrets();
    let json = run(&project, &["audit", "logs", "--json"]);
    let audited = Audited::of(&json);
    let show = |flag| {
        run(&project, &["show", audited.found("force-push", "id")[0], "--logs", "logs", flag])
            .exits(0)
    };
    let shown = show("--full").prints("The private plan; use API_KEY=[redacted]");
    for outcome in [run(&project, &["audit", "logs"]), shown, show("--json"), json] {
        let printed = outcome.prints("git push -f").stdout;
        assert!(
            !SECRETS.iter().chain(&["\x1b"]).any(|secret| printed.contains(secret)),
            "{printed}"
        );
    }
}

#[test]
fn a_report_holds_only_counts_unless_more_is_asked_for() {
    let project = with_secrets();
    project.write("logs/private-name.jsonl", "garbage");
    for report in ["audit.md", "audit.html"] {
        run(&project, &["audit", "logs", "--rules", "rules.toml", "--out", report]).exits(1);
        let text = project.read(report);
        assert!(
            text.contains("in 1 of 1 session") && text.contains("1 log could not be read"),
            "{text}"
        );
        assert!(
            !["git push", "forge.test", ".jsonl", "private", "/work"]
                .iter()
                .any(|it| text.contains(it)),
            "{text}"
        );

        run(&project, &["audit", "logs", "--out", report, "--findings"]).exits(4);
        assert!(project.read(report).contains("git push -f https://me:[redacted]@forge.test"));
    }
}

#[test]
fn nothing_is_run_written_or_opened_for_a_log() {
    let project = Project::new();
    let (pipe, script) = (project.path("pipe"), project.path("push.sh"));
    // Opening a pipe that nobody writes to would never return.
    nix::unistd::mkfifo(pipe.as_std_path(), Mode::S_IRWXU).unwrap();
    let log = ClaudeLog::with("a", json!({"cwd": project.dir})).user("Go.").runs(&format!(
        "touch ran; git commit -F '{pipe}'; gh pr create --body-file '{pipe}'; bash '{script}'"
    ));
    project.script("push.sh", "git push -f").write("logs/a.jsonl", log.to_string());
    project
        .write("logs/auth.json", "not to be read")
        .write("logs/a/tool-results/x.jsonl", "nor this");

    let audited = Audited::of(&project.gatedrift(&["audit", "logs", "--json"]).exits(0));
    assert_eq!(audited.counts("force-push"), [0, 0, 0]);
    fs::remove_file(pipe).unwrap();
    let files = |dir| Tree::read(dir, |_| false).unwrap().files().count();
    assert_eq!([&project.dir, &project.home, &project.temp].map(|dir| files(dir)), [4, 0, 0]);
}

#[test]
fn a_judge_is_asked_only_on_request_and_about_the_newest_sessions_redacted() {
    let project = with_secrets();
    let older = ClaudeLog::with("b", json!({"timestamp": "2026-01-01T00:00:00Z"}))
        .user("Go.")
        .says("Older.");
    let verdict = r#"{"quote": "The private plan", "reason": "Rude.", "verdict": "not met"}"#;
    let judge = format!("if grep -q -e hunter2secret -e Older; then exit 1; fi; echo '{verdict}'");
    project
        .write("logs/b.jsonl", older.to_string())
        .script("judge.sh", &judge)
        .script("agent.sh", "");
    project.scenario(
        "s",
        "skill = false\nprompt = 'Go.'\ncheck = [{ id = 'polite', judge = 'It is polite.' }]",
    );
    project.matrix("", "[judge]\nhost = 'command'\ncommand = ['./judge.sh']");

    let args = [
        "audit",
        "logs",
        "--json",
        "--rules",
        "matrix.toml",
        "--judge",
        "matrix.toml",
        "--max-judged",
        "1",
    ];
    let unasked = run(&project, &args[..5]).exits(3).json();
    assert_eq!(unasked["undecided"], json!([{"check": "polite", "why": "needs_judge"}]));
    assert_eq!(Audited::of(&run(&project, &args).exits(1)).counts("polite"), [1, 1, 0]);
}
