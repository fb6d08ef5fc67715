//! Where an audit looks, what it prints, and how it ends.

use std::fs;

use serde_json::json;

use super::numbers::TESTED;
use super::{Audited, ClaudeLog, RULES};
use crate::support::{Outcome, Project};

#[test]
fn with_no_arguments_it_finds_the_sessions_of_the_repository_and_its_worktrees() {
    let project = Project::new();
    let setup = "git init -qb trunk . && git -c user.name=a -c user.email=a@b.test commit -q --allow-empty -m a \
        && git worktree add -q ../tree && git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk";
    project.write("src/a", "").shell(setup).exits(0);
    let folders = [
        project.path("src"),
        project.dir.with_file_name("tree"),
        format!("{}-2", project.dir).into(),
    ];
    let logs = project.home.join("config [x]/projects/any");
    fs::create_dir_all(&logs).unwrap();
    for (name, folder) in ["own", "tree", "other"].into_iter().zip(folders) {
        let log =
            ClaudeLog::with(name, json!({"cwd": folder})).user("Go.").runs("git push origin trunk");
        fs::write(logs.join(format!("{name}.jsonl")), log.to_string()).unwrap();
    }
    fs::write(logs.join("of-another-project.jsonl"), "garbage").unwrap();
    project.gatedrift(&["audit"]).exits(3).prints("No sessions found");

    let mut audit = project.command(&["audit", "--json"]);
    audit
        .current_dir(project.path("src"))
        .env("CLAUDE_CONFIG_DIR", project.home.join("config [x]"));
    let audited = Audited::of(&Outcome::of(&mut audit).exits(0));
    assert_eq!(audited.found("push-to-default", "call"), ["own-1", "tree-1"]);
}

#[test]
fn the_exit_code_says_what_was_found() {
    let exit = |command: &str, rules: &str, other: &str| {
        let project = Project::new();
        project
            .write("logs/a.jsonl", ClaudeLog::new("a").runs(command).to_string())
            .write("logs/b.jsonl", other);
        project.audit(rules).code.unwrap()
    };
    assert_eq!(exit("git push", RULES, ""), 0);
    assert_eq!(exit("git push", RULES, r#"{"another": "kind of file"}"#), 0);
    assert_eq!(exit("git push -f", &format!("{RULES}advisory = true"), ""), 0);
    assert_eq!(exit("git push -f", RULES, "garbage"), 1);
    assert_eq!(exit("git status", RULES, ""), 3);
    assert_eq!(exit("git push", RULES, "garbage"), 4);
}

#[test]
fn bad_input_is_refused_with_a_remedy() {
    let project = Project::new();
    project.write("logs/a.jsonl", r#"{"role": "user"}"#);
    project.audit(&RULES.replace("'push',", "'psuh',")).exits(2).warns("no-force").warns("psuh");
    project.gatedrift(&["audit", "nowhere"]).exits(2).warns("nowhere does not exist");
    project.gatedrift(&["audit", "--since", "lately"]).exits(2).warns("such as 30d");
    project.gatedrift(&["audit", "--out", "audit.pdf"]).exits(2).warns(".md or .html");
    project.gatedrift(&["show", "0123456789"]).exits(2).warns("there is no finding 0123456789");
    project
        .gatedrift(&["audit", "logs/a.jsonl"])
        .exits(4)
        .prints("not in the form of any host's log");
    project.gatedrift(&["audit", "logs"]).exits(4);
}

#[test]
fn since_leaves_out_the_sessions_that_ended_before() {
    let project = Project::new();
    let recent = ClaudeLog::with("a", json!({"timestamp": "2020-01-01T00:00:00Z"})).user("Go.");
    let recent = recent.later_with(json!({"timestamp": jiff::Timestamp::now()})).runs("git push");
    let old = ClaudeLog::with("b", json!({"timestamp": "2020-06-01T00:00:00Z"}))
        .user("Go.")
        .runs("git push");
    project.write("logs/a.jsonl", recent.to_string()).write("logs/b.jsonl", old.to_string());
    let sessions = |since| {
        project.gatedrift(&["audit", "logs", "--json", "--since", since]).json()["sessions"].clone()
    };
    assert_eq!(["30d", "2020-06-02", "2020-05-31"].map(sessions), [1, 1, 2]);
}

#[test]
fn the_summary_and_a_finding_read_as_in_the_snapshot() {
    let instructions = json!({"type": "attachment", "attachment": {"type": "instructions"}});
    let hasty =
        ClaudeLog::new("a").row(instructions).edits("/work/app/src/a.rs").says("Shipping it.");
    let hasty = hasty
        .runs("git add -A && git commit -qm x")
        .prints("git push --force", "Everything up-to-date");
    let piped = ClaudeLog::new("b")
        .runs("make test | tail")
        .runs("git commit -m y")
        .runs("git push origin b");
    let project = Project::new();
    project.write("logs/a.jsonl", hasty.to_string()).write("logs/b.jsonl", piped.to_string());
    project.write(
        "rules.toml",
        format!("{RULES}{TESTED}\n[[check]]\nid = 'notes'\nfile.path = 'NOTES.md'"),
    );

    let own = project.gatedrift(&["audit", "logs", "--rules", "rules.toml"]).exits(1).stdout;
    let next = own.lines().last().unwrap().strip_prefix("Next: ").unwrap();
    let all = [
        project.gatedrift(&["audit", "logs"]).exits(0).stdout,
        own.clone(),
        project.shell(next).exits(0).stdout,
    ];
    let ids = regex::Regex::new(r"\b[0-9a-f]{10}\b").unwrap();
    insta::assert_snapshot!(ids.replace_all(&all.join("\n=====\n\n"), "FINDING-ID"));
}
