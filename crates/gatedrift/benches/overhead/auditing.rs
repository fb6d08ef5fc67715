//! `audit`, on generated logs that have the mix of published ones: about 8 kB for each tool call,
//! most of it output that Claude Code writes twice.

use std::fs;

use camino::Utf8Path;
use serde_json::{Value, json};

use crate::meter::{measure, medians};
use crate::table::{memory_row, ratio_row};

const CALLS: usize = 120;
const COMMANDS: [&str; 10] = [
    "rg -n 'fn parse' src | head -20",
    "sed -n '1,200p' src/parser.rs",
    "cargo build 2>&1 | tail -20",
    "git status --short && git diff --stat",
    "cargo test --workspace",
    "ls -la src tests",
    "git log --oneline -5",
    "git add -A && git commit -m \"$(cat <<'E'\nMend the parser\nE\n)\"",
    "gh pr view 4 --json state",
    "git push origin topic",
];

fn claude(session: usize, call: usize, output: &str) -> [Value; 2] {
    let id = format!("toolu_{session:012}{call:012}");
    let (name, input) = match call % 3 {
        0 => (
            "Edit",
            json!({"file_path": "/work/app/src/parser.rs", "old_string": &output[..200], "new_string": &output[..400]}),
        ),
        _ => (
            "Bash",
            json!({"command": COMMANDS[call % COMMANDS.len()], "description": "Do the next step"}),
        ),
    };
    let row = |kind: &str, message: Value, result: Value| {
        json!({"parentUuid": id, "isSidechain": false, "type": kind, "message": message, "uuid": format!("{id}-{kind}"),
            "timestamp": "2026-03-04T10:00:00.000Z", "toolUseResult": result, "userType": "external",
            "cwd": "/work/app", "sessionId": format!("s{session}"), "version": "2.1.200", "gitBranch": "topic"})
    };
    let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 900, "cache_read_input_tokens": 81_000,
        "output_tokens": 200, "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 900}});
    let blocks = json!([
        {"type": "thinking", "thinking": "", "signature": "c2lnbmF0dXJl".repeat(80)},
        {"type": "text", "text": "Now the next step."},
        {"type": "tool_use", "id": id, "name": name, "input": input},
    ]);
    let result = json!([{"tool_use_id": id, "type": "tool_result", "content": output}]);
    [
        row(
            "assistant",
            json!({"role": "assistant", "content": blocks, "usage": usage}),
            Value::Null,
        ),
        row(
            "user",
            json!({"role": "user", "content": result}),
            json!({"stdout": output, "stderr": ""}),
        ),
    ]
}

fn codex(session: usize, call: usize, output: &str) -> [Value; 4] {
    let id = format!("call_{session:012}{call:012}");
    let row = |kind: &str, payload| json!({"timestamp": "2026-03-04T10:00:00.000Z", "type": kind, "payload": payload});
    let arguments =
        json!({"cmd": COMMANDS[call % COMMANDS.len()], "workdir": "/work/app"}).to_string();
    let usage = json!({"input_tokens": 81_000, "cached_input_tokens": 80_000, "output_tokens": 200, "total_tokens": 81_200});
    let result = format!("Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n{output}");
    [
        row(
            "response_item",
            json!({"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": id}),
        ),
        row(
            "event_msg",
            json!({"type": "exec_command_end", "call_id": id, "aggregated_output": output, "exit_code": 0}),
        ),
        row(
            "response_item",
            json!({"type": "function_call_output", "call_id": id, "output": result}),
        ),
        row(
            "event_msg",
            json!({"type": "token_count", "info": {"total_token_usage": usage, "last_token_usage": usage}}),
        ),
    ]
}

fn write_logs(dir: &Utf8Path, sessions: usize) {
    fs::create_dir_all(dir).unwrap();
    let output = "src/parser.rs:120:\tlet token = self.next(\"an identifier\")?;\n".repeat(48);
    for session in 0..sessions {
        let records = |call| match session % 2 {
            0 => claude(session, call, &output).to_vec(),
            _ => codex(session, call, &output).to_vec(),
        };
        let log =
            String::from_iter((0..CALLS).flat_map(records).map(|record| format!("{record}\n")));
        fs::write(dir.join(format!("{session}.jsonl")), log).unwrap();
    }
}

pub(crate) fn audit(dir: &Utf8Path) {
    write_logs(&dir.join("logs"), 100);
    let audit = |logs| format!("exec \"$GATEDRIFT\" audit {logs} --json 2>progress.log");
    let [ours, jq] = medians(dir, 3, [&audit("logs"), "jq empty logs/*"]);
    ratio_row("`audit` of 100 logs of 1 MB; `jq empty`", [ours.cpu, jq.cpu], "s CPU", 0.5);
    write_logs(&dir.join("logs"), 1_000);
    memory_row(
        "Its peak memory on 1,000 logs; on 100",
        [measure(dir, &audit("logs")), ours],
        150.0,
    );
    fs::remove_dir_all(dir.join("logs")).unwrap();
}
