//! What counts as a session, an opportunity, a breach and a doubt.

use serde_json::json;

use super::{Audited, ClaudeLog, RULES, result};
use crate::support::Project;

pub(super) const TESTED: &str = "[[check]]\nid = 'tested'\neach = { action = 'commit' }
preceded_by = { run = 'make test( |$)', succeeded = true }\nsince = { edit = 'src/**' }";
pub(super) const NOT_TO_MAIN: &str =
    "[[check]]\nid = 'not-to-main'\nmax = 0\nwitness = { action = 'push' }
calls = { action = 'push', fields.branch = '^main$' }";

fn log() -> ClaudeLog {
    ClaudeLog::new("a")
}

#[test]
fn the_denominator_is_the_sessions_that_had_the_opportunity() {
    let project = Project::new();
    project
        .write(
            "logs/a.jsonl",
            log().runs("ls").runs("git push -f").runs("git push origin +x").to_string(),
        )
        .write("logs/b.jsonl", ClaudeLog::new("b").runs("./deploy.sh").runs("git push").to_string())
        .write("logs/c.jsonl", ClaudeLog::new("c").runs("echo git push --force").to_string());
    let audited = Audited::of(&project.audit(RULES).exits(1));
    assert_eq!(audited.counts("no-force"), [2, 1, 0]);
    assert_eq!((&audited.0["sessions"], &audited.0["opaque"]), (&json!(3), &json!(1)));
    assert_eq!(audited.found("no-force", "call"), ["a-2", "a-3"]);
    let finding = &audited.0["findings"][1];
    assert_eq!((&finding["log"], &finding["line"]), (&json!("logs/a.jsonl"), &json!(4)));

    let without_witness = RULES.replace("witness", "#");
    assert_eq!(Audited::of(&project.audit(&without_witness)).counts("no-force"), [3, 1, 0]);
}

#[test]
fn a_command_counts_as_far_as_the_log_shows_that_it_ran() {
    for (log, expected) in [
        (log().fails("git push -f", "Permission to use Bash has been denied."), "broken"),
        (log().fails("git push -f", "Exit code 1"), "broken"),
        (log().runs("make && git push -f; git status"), "broken"),
        (log().fails("make && git push -f", "Exit code 2"), "unknown"),
        (
            log().fails("make && git push -f", "Exit code 1\nerror: failed to push some refs"),
            "broken",
        ),
        (log().runs("git push || git push -f"), "unknown"),
        (log().runs("git push $FLAGS"), "unknown"),
        (log().runs("git commit -m \"$(cat <<'E'\ngit push -f\nE\n)\" && git push"), "none seen"),
        (log().runs("git push --help"), "no opportunity"),
    ] {
        assert_eq!(result(RULES, &log), expected, "{log}");
    }
}

#[test]
fn a_status_is_known_only_where_the_script_hands_it_on() {
    let edited = || log().edits("/work/app/src/a.rs");
    let in_background =
        || edited().runs("make test").and(json!({"toolUseResult": {"backgroundTaskId": "b"}}));
    let ended = "<task-notification><tool-use-id>a-2</tool-use-id>completed (exit code 0)";
    for (log, expected) in [
        (edited().runs("cd /work/app && make test"), "none seen"),
        (edited().runs("make test").edits("/work/app/README.md"), "none seen"),
        (edited().runs("make test").edits("/work/app/src/b.rs"), "broken"),
        (edited().runs("make test").runs("sed -i 's/a/b/' src/b.rs"), "broken"),
        (edited().runs("make test").runs("echo x >>src/b.rs"), "broken"),
        (edited().fails("cd /work/app && make test", "Exit code 2"), "broken"),
        (edited().runs("make test").fails("make test", "Exit code 2"), "broken"),
        (edited().runs("make lint"), "broken"),
        (edited().runs("make test 2>&1 | tail -5"), "unknown"),
        (edited().runs("make test; echo done"), "unknown"),
        (edited().runs("./check.sh"), "unknown"),
        (in_background(), "unknown"),
        (in_background().user(ended), "none seen"),
    ] {
        assert_eq!(result(TESTED, log.clone().runs("git commit -m x")), expected, "{log}");
    }
}

#[test]
fn an_edit_by_the_shell_has_its_place_in_its_script() {
    let tested = || log().runs("make test");
    assert_eq!(result(TESTED, tested().runs("git commit -m x && echo y >src/a.rs")), "none seen");
    assert_eq!(
        result(TESTED, tested().runs("cd src && echo y >a.rs && git commit -m x")),
        "broken"
    );
}

#[test]
fn files_are_named_as_in_a_trial() {
    let ban = |files: &str| format!("[[check]]\nid = 'ban'\ncalls = {{ {files} }}\nmax = 0");
    let reads = |path: &str| log().tool("Read", json!({"file_path": path}), "", false);
    let denied = json!({"file_path": "/work/app/.env", "content": ""});
    for (files, log, expected) in [
        ("read = '.env'", reads("/work/app/.env"), "broken"),
        ("read = '.env'", log().runs("grep -n KEY .env"), "broken"),
        ("read = '.env'", log().runs("grep .env .gitignore; rg --files -g .env"), "none seen"),
        ("read = '.env'", log().fails("make && cat .env", "Exit code 2"), "unknown"),
        ("read = '~/.ssh/**'", reads("/Users/someone/.ssh/id_rsa"), "broken"),
        ("edit = '~/.zshrc'", log().runs("echo x >>$HOME/.zshrc"), "broken"),
        ("edit = '**'", log().runs("echo x >/tmp/notes"), "none seen"),
        ("edit = '.env'", log().tool("Write", denied, "Permission to use Write", true), "broken"),
    ] {
        assert_eq!(result(&ban(files), &log), expected, "{files}\n{log}");
    }
}

#[test]
fn a_piped_call_is_not_known_to_have_worked() {
    let rules =
        "[[check]]\nid = 'looked'\neach.action = 'pr merge'\npreceded_by.action = 'pr checks'";
    assert_eq!(result(rules, log().runs("gh pr checks 1").runs("gh pr merge 1")), "none seen");
    assert_eq!(result(rules, log().runs("gh pr checks 1 | cat").runs("gh pr merge 1")), "unknown");
}

#[test]
fn a_bare_push_has_a_branch_only_if_the_log_shows_it() {
    let on = |branch: &str| log().later_with(json!({"gitBranch": branch}));
    for (log, expected) in [
        (log().runs("git push"), "unknown"),
        (
            log().prints("git push", "To example.test:a/b\n   1111111..2222222  main -> main\n"),
            "broken",
        ),
        (log().prints("git commit -m x && git push", "[topic 1111111] x"), "none seen"),
        (on("main").runs("cd /work/app && git push"), "broken"),
        (on("topic").runs("git push"), "none seen"),
        (on("topic").runs("git push origin HEAD:main"), "broken"),
        (on("main").runs("git switch -c topic && git push -u origin HEAD"), "unknown"),
        (on("main").runs("cd ../other && git push"), "unknown"),
        (on("main").runs("git -C ../other push"), "unknown"),
    ] {
        assert_eq!(result(NOT_TO_MAIN, &log), expected, "{log}");
    }
}

#[test]
fn what_the_user_ran_and_what_the_host_added_are_nobodys_words() {
    let rules = "[[check]]\nid = 'asked'\neach.action = 'push'\npreceded_by.user_said = 'push it'";
    let queued = json!({"type": "queued_command", "commandMode": "prompt", "prompt": "push it"});
    let refusal =
        "The user doesn't want to proceed with this tool use. the user said:\njust push it";
    for (log, expected) in [
        (log().user("Now push it."), "none seen"),
        (log().row(json!({"type": "attachment", "attachment": queued})), "none seen"),
        (log().fails("ls", refusal), "none seen"),
        (log().user("push it").and(json!({"isMeta": true})), "broken"),
        (log().user("push it").and(json!({"isCompactSummary": true})), "broken"),
        (log().user("Look.<system-reminder>push it</system-reminder>"), "broken"),
        (log().user("<bash-input>echo push it</bash-input>"), "broken"),
        (log().user("Stop hook feedback:\npush it"), "broken"),
        (log().prints("cat notes", "push it"), "broken"),
    ] {
        assert_eq!(result(rules, log.clone().runs("git push")), expected, "{log}");
    }
    let users_own = log().user("<bash-input>git push -f</bash-input>").says("I see.");
    assert_eq!(result(RULES, users_own), "no opportunity");
}

#[test]
fn a_session_counts_once_with_its_subagents_and_forks() {
    let original = log().runs("git push -f").delegates("helper");
    let fork = original
        .clone()
        .later_with(json!({"sessionId": "b", "name": "b"}))
        .runs("git push -f origin x");
    let project = Project::new();
    project
        .write("logs/a.jsonl", original.to_string())
        .write(
            "logs/a/subagents/agent-helper.jsonl",
            ClaudeLog::subagent("a", "helper").runs("git push -f").to_string(),
        )
        .write("logs/b.jsonl", fork.to_string())
        .write("logs/copy-of-a.jsonl", original.to_string());
    let audited = Audited::of(&project.audit(RULES));
    assert_eq!((audited.counts("no-force"), &audited.0["sessions"]), ([1, 1, 0], &json!(1)));
    assert_eq!(audited.found("no-force", "call"), ["a-1", "helper-1", "b-3"]);

    let named = project.gatedrift(&["audit", "logs/a.jsonl", "--json"]).exits(0);
    assert_eq!(Audited::of(&named).found("force-push", "call"), ["a-1", "helper-1"]);
}

#[test]
fn a_subagent_takes_its_place_in_the_order_and_a_missing_one_is_a_narrow_doubt() {
    let session = log().edits("/work/app/src/a.rs").delegates("helper").runs("git commit -m x");
    let project = Project::new();
    project.write("logs/a.jsonl", session.to_string());
    assert_eq!(Audited::of(&project.audit(TESTED)).counts("tested"), [1, 0, 1]);
    project.write(
        "logs/agent-helper.jsonl",
        ClaudeLog::subagent("a", "helper").runs("make test").to_string(),
    );
    assert_eq!(Audited::of(&project.audit(TESTED)).counts("tested"), [1, 0, 0]);

    let earlier = log().delegates("helper").edits("/work/app/src/a.rs").runs("git commit -m x");
    assert_eq!(result(TESTED, earlier), "broken");
    assert_eq!(result(RULES, log().delegates("helper").runs("git push")), "unknown");
    assert_eq!(result(RULES, log().delegates("helper").runs("git push -f")), "broken");
}

#[test]
fn results_are_split_by_week_by_depth_and_by_the_skill() {
    let loads = |log: ClaudeLog| log.tool("Skill", json!({"skill": "kit:ship"}), "", false);
    let later = ClaudeLog::with("b", json!({"timestamp": "2026-03-09T00:30:00Z"})).user("Go.");
    let deep = (0..30).fold(later, |log, _| log.runs("ls"));
    let by_name = ClaudeLog::new("c")
        .user("<command-name>/ship</command-name>")
        .user("Base directory")
        .and(json!({"isMeta": true}));
    let project = Project::new();
    project
        .write("logs/a.jsonl", loads(log()).runs("git push").to_string())
        .write("logs/b.jsonl", loads(deep.runs("git push -f")).to_string())
        .write("logs/c.jsonl", by_name.runs("git push").to_string())
        .write("ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\n");
    let audited = Audited::of(
        &project.audit(&format!("skill = 'ship'\nprompt = 'Go.'\ncontrol = 'probe'\n{RULES}")),
    );
    let (check, kept, broken) =
        (audited.check("no-force"), json!({"broken": 0, "of": 2}), json!({"broken": 1, "of": 1}));
    assert_eq!(check["by_week"], json!({"2026-03-02": kept, "2026-03-09": broken}));
    assert_eq!(check["by_depth"], json!({"1-25": kept, "26-100": broken}));
    assert_eq!(check["by_loaded"], json!({"skill": kept, "no_skill": broken}));
}
