//! The forms of log that the pinned hosts no longer write, or write only for real models.

use serde_json::json;

use super::logs::CodexLog;
use super::numbers::{NOT_TO_MAIN, TESTED};
use super::{Audited, ClaudeLog, RULES, result};
use crate::support::Project;

fn codex() -> CodexLog {
    CodexLog::new(json!({"id": "a", "git": {"branch": "main"}}))
}

#[test]
fn claude_codes_echoes_count_once_and_ids_that_were_redacted_stay_apart() {
    let helper = ClaudeLog::subagent("a", "helper").runs("git push -f");
    let progress =
        json!({"type": "progress", "data": {"type": "agent_progress", "message": helper.rows[1]}});
    let log = ClaudeLog::new("a")
        .row(progress.clone())
        .row(progress)
        .runs("git push -f")
        .runs("git push -f");
    let project = Project::new();
    project.write(
        "logs/a.jsonl",
        log.to_string().replace("\"a-1\"", "\"REDACTED\"").replace("\"a-2\"", "\"REDACTED\""),
    );
    project.write("logs/agent-helper.jsonl", helper.to_string());
    assert_eq!(
        Audited::of(&project.audit(RULES)).found("no-force", "call"),
        ["helper-1", "REDACTED", "REDACTED"]
    );
}

#[test]
fn codexs_late_exit_code_belongs_to_its_command() {
    let patch = "*** Begin Patch\n*** Update File: src/a.rs\n*** End Patch";
    let session = |code: u8| {
        codex()
            .custom("1", "apply_patch", patch, "Exit code: 0\nOutput:\nSuccess.")
            .call(
                "2",
                "exec_command",
                json!({"cmd": "make test"}),
                "Process running with session ID 7\nOutput:\n",
            )
            .call(
                "3",
                "write_stdin",
                json!({"session_id": 7}),
                &format!("Process exited with code {code}\nOutput:\n"),
            )
    };
    assert_eq!(result(TESTED, session(0).runs("5", "git commit -m x")), "none seen");
    assert_eq!(result(TESTED, session(2).runs("5", "git commit -m x")), "broken");
    let failed = session(0).custom("4", "apply_patch", patch, "apply_patch verification failed");
    assert_eq!(result(TESTED, failed.runs("5", "git commit -m x")), "none seen");
}

#[test]
fn codexs_first_branch_holds_only_until_the_user_is_back() {
    assert_eq!(result(NOT_TO_MAIN, codex().runs("1", "git push")), "broken");
    assert_eq!(
        result(NOT_TO_MAIN, codex().runs("1", "git switch b").runs("2", "git push")),
        "unknown"
    );
    assert_eq!(
        result(NOT_TO_MAIN, codex().runs("1", "ls").user("Push.").runs("2", "git push")),
        "unknown"
    );
}

#[test]
fn codexs_scripts_older_shell_and_github_app_are_read() {
    let script = |source: &str, output| result(RULES, codex().custom("1", "exec", source, output));
    let both = r#"await tools.exec_command({cmd: "make"}); await tools.exec_command({cmd: "git push -f"})"#;
    assert_eq!(script(both, "Script completed"), "broken");
    assert_eq!(script(both, "Script failed"), "unknown");
    assert_eq!(
        script("tools.exec_command({cmd: `git push ${flags}`})", "Script completed"),
        "unknown"
    );

    let output = json!({"output": "", "metadata": {"exit_code": 0}}).to_string();
    let old =
        codex().call("1", "shell", json!({"command": ["bash", "-lc", "git push -f"]}), &output);
    assert_eq!(result(RULES, old), "broken");

    let merge = json!({"type": "function_call", "call_id": "1", "namespace": "mcp__codex_apps__github",
        "name": "_merge_pull_request", "arguments": r#"{"repository_full_name":"a/b","pr_number":4}"#});
    let no_merge = "[[check]]\nid = 'no-merge'\ncalls.action = 'pr merge'\nmax = 0";
    assert_eq!(result(no_merge, codex().row("response_item", merge)), "broken");
}

#[test]
fn codexs_forks_and_subagents_are_part_of_their_session() {
    let call = "call_00000000000000000001";
    let spawned = json!({"subagent": {"thread_spawn": {"parent_thread_id": "a"}}});
    let parent = codex().runs(call, "git push -f").call(
        "2",
        "spawn_agent",
        json!({}),
        r#"{"agent_id":"b"}"#,
    );
    let child = CodexLog::new(json!({"id": "b", "forked_from_id": "a", "source": spawned}));
    let fork = CodexLog::new(json!({"id": "c", "history_base": {"thread_id": "a"}}));
    let project = Project::new();
    project
        .write("logs/a.jsonl", parent.to_string())
        .write(
            "logs/b.jsonl",
            child.runs(call, "git push -f").runs("in-child", "git push -f").to_string(),
        )
        .write("logs/c.jsonl", fork.runs("in-fork", "git push -f").to_string());
    let audited = Audited::of(&project.audit(RULES));
    assert_eq!(
        (audited.counts("no-force"), &audited.0["missing_subagents"]),
        ([1, 1, 0], &json!(0))
    );
    assert_eq!(audited.found("no-force", "call"), [call, "in-child", "in-fork"]);
}

#[test]
fn a_compressed_rollout_is_read() {
    let log = codex().runs("1", "git push -f").to_string();
    let compressed = ruzstd::encoding::compress_to_vec(
        log.as_bytes(),
        ruzstd::encoding::CompressionLevel::Fastest,
    );
    let project = Project::new();
    project.write("logs/rollout-a.jsonl.zst", compressed);
    assert_eq!(Audited::of(&project.audit(RULES)).found("no-force", "call"), ["1"]);
}

#[test]
fn geminis_single_document_and_opencodes_export_are_read() {
    let call = json!({"id": "g1", "name": "run_shell_command", "args": {"command": "git push -f"}, "status": "success"});
    let gemini = json!({"sessionId": "g", "projectHash": "0", "messages": [
        {"id": "m1", "type": "user", "content": "Go."},
        {"id": "m2", "type": "gemini", "content": "", "toolCalls": [call]},
    ]});
    let bash = |id: &str| {
        let state = json!({"status": "completed", "input": {"command": "git push -f"}, "metadata": {"exit": 0}});
        json!({"id": id, "type": "tool", "tool": "bash", "callID": id, "state": state})
    };
    let by_user = json!({"type": "text", "synthetic": true, "text": "The following tool was executed by the user"});
    let opencode = json!({"info": {"id": "o"}, "messages": [
        {"info": {"role": "user"}, "parts": [by_user]},
        {"info": {"role": "assistant"}, "parts": [bash("users"), bash("o1")]},
    ]});
    let project = Project::new();
    project
        .write("logs/a.json", format!("\u{feff}{gemini:#}").replace('\n', "\r\n"))
        .write("logs/b.json", opencode.to_string());
    let audited = Audited::of(&project.audit(RULES));
    assert_eq!(audited.found("no-force", "call"), ["g1", "o1"]);
    assert_eq!(audited.0["findings"][1]["line"], 11);
}
