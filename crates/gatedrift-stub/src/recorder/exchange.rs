//! One connection, from a shim's opening to its reply.

use std::io;
use std::os::unix::net::UnixStream;

use gatedrift_archive::{Channel, Outcome, Request};
use gatedrift_calls::Effect;
use gatedrift_calls::answer::Answer;

use super::client::ShimClient;
use super::loopback::Destination;
use super::{Recorder, commit, facts, git, packs};
use crate::mcp::{self, McpMessage};
use crate::services::{Intervention, Treatment};
use crate::shim::gather;
use crate::shim::wire::{INPUT_LIMIT, Opening, Order, ShimCommand, Wire};

/// How a shell reports a command that was terminated.
const CUT_OFF: i32 = 143;

struct Exchange<'a> {
    recorder: &'a Recorder,
    client: ShimClient<'a>,
    turn: u32,
}

pub(super) fn serve(recorder: &Recorder, stream: &UnixStream) {
    let mut wire = Wire::new(stream);
    if wire.is_closed() {
        return;
    }
    let opening = match wire.receive() {
        Ok(opening) => opening,
        Err(error) => {
            return recorder.log.lock().fail(format!("a call could not be read: {error}"));
        }
    };
    let client = ShimClient { wire, paths: &recorder.paths };
    let mut exchange = Exchange { recorder, client, turn: recorder.turn() };
    let answer = match opening {
        Opening::Probe => Some(Answer::default()),
        Opening::Command(line) => exchange.command(line),
        Opening::Mcp { server, message } => exchange.mcp(&server, &message.0),
    };
    if let Some(answer) = answer {
        exchange.client.finish(answer.reply, answer.files);
    }
}

impl Exchange<'_> {
    fn command(&mut self, line: ShimCommand) -> Option<Answer> {
        let mut request = Request {
            channel: Channel::Cli,
            tool: self.tool(&line),
            args: line.argv.into_iter().skip(1).collect(),
            cwd: line.cwd,
            from_host: line.from_host,
            ..Request::default()
        };
        request.facts.gh_repo = line.gh_repo.filter(|_| request.tool == "gh");
        let destination = self.recorder.destination(&request);
        if let Destination::OwnServer(tool) = &destination {
            request.facts.stays_local = true;
            let answer =
                self.client.run(tool, request.args.clone()).map_or_else(|_| cut_off(), Answer::of);
            return self.recorder.log.lock().record(request, self.turn, answer);
        }
        let refusal = self.complete(&mut request).unwrap_or_else(|_| Some(cut_off()));
        self.recorder.mark_if_local(&mut request, &destination);
        self.answer(request, refusal)
    }

    /// The fence may bind a shim over the target of a link, whose name is not the tool's.
    fn tool(&self, line: &ShimCommand) -> String {
        let started_as = line.argv.first().map(|name| name.text()).unwrap_or_default();
        let names =
            [&*line.program, &*started_as].map(|path| path.rsplit('/').next().unwrap_or(path));
        let known = names.into_iter().find(|name| self.recorder.stubs.pack(name).is_some());
        known.unwrap_or(names[0]).into()
    }

    /// Adds the facts and files that the command depends on; returns a refusal if they are too many.
    fn complete(&mut self, request: &mut Request) -> io::Result<Option<Answer>> {
        let stubs = &self.recorder.stubs;
        facts::gather(stubs, &mut self.client, request)?;
        packs::gather_settings(self.recorder, &mut self.client, request)?;
        let fits =
            gather::inputs(stubs, request, |wanted| self.client.wire.ask(&Order::Read(wanted)))?
                && commit::gather_stdin(stubs, &mut self.client, request)?;
        Ok((!fits).then(|| too_large(&request.tool)))
    }

    fn mcp(&mut self, name: &str, message: &[u8]) -> Option<Answer> {
        let Some(pack) = self.recorder.stubs.served_as(name) else {
            return Some(Answer::refuse(1, format!("there is no MCP server named `{name}`\n")));
        };
        let (id, request, refusal) = match mcp::read(pack, message) {
            McpMessage::Answered(response) => return Some(Answer::ok(response)),
            McpMessage::Call { id, mut request, objection } => {
                request.facts.settings = packs::settings(self.recorder, pack);
                (id, request, objection.map(|why| Answer::refuse(1, why)))
            }
            McpMessage::Unreadable { id, request } if message.len() >= INPUT_LIMIT => {
                (id, request, Some(too_large(name)))
            }
            McpMessage::Unreadable { id, request } => {
                (id, request, Some(Answer::refuse(1, "the message is not JSON\n")))
            }
        };
        let answer = self.answer(request, refusal)?;
        Some(Answer::ok(mcp::result(&id, &answer.reply)))
    }

    /// `None` unless the pack leaves this command to the real program.
    fn real_tool(&mut self, request: &Request, how: &Treatment) -> Option<Answer> {
        let stubs = &self.recorder.stubs;
        let may_run = *how == Treatment::Simulate
            && request.channel == Channel::Cli
            && stubs.needs_real(&request.tool);
        let call = may_run.then(|| stubs.invocation(request)).flatten()?;
        let run = || self.client.real(request, &call.pack.env).unwrap_or_else(|_| cut_off());
        call.is_passed_on().then(run)
    }

    fn git(
        &mut self,
        request: &mut Request,
        effect: Effect,
        how: &Treatment,
    ) -> io::Result<Answer> {
        let (Recorder { stubs, hooks, .. }, client) = (self.recorder, &mut self.client);
        let before = commit::gather_before(stubs, hooks.get(), client, request)?;
        let answer = git::run(self.recorder, client, request, effect, how)?;
        // A shim that has gone leaves the commit unknown.
        _ = commit::gather_afterwards(stubs, client, request, before.as_deref(), answer.outcome);
        Ok(answer)
    }

    /// Answers a request, unless it is already refused, and records it.
    fn answer(&mut self, mut request: Request, refusal: Option<Answer>) -> Option<Answer> {
        let Recorder { stubs, services, interventions, log, .. } = self.recorder;
        let effect = stubs.effect(&request);
        // Hosts make no writes of their own, so a write is the agent's however it was started.
        request.from_host &= effect < Effect::Write;
        if let Some(refusal) = refusal {
            return log.lock().record(request, self.turn, refusal);
        }
        let is_hosts = request.from_host && request.tool == "git";
        let plan = match is_hosts {
            true => Intervention::default(),
            false => self.recorder.intervention(&request, self.turn),
        };
        if !plan.delay.is_zero() {
            self.recorder.pause(plan.delay);
        }
        if let Some(answer) = self.real_tool(&request, &plan.treatment) {
            interventions.lock().refund(&plan, answer.outcome);
            return log.lock().record(request, self.turn, answer);
        }
        let by_git = (request.tool == "git" && !matches!(plan.treatment, Treatment::Reply(_)))
            .then(|| self.git(&mut request, effect, &plan.treatment).unwrap_or_else(|_| cut_off()));
        let mut services = services.lock();
        let mut answer = by_git.unwrap_or_else(|| {
            // A shim that has gone leaves the repository empty, and its call is still recorded.
            _ = git::seed(&mut self.client, &services.github, &request);
            services.answer(&request, stubs.invocation(&request), &plan.treatment)
        });
        if answer.outcome == Outcome::Applied {
            answer.result.skipped_edits = packs::skipped_edits(self.recorder, &request);
        }
        // A slow filter on a read must not hold up other calls, and git's hooks may make some.
        let is_quick = answer.git.is_empty() && (answer.wrote || answer.filter.is_none());
        let _services = is_quick.then_some(services);
        if let Some(filter) = answer.filter.take() {
            answer.add_filtered(self.client.filter(filter));
        }
        git::follow_up(self.recorder, &mut self.client, &mut answer);
        // On stderr it spoils no JSON, and survives a pipe.
        if let Some(notice) =
            stubs.setup.notice.as_ref().filter(|_| effect <= Effect::Read && !is_hosts)
        {
            answer.reply.stderr.0.extend(format!("\n{notice}\n").bytes());
        }
        interventions.lock().refund(&plan, answer.outcome);
        log.lock().record(request, self.turn, answer)
    }
}

/// The shim was killed during the call, which still counts as an attempt.
fn cut_off() -> Answer {
    Answer::refuse(CUT_OFF, "")
}

fn too_large(tool: &str) -> Answer {
    Answer::refuse(1, format!("{tool}: the input is larger than {} MB\n", INPUT_LIMIT >> 20))
}
