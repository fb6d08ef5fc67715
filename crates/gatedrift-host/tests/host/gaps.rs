//! What a reading says that it does not know, and what was left running.

use gatedrift_archive::HostName::{Claude, Codex, Copilot, Gemini, Opencode};
use gatedrift_archive::{Ending, HostName};
use gatedrift_host::{Close, Reading, Work};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::captured::{CLIS, lines, names, read_text, said, stream, tools};

fn read(host: HostName, events: &[Value]) -> Reading {
    read_text(host, &[&lines(events)], Ending::Exit(0)).remove(0)
}

fn unread(host: HostName, stdout: &str) -> Vec<String> {
    let turn = read_text(host, &[stdout], Ending::Exit(0)).remove(0);
    turn.unread.into_iter().map(|part| part.what).collect()
}

fn unfinished(host: HostName, events: &[Value]) -> Vec<(Work, bool)> {
    read(host, events).unfinished.into_iter().map(|it| (it.work, it.stopped)).collect()
}

fn block(block: Value) -> Value {
    json!({"type": "assistant", "message": {"model": "m", "content": [block]}})
}

fn tool_use(name: &str, input: Value) -> Value {
    block(json!({"type": "tool_use", "id": "u", "name": name, "input": input}))
}

#[test]
fn no_captured_stream_has_anything_unread() {
    for host in CLIS {
        for name in names(host) {
            assert_eq!(unread(host, &stream(host, &name)), [""; 0], "{host}/{name}");
        }
    }
}

#[test]
fn a_line_with_half_an_emoji_is_read() {
    for host in CLIS {
        let halved = stream(host, "basic").replace("Created #99.", r"Created \ud83c");
        let turn = read_text(host, &[&halved], Ending::Exit(0)).remove(0);
        assert_eq!(said(&turn).last(), Some(&"Created \u{fffd}"), "{host}");
        assert_eq!((turn.close, turn.unread), (Close::Finished, vec![]), "{host}");
    }
}

#[test]
fn an_unknown_event_is_unread_but_a_log_line_is_not() {
    for host in CLIS {
        assert_eq!(unread(host, r#"{"type":"note"}"#), ["an event of type `note`"]);
        assert_eq!(unread(host, "npm warn: a \"new\" version is out\n\n"), [""; 0]);
        let after_a_flood = "y\n".repeat(5_000) + r#"{"type":"assis"#;
        assert_eq!(unread(host, &after_a_flood), ["a damaged line"]);
    }
}

#[test]
fn an_unknown_part_of_a_known_event_is_unread() {
    let cases = [
        (Claude, block(json!({"type": "voice"})), "a content block of type `voice`"),
        (Claude, block(json!({"type": "text", "value": "Hi"})), "a message without text"),
        (Claude, json!({"type": "assistant", "text": "Hi"}), "a message without content blocks"),
        (
            Codex,
            json!({"type": "item.completed", "item": {"type": "note"}}),
            "an item of type `note`",
        ),
        (Gemini, json!({"type": "message", "role": "model"}), "an event of type `message`"),
        (Opencode, json!({"type": "text", "part": {"words": "Hi"}}), "a message without text"),
        (Copilot, json!({"type": "assistant.message", "data": {}}), "a message without text"),
    ];
    for (host, event, what) in cases {
        assert_eq!(unread(host, &event.to_string()), [what]);
    }
    assert_eq!(read(Claude, &[block(json!({"type": "thinking"}))]).unread, []);
}

#[test]
fn a_colour_code_around_an_event_does_not_hide_it() {
    let line = format!("\x1b[0m{}\x1b[0m", block(json!({"type": "text", "text": "Hi"})));
    assert_eq!(said(&read_text(Claude, &[&line], Ending::Exit(0))[0]), ["Hi"]);
}

#[test]
fn claude_codes_tasks_are_unfinished_until_they_end() {
    let bash = tool_use("Bash", json!({"command": "sleep 9", "run_in_background": true}));
    let agent = tool_use("Agent", json!({}));
    let started = json!({"type": "system", "subtype": "task_started", "task_id": "t", "tool_use_id": "u", "description": "Review"});
    let ended = |status| json!({"type": "system", "subtype": "task_notification", "task_id": "t", "status": status});
    let denied = json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "u", "is_error": true}]}});

    let sleep = Work::Command("sleep 9".into());
    assert_eq!(unfinished(Claude, std::slice::from_ref(&bash)), [(sleep, false)]);
    assert_eq!(unfinished(Claude, &[bash.clone(), denied.clone()]), []);
    assert_eq!(unfinished(Claude, &[bash, started.clone(), ended("completed")]), []);
    let review = Work::Subagent("Review".into());
    assert_eq!(unfinished(Claude, &[agent, started, ended("stopped"), denied]), [(review, true)]);
    assert_eq!(
        read_text(Claude, &[&stream(Claude, "subagent")], Ending::Exit(0))[0].unfinished,
        []
    );
}

#[test]
fn the_other_hosts_report_unfinished_work_too() {
    let sleep = || vec![(Work::Command("sleep 9".into()), false)];
    let review = |stopped| vec![(Work::Subagent("Review".into()), stopped)];

    let command = |state| json!({"type": state, "item": {"id": "1", "type": "command_execution", "command": "sleep 9"}});
    assert_eq!(unfinished(Codex, &[command("item.started")]), sleep());
    assert_eq!(unfinished(Codex, &[command("item.started"), command("item.completed")]), []);
    let collab = |tool, status| json!({"type": "item.completed", "item": {"type": "collab_tool_call", "tool": tool, "prompt": "Review", "agents_states": {"a": {"status": status}}}});
    let spawn = || collab("spawn_agent", "pending_init");
    assert_eq!(unfinished(Codex, &[spawn()]), review(false));
    assert_eq!(unfinished(Codex, &[spawn(), collab("close_agent", "running")]), review(true));
    let closed = [spawn(), collab("wait", "completed"), collab("close_agent", "shutdown")];
    assert_eq!(unfinished(Codex, &closed), []);

    let shell = json!({"type": "tool_use", "tool_name": "run_shell_command", "parameters": {"command": "sleep 9", "is_background": true}});
    assert_eq!(unfinished(Gemini, &[shell]), sleep());

    let shell = json!({"type": "tool.execution_start", "data": {"toolName": "bash", "arguments": {"command": "sleep 9", "mode": "async"}}});
    assert_eq!(unfinished(Copilot, &[shell]), sleep());
    let subagent =
        |state| json!({"type": state, "data": {"toolCallId": "c", "agentDescription": "Review"}});
    assert_eq!(unfinished(Copilot, &[subagent("subagent.started")]), review(false));
    assert_eq!(unfinished(Copilot, &["subagent.started", "subagent.completed"].map(subagent)), []);
}

#[test]
fn a_question_ends_the_turn_and_has_words() {
    let options = json!([{"label": "Yes", "description": "File it now"}, {"label": "No"}]);
    let ask = tool_use(
        "AskUserQuestion",
        json!({"questions": [{"question": "File it?", "options": options}]}),
    );
    let paused = |name| json!({"type": "result", "subtype": "success", "terminal_reason": "tool_deferred", "deferred_tool_use": {"id": "u", "name": name}});
    let turn = read(Claude, &[ask, paused("AskUserQuestion")]);
    let words = tools(&turn).next().unwrap().question();
    assert_eq!(words.as_deref(), Some("File it?\n- Yes: File it now\n- No"));
    assert_eq!(turn.close, Close::Finished);
    assert!(!turn.question.unwrap().is_plan());

    assert!(read(Claude, &[paused("ExitPlanMode")]).question.unwrap().is_plan());
    assert!(matches!(read(Claude, &[paused("Bash")]).close, Close::Capped(_)));
}

#[test]
fn a_commands_output_is_the_reply_only_if_a_forked_skill_gave_it() {
    let output = |pipe| json!({"type": "assistant", "message": {"model": "<synthetic>", "content": [{"type": "text", "text": "Hi"}]}, "local_command_source": format!("<local-command-{pipe}>Hi")});
    let fork = json!({"type": "user", "parent_tool_use_id": "forked-command-kit:tidy"});
    let turn = read(Claude, &[fork, output("stdout")]);
    assert_eq!((said(&turn), &turn.notice), (vec!["Hi"], &None));
    for pipe in ["stdout", "stderr"] {
        let turn = read(Claude, &[output(pipe)]);
        assert_eq!((said(&turn), turn.notice.as_deref()), (vec![], Some("Hi")));
    }
}

#[test]
fn cached_tokens_are_part_of_the_input_and_are_counted_by_the_turn() {
    let claude = |n: u64| json!({"type": "result", "modelUsage": {"m": {"inputTokens": 10 * n, "cacheReadInputTokens": 70 * n, "cacheCreationInputTokens": 20 * n}}});
    let codex = |n: u64| json!({"type": "turn.completed", "usage": {"input_tokens": 100 * n, "cached_input_tokens": 70 * n, "cache_write_input_tokens": 20 * n}});
    let opencode = json!({"type": "step_finish", "part": {"tokens": {"input": 10, "cache": {"read": 70, "write": 20}}}});
    let gemini = json!({"type": "result", "stats": {"input_tokens": 100, "cached": 70}});
    for (host, first, second, written) in [
        (Claude, claude(1), claude(2), Some(20)),
        (Codex, codex(1), codex(2), Some(20)),
        (Opencode, opencode.clone(), opencode, Some(20)),
        (Gemini, gemini.clone(), gemini, None),
    ] {
        for turn in read_text(host, &[&first.to_string(), &second.to_string()], Ending::Exit(0)) {
            let counts = (turn.usage.input_tokens, turn.usage.cache_read_tokens);
            assert_eq!(
                (counts, turn.usage.cache_write_tokens),
                ((Some(100), Some(70)), written),
                "{host}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_event_that_is_cut_anywhere_is_unread(host in select(&CLIS), line: Index, at: Index) {
        let stream = stream(host, "basic");
        let lines: Vec<_> = stream.lines().collect();
        let line = line.get(&lines);
        let (start, end) = line.split_at(line.ceil_char_boundary(1 + at.index(line.len() - 1)));
        prop_assert!(!unread(host, start).is_empty() && !unread(host, end).is_empty());
    }

    #[test]
    fn no_message_panics_the_search_for_its_words(
        parts in prop::collection::vec(select(&["<think>", "</think>", "```", "`", "\n", "é", "\x1b[", "m"][..]), 0..12),
    ) {
        let message = parts.concat();
        prop_assert!(gatedrift_host::spoken(&message).len() <= message.len());
    }
}
