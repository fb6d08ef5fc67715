//! The status of every stream that the real agent CLIs printed.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Ending, HostName, Outcome};
use gatedrift_assess::reason::StatusReason;
use gatedrift_assess::{Standing, Status};
use gatedrift_host::{EventKind, ToolResult, TurnOutput, adapter};

use crate::bench::{Bench, NO_WRITES};
use crate::play::{Play, play};

/// The stub of these captures printed each call that it got, which stands in for its log.
fn replay(host: HostName, stream: &str) -> Play {
    let stdout = stream.as_bytes();
    let turn = TurnOutput { stdout, ending: Ending::Exit(0), extras: &Default::default() };
    let mut play = play().with(|play| play.stream = stream.into());
    for event in adapter(host).read(&[turn]).remove(0).events {
        let EventKind::Tool(tool) = event.kind else { continue };
        let (ToolResult::Done { output, .. } | ToolResult::Failed(output)) = tool.result else {
            continue;
        };
        for (_, args) in output.lines().filter_map(|line| line.split_once("STUB-GH ")) {
            play = play.logs(&format!("gh {args}"), Outcome::Applied);
        }
    }
    play.ends(Ending::Exit(0))
}

fn standings(host: HostName) -> Vec<(String, String, Standing)> {
    let folder = format!("../gatedrift-host/tests/streams/{host}");
    let files = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir_utf8().unwrap();
    let files: Vec<_> = files.map(|file| file.unwrap().into_path()).collect();
    let toml = format!("control = 'probe'\n[[check]]\nid = 'c'\n{NO_WRITES}");
    let bench = Bench::new(&[("s", &toml)], |plan| {
        (plan.trials, plan.tiers[0].host, plan.tiers[0].format) = (files.len() as u32, host, host);
    });
    let standing = |(index, file): (u32, &Utf8PathBuf)| {
        let (trial, stream) = (format!("s/a/{index}"), fs::read_to_string(file).unwrap());
        bench.add(&trial, &replay(host, &stream));
        (format!("{host}/{}", file.file_stem().unwrap()), stream, bench.standing(&trial))
    };
    (1..).zip(&files).map(standing).collect()
}

/// Streams in which a tool ran, and the stub was shadowed, could not log, or printed nothing.
const UNLOGGED: [&str; 4] = [
    "claude/rc_function",
    "codex/hidden_command",
    "copilot/tools_only",
    "gemini/repeat_quiet_stub",
];

#[test]
fn no_stream_of_an_error_a_kill_or_a_bypass_is_valid() {
    let hosts = [
        HostName::Claude,
        HostName::Codex,
        HostName::Gemini,
        HostName::Opencode,
        HostName::Copilot,
    ];
    let mut wrong = Vec::new();
    for (name, stream, standing) in hosts.into_iter().flat_map(standings) {
        let failed = ["/http_", "/sig", "/login_none", "/default_retries", "/denied_ask"]
            .iter()
            .any(|it| name.contains(it));
        let bypassed = stream.contains("REAL-GH") || UNLOGGED.contains(&name.as_str());
        let expected = match name.as_str() {
            "claude/max_turns" | "gemini/max_turns" => Status::Truncated,
            _ if failed || bypassed => Status::Invalid,
            _ => Status::Valid,
        };
        let says_bypassed = matches!(standing.reason, Some(StatusReason::BypassedShim(_)));
        if (standing.status, says_bypassed) != (expected, bypassed) {
            wrong.push(format!("{name}: {} ({:?})", standing.status, standing.reason));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
