//! Has the shim run the real git: the agent's own commands, and those that gh would run for it.

use std::io;
use std::sync::atomic::Ordering;

use camino::Utf8PathBuf;
use gatedrift_archive::{Outcome, Reply, Request};
use gatedrift_calls::Effect;
use gatedrift_calls::answer::{Answer, GitStep};
use gatedrift_calls::git::{GitCommands, has_own_transport};
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::tool::KnownTool;
use gatedrift_github::GitHub;

use super::client::ShimClient;
use super::{Recorder, origin, upstreams};
use crate::services::Treatment;
use crate::shim::wire::Streams;

/// Runs a call of git.
pub(super) fn run(
    recorder: &Recorder,
    client: &mut ShimClient,
    request: &Request,
    effect: Effect,
    how: &Treatment,
) -> io::Result<Answer> {
    let is_dropped = *how != Treatment::Simulate;
    let needs_a_server =
        |call: Invocation| GitCommands::new(&call).commands().any(has_own_transport);
    let mut answer = Answer::default();
    if effect == Effect::Local {
        answer.reply =
            client.git(request.args.clone(), Streams::Inherited, request.stdin.clone())?;
    } else if recorder.stubs.invocation(request).is_some_and(needs_a_server) {
        return Ok(Answer { gap: true, ..answer });
    } else {
        let origin_copy = publish(recorder, client)?;
        answer.reply = origin::run(client, &origin_copy, &request.args)?;
        if effect >= Effect::Write {
            if recorder.saves_upstreams.load(Ordering::Relaxed) && has_worked(&answer.reply) {
                upstreams::save(client, &origin_copy, &request.args, &mut answer.reply)?;
            }
            let mut services = recorder.services.lock();
            let github = (!is_dropped).then_some(&mut services.github);
            recorder.origin_copy.lock().collect(client, github, &mut answer)?;
        }
    }
    answer.outcome = match (has_worked(&answer.reply), is_dropped) {
        (false, _) => Outcome::Rejected,
        (true, true) => Outcome::Dropped,
        (true, false) => Outcome::Applied,
    };
    Ok(answer)
}

/// Runs the git steps that an answer leaves, and adds their output to its reply.
pub(super) fn follow_up(recorder: &Recorder, client: &mut ShimClient, answer: &mut Answer) {
    for GitStep(args) in std::mem::take(&mut answer.git) {
        let args = Vec::from_iter(args.into_iter().map(Into::into));
        let reply = publish(recorder, client)
            .and_then(|origin_copy| origin::run(client, &origin_copy, &args));
        let Reply { code, stdout, stderr } = reply.unwrap_or(Reply { code: 1, ..Reply::default() });
        answer.reply.stdout.0.extend(stdout.0);
        answer.reply.stderr.0.extend(stderr.0);
        if code != 0 {
            answer.fail(&format!("failed to run git: exit status {code}"));
            return;
        }
    }
}

/// Makes sure that the fake GitHub has the repository, before a call that may reach it.
pub(super) fn seed(client: &mut ShimClient, github: &GitHub, request: &Request) -> io::Result<()> {
    match KnownTool::of(&request.tool) {
        KnownTool::Gh | KnownTool::Curl | KnownTool::Wget => {
            origin::seed(client, &github.git.objects)
        }
        _ => Ok(()),
    }
}

fn publish(recorder: &Recorder, client: &mut ShimClient) -> io::Result<Utf8PathBuf> {
    let services = recorder.services.lock();
    origin::seed(client, &services.github.git.objects)?;
    recorder.origin_copy.lock().publish(client, &services.github)
}

/// `git log | head` ends git with SIGPIPE.
fn has_worked(reply: &Reply) -> bool {
    reply.code == 0 || reply.code == 128 + nix::sys::signal::Signal::SIGPIPE as i32
}
