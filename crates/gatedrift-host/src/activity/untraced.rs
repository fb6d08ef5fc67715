//! What the call log adds to a trace that only spies made.

use gatedrift_archive::trace::{Exec, ExitStatus, Position};
use gatedrift_archive::{CallRecord, Channel};

use super::model::{Activity, AgentProgram};

/// Without tracing, the call log is the only record that a stubbed tool ran.
pub(super) fn add_calls(activity: &mut Activity, calls: &[CallRecord]) {
    let by_agent =
        |call: &&CallRecord| call.request.channel == Channel::Cli && !call.request.from_host;
    activity.programs.extend(calls.iter().filter(by_agent).map(program));
    // Spies give no parents, so no index refers to a program that moves here.
    activity.programs.sort_by_key(|program| (program.at.turn, program.at.calls, program.at.seq));
}

fn program(call: &CallRecord) -> AgentProgram {
    let mut at = Position::default();
    (at.turn, at.at_ms, at.stream_at) = (call.turn, call.at_ms, call.stream_at);
    // It is ordered just before its own call.
    (at.calls, at.seq) = (call.seq.saturating_sub(1), u32::MAX);
    let mut exec = Exec::default();
    exec.path = call.request.tool.as_str().into();
    exec.argv = [&exec.path].into_iter().chain(&call.request.args).cloned().collect();
    (exec.cwd, exec.stub) = (call.request.cwd.clone(), true);
    let status = Some(ExitStatus::Code(call.reply.code));
    AgentProgram {
        at,
        execs: vec![exec],
        status,
        ended: None,
        parent: None,
        command: None,
        has_listened: false,
    }
}
