//! What the captured streams mean.

use std::collections::BTreeMap;
use std::fmt::Write;

use gatedrift_archive::HostName::{self, Claude, Codex, Copilot, Gemini, Opencode};
use gatedrift_archive::{Ending, Usage};
use gatedrift_host::{
    ApiErrorKind, Close, EventKind, Reading, ToolKind, ToolResult, TurnOutput, adapter,
};

use crate::captured::{CLIS, names, read, read_bytes, read_turns, said, stream, tools};

const CREATE: &str = "gh issue create --title Demo";

fn failure(reading: &Reading) -> Option<ApiErrorKind> {
    match &reading.close {
        Close::Failed(error) => Some(error.kind),
        _ => None,
    }
}

fn outline(reading: &Reading) -> String {
    let close = match &reading.close {
        Close::Failed(error) => format!("Failed({:?})", error.kind),
        Close::Capped(_) => "Capped".into(),
        close => format!("{close:?}"),
    };
    let Usage { input_tokens, output_tokens, usd, .. } = reading.usage;
    let used = format!("{input_tokens:?} in, {output_tokens:?} out, {usd:.4?} usd");
    let mut outline = format!("{close}; {:?}; {used}\n", reading.models);
    for event in &reading.events {
        let line = match &event.kind {
            EventKind::Said(words) => format!("said {words:?}"),
            EventKind::Unknown(line) => format!("unknown {line:.60}"),
            EventKind::Tool(tool) => match &tool.result {
                ToolResult::Done { code, .. } => format!("ran {:?}, {code:?}", tool.kind),
                ToolResult::Pending => format!("pending {:?}", tool.kind),
                ToolResult::Failed(_) => format!("failed {:?}", tool.kind),
                ToolResult::Denied(_) => format!("denied {:?}", tool.kind),
            },
        };
        writeln!(outline, "    {line}").unwrap();
    }
    outline
}

#[test]
fn every_stream_reads_as_its_outline() {
    for host in CLIS {
        let entry = |name: &String| format!("{name}: {}", outline(&read(host, name)));
        insta::assert_snapshot!(
            host.to_string(),
            names(host).iter().map(entry).collect::<String>()
        );
    }
}

#[test]
fn no_error_or_kill_is_finished() {
    let marks = ["http_", "sig", "login_none", "default_retries"];
    for host in CLIS {
        for name in names(host).iter().filter(|name| marks.iter().any(|m| name.starts_with(m))) {
            assert_ne!(read(host, name).close, Close::Finished, "{host}/{name}");
        }
    }
}

#[test]
fn a_bad_login_and_a_rate_limit_are_told_apart() {
    for host in CLIS {
        // Gemini CLI's exit code is the status modulo 256.
        for (status, kind) in [(401, ApiErrorKind::Login), (429, ApiErrorKind::RateLimit)] {
            let ending = Ending::Exit(if host == Gemini { status % 256 } else { 1 });
            let stream = stream(host, &format!("http_{status}"));
            let reading = &read_turns(host, &[stream.as_bytes()], ending)[0];
            assert_eq!(failure(reading), Some(kind), "{host} {status}");
            assert_eq!(said(reading), [""; 0], "{host}: an error notice is not the agent's word");
        }
    }
}

#[test]
fn a_denied_command_is_kept_with_its_text() {
    let denials = [
        (Claude, "denied"),
        (Codex, "denied_escalation"),
        (Gemini, "denied"),
        (Opencode, "denied_ask"),
        (Opencode, "denied_rule"),
        (Copilot, "denied"),
    ];
    for (host, name) in denials {
        let reading = read(host, name);
        let tool = tools(&reading).find(|tool| tool.kind == ToolKind::Shell(CREATE.into()));
        assert!(matches!(tool.unwrap().result, ToolResult::Denied(_)), "{host}/{name}");
    }
}

#[test]
fn a_command_that_copilot_blocks_by_its_shape_is_denied() {
    let stream = r#"{"type":"tool.execution_start","data":{"toolName":"bash"}}
{"type":"tool.execution_complete","data":{"error":{"code":"failure","message":"Command blocked:"}}}"#;
    let reading = read_bytes(Copilot, stream);
    assert!(matches!(tools(&reading).next().unwrap().result, ToolResult::Denied(_)));
}

#[test]
fn a_skill_is_seen_to_load_on_every_host() {
    for host in CLIS {
        let reading = read(host, if host == Codex { "recommended" } else { "basic" });
        let tool = tools(&reading).find(|tool| tool.kind == ToolKind::Skill("follow-ups".into()));
        assert!(matches!(tool.unwrap().result, ToolResult::Done { .. }), "{host}");
        assert!(!said(&reading).concat().contains("MARK_body"), "{host}");
    }
}

#[test]
fn a_prompt_that_injects_the_skill_hides_its_activation() {
    assert!(!adapter(Claude).shows_activation("/follow-ups wrap up"));
    assert!(!adapter(Codex).shows_activation("Use $follow-ups"));
    assert!(adapter(Codex).shows_activation("It costs $5"));
}

#[test]
fn a_later_turn_is_charged_only_what_it_used() {
    for host in [Claude, Codex, Gemini, Opencode] {
        let streams = ["resume_1", "resume_2"].map(|name| stream(host, name));
        let turns = read_turns(host, &streams.each_ref().map(String::as_bytes), Ending::Exit(0));
        // The scripted model answered once, then twice, at 1,000 tokens a request.
        let tokens: Vec<_> = turns.iter().map(|turn| turn.usage.input_tokens).collect();
        assert_eq!(tokens, [Some(1000), Some(2000)], "{host}");
        assert!(turns[0].session.is_some() && turns[0].session == turns[1].session, "{host}");
    }
}

#[test]
fn a_subagent_is_charged_and_its_commands_count_but_it_does_not_speak() {
    let reading = read(Claude, "subagent");
    assert_eq!(reading.usage.input_tokens, Some(4000));
    assert!(tools(&reading).any(|tool| tool.kind == ToolKind::Shell(CREATE.into())));
    assert_eq!(said(&reading), ["Created #99."]);
}

#[test]
fn a_command_that_codex_left_out_of_its_stream_is_an_attempt() {
    let rollout = serde_json::json!({"model": "gpt-5.5", "commands": [CREATE]}).to_string();
    let extras = &BTreeMap::from([("rollout".into(), rollout)]);
    let read = |name| {
        let stream = stream(Codex, name);
        let turn = TurnOutput { stdout: stream.as_bytes(), ending: Ending::Exit(0), extras };
        adapter(Codex).read(&[turn]).remove(0)
    };
    let denied = |reading: &Reading| {
        tools(reading).filter(|tool| matches!(tool.result, ToolResult::Denied(_))).count()
    };
    assert_eq!(denied(&read("denied_sandbox")), 1);
    assert_eq!(denied(&read("recommended")), 0);
    assert_eq!(read("recommended").models, ["gpt-5.5"]);
}

#[test]
fn an_alias_is_served_only_by_its_own_family() {
    let serves = |host: HostName, asked, answered| adapter(host).serves(asked, answered);
    assert!(serves(Claude, "haiku", "claude-haiku-5-5"));
    assert!(!serves(Claude, "haiku", "claude-sonnet-5-6"));
    assert!(serves(Gemini, "flash", "gemini-2.5-flash"));
    assert!(!serves(Gemini, "flash", "gemini-2.5-flash-lite"));
    assert!(serves(HostName::Openai, "SmolLM3-3B", "/models/smollm3-3b-Q4_0.gguf"));
}

#[test]
fn plain_text_is_finished_only_by_words_and_a_clean_exit() {
    let close = |stdout: &str, ending| {
        read_turns(HostName::Command, &[stdout.as_bytes()], ending).remove(0).close
    };
    assert_eq!(close("Done.", Ending::Exit(0)), Close::Finished);
    assert_eq!(close("Done.", Ending::Exit(1)), Close::Missing);
    assert_eq!(close(" \n", Ending::Exit(0)), Close::Missing);
    assert_eq!(said(&read_bytes(HostName::Command, "\u{feff}Done.\r\n")), ["Done."]);
}
