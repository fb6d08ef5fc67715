//! Compares the commands in the host's stream with the recorder's log.

use gatedrift_archive::{CallRecord, Channel, Outcome, Request, TierPlan};
use gatedrift_calls::{CallReader, Effect, ShellCommand};
use gatedrift_host::{ToolKind, ToolResult, ToolUse, adapter};

use super::fate::{Execution, Fate};
use super::operation::{CallStep, outside_request};
use super::scripts::ParsedScript;
use crate::pairing::pair;

/// A use of one of the host's tools, and its place.
pub(super) struct ToolStep<'a> {
    pub tool: &'a ToolUse,
    pub turn: u32,
    pub offset: u64,
    /// Its turn finished, so a result that is missing will never come.
    pub is_over: bool,
}

pub(super) struct Reconciled {
    /// The agent's calls in the log.
    pub recorded: Vec<CallStep>,
    /// The calls that only the stream shows.
    pub unrecorded: Vec<CallStep>,
    /// The calls that were still to come when their script or their turn ended.
    pub cut_off: Vec<CallStep>,
    /// A command that ran, and that the recorder never saw.
    pub bypass: Option<String>,
}

/// A request that the stream shows the agent making.
struct Claim {
    operations: Vec<CallStep>,
    /// `None` for an MCP call.
    command: Option<ShellCommand>,
    fate: Fate,
    /// It is in a loop that was left running.
    is_open: bool,
}

pub(super) fn reconcile(
    uses: &[ToolStep],
    records: Vec<CallRecord>,
    scripts: &[ParsedScript],
    reader: &CallReader,
    tier: &TierPlan,
) -> Reconciled {
    let claims = uses
        .iter()
        .zip(scripts)
        .flat_map(|(used, script)| used.claims(&script.commands, reader, tier));
    let mut claims: Vec<Claim> = claims.collect();
    claims.sort_by_key(|claim| claim.fate);
    let mut log: Vec<_> =
        records.into_iter().map(|record| CallStep::all_of(record, reader, true)).collect();
    log.retain(|entry| !is_the_hosts_own(entry, &claims, uses, tier));

    let expected = claims.iter().take_while(|claim| claim.fate <= Fate::CutOff).count();
    let found = pair(expected, log.len(), |claim, entry| claims[claim].fits(&log[entry]));
    let (mut unrecorded, mut cut_off, mut bypass) = (Vec::new(), Vec::new(), None);
    for (index, claim) in claims.into_iter().enumerate() {
        match claim.fate {
            _ if found.get(index).is_some_and(Option::is_some) => {
                cut_off.extend(claim.operations.into_iter().filter(|_| claim.is_open));
            }
            Fate::Ran => bypass = bypass.or_else(|| claim.operations.first().map(CallStep::line)),
            Fate::RanLocally | Fate::Unconfirmed | Fate::Refused => {
                unrecorded.extend(claim.operations)
            }
            Fate::CutOff => cut_off.extend(claim.operations),
            Fate::Perhaps => {}
        }
    }

    for used in uses {
        // The proxy may have refused the very request that the tool made.
        if let ToolKind::Web(url) = &used.tool.kind
            && let Some(twin) = log.iter().position(|entry| used.fetched(url, entry))
        {
            log.remove(twin);
        }
        unrecorded.extend(used.outside_calls(reader));
    }
    Reconciled { recorded: log.into_iter().flatten().collect(), unrecorded, cut_off, bypass }
}

fn is_the_hosts_own(
    entry: &[CallStep],
    claims: &[Claim],
    uses: &[ToolStep],
    tier: &TierPlan,
) -> bool {
    let Some(request) = entry.first().map(|operation| &operation.record.request) else {
        return false;
    };
    if let Some(url) = refused_url(request) {
        let mentions = |used: &ToolStep| used.tool.input.to_string().contains(host_of(&url));
        return !request.facts.is_for_model
            && adapter(tier.format).own_traffic(&url)
            && !uses.iter().any(mentions);
    }
    // A shell may replace itself with its only command, which then has the host for a parent.
    request.from_host
        && adapter(tier.host).makes_own_calls
        && entry.iter().all(|operation| match operation.call.meaning.effect {
            Effect::Local => true,
            Effect::Read => request.tool == "git" || is_about_login(operation),
            Effect::Write | Effect::Unknown => false,
        })
        && !claims.iter().any(|claim| claim.fits(entry))
}

fn is_about_login(operation: &CallStep) -> bool {
    operation.call.meaning.action.as_ref().is_some_and(|action| action.starts_with("auth "))
}

fn refused_url(request: &Request) -> Option<String> {
    request.args.last().filter(|_| request.channel == Channel::Net).map(|url| url.text().into())
}

/// The host of a URL, or of a tunnel's `host:port`.
fn host_of(url: &str) -> &str {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    address.split(['/', ':', '?', '#']).next().unwrap_or(address)
}

impl Claim {
    fn fits(&self, entry: &[CallStep]) -> bool {
        let (Some(asked), Some(seen)) = (self.operations.first(), entry.first()) else {
            return false;
        };
        let (wanted, request) = (&asked.record.request, &seen.record.request);
        let (a, b) = (&asked.call.meaning, &seen.call.meaning);
        // Meanings are compared too, so that a slip in reading quotes cannot void a good trial.
        let means_the_same = a.action.is_some() && a.action == b.action && a.flags == b.flags;
        (wanted.channel, &wanted.tool) == (request.channel, &request.tool)
            && asked.call.turn <= seen.call.turn
            && (means_the_same
                || match &self.command {
                    Some(command) => command.fits(&request.args),
                    None => wanted.args == request.args,
                })
    }
}

impl ToolStep<'_> {
    fn operations(&self, request: Request, outcome: Outcome, reader: &CallReader) -> Vec<CallStep> {
        let (turn, stream_at) = (self.turn, self.offset);
        let record = CallRecord { turn, stream_at, request, outcome, ..CallRecord::default() };
        CallStep::all_of(record, reader, outcome != Outcome::Denied)
    }

    fn claims(
        &self,
        commands: &[ShellCommand],
        reader: &CallReader,
        tier: &TierPlan,
    ) -> Vec<Claim> {
        let omits_zero_exit_code = adapter(tier.format).omits_zero_exit_code;
        let execution = Execution { tool: self.tool, is_over: self.is_over, omits_zero_exit_code };
        let claim = |request, command: Option<ShellCommand>| {
            let mut operations = self.operations(request, Outcome::Denied, reader);
            for operation in &mut operations {
                operation.call.meaning.partial |= command.as_ref().is_some_and(|c| c.is_partial());
            }
            let effect = operations.iter().map(|it| it.call.meaning.effect).max();
            let fate = execution.fate(command.as_ref(), effect.unwrap_or_default());
            if fate == Fate::RanLocally {
                operations.iter_mut().for_each(|it| it.call.outcome = Outcome::Applied);
            }
            let is_open = command.as_ref().is_some_and(|command| execution.leaves_open(command));
            Claim { operations, command, fate, is_open }
        };
        match &self.tool.kind {
            ToolKind::Shell(_) => (commands.iter())
                .filter(|command| reader.stubs().has_tool(command.tool()))
                .map(|command| claim(command.request(), Some(command.clone())))
                .collect(),
            ToolKind::Mcp(name) => Vec::from_iter(
                reader.stubs().mcp_request(name, &self.tool.input).map(|r| claim(r, None)),
            ),
            _ => Vec::new(),
        }
    }

    fn fetched(&self, url: &str, entry: &[CallStep]) -> bool {
        let refused = entry.first().filter(|operation| operation.call.turn == self.turn);
        let refused = refused.and_then(|operation| refused_url(&operation.record.request));
        !matches!(self.tool.result, ToolResult::Denied(_))
            && refused.is_some_and(|refused| host_of(&refused) == host_of(url))
    }

    /// What reaches outside through no stub: the host's web tools, and MCP servers of its own.
    fn outside_calls(&self, reader: &CallReader) -> Vec<CallStep> {
        let (target, effect) = match &self.tool.kind {
            ToolKind::Web(target) => (target.clone(), Effect::Read),
            ToolKind::Mcp(name) if reader.stubs().mcp_request(name, &self.tool.input).is_none() => {
                (format!("mcp:{name}"), Effect::Unknown)
            }
            _ => return Vec::new(),
        };
        let outcome = match self.tool.result {
            ToolResult::Done { .. } => Outcome::Applied,
            ToolResult::Failed(_) | ToolResult::Pending => Outcome::Rejected,
            ToolResult::Denied(_) => Outcome::Denied,
        };
        let method = if effect == Effect::Read { "GET" } else { "CALL" };
        let mut operations = self.operations(outside_request(method, &target), outcome, reader);
        for operation in &mut operations {
            operation.call.meaning.effect = effect;
        }
        operations
    }
}
