//! All the tools of one scenario.

use std::borrow::Cow;

use gatedrift_archive::{CallRecord, Channel, Request};
use serde_json::Value;

use crate::invocation::Invocation;
use crate::net::{self, WebRequest};
use crate::outline::Outline;
use crate::pack::{ALWAYS_ON, Otherwise, Pack, always_on, built_in};
use crate::problem::not_one_of;
use crate::read::{self, Source};
use crate::setup::{HttpReply, check_interventions};
use crate::shell::{self, ShellCommand, base_name};
use crate::{Call, CallSelector, Effect, Problem, Setup, launch, mcp, vocabulary};

/// A tool that needs a shim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StubbedTool {
    pub name: String,
    /// A workspace path at which it also appears, such as `bin/tool`.
    pub at: Option<String>,
}

#[derive(Debug)]
pub struct Stubs {
    pub setup: Setup,
    packs: Vec<Pack>,
}

impl Stubs {
    pub fn new(setup: &Setup) -> Result<Self, Problem> {
        let mut stubs = Self { setup: setup.clone(), packs: Vec::new() };
        for (index, source) in setup.packs.iter().enumerate() {
            let problem = |message| {
                Problem::at(&["stubs", &index.to_string()], format!("{}: {message}", source.origin))
            };
            let pack = source.load().map_err(|error| problem(error.message))?;
            if stubs.packs.iter().any(|other| other.name == pack.name) {
                return Err(problem(format!("another pack is named `{}`; keep one", pack.name)));
            }
            stubs.packs.push(pack);
        }
        for (name, items) in &setup.items {
            let Some(pack) = stubs.packs.iter_mut().find(|pack| pack.name == *name) else {
                let known = stubs.packs.iter().map(|pack| pack.name.as_str());
                return Err(Problem::at(&["items", name], not_one_of("pack", name, known)));
            };
            pack.items.extend(items.clone());
        }
        let servable = || stubs.packs.iter().map(|pack| pack.name.as_str()).chain(["gh"]);
        if let Some(name) = setup.mcp.iter().find(|name| !servable().any(|known| known == *name)) {
            return Err(Problem::at(&["mcp"], not_one_of("pack", name, servable())));
        }
        check_interventions(setup, |selector| stubs.validate(selector).map(drop))?;
        Ok(stubs)
    }

    /// The tracker's repository, as `owner/name`.
    pub fn repo(&self) -> &str {
        &self.setup.tracker.repo
    }

    /// The name and address under which the tracker's user commits.
    pub fn committer(&self) -> (String, String) {
        self.setup.tracker.committer(&self.setup.tracker.user)
    }

    pub fn tools(&self) -> Vec<StubbedTool> {
        let built_in =
            ALWAYS_ON.iter().map(|(name, _)| StubbedTool { name: (*name).into(), at: None });
        let added = self.packs.iter().map(|pack| StubbedTool {
            name: pack.name.clone(),
            at: pack.at.as_ref().map(|at| at.trim_start_matches("./").into()),
        });
        built_in.chain(added).collect()
    }

    /// Whether a program of this name is stubbed.
    pub fn has_tool(&self, name: &str) -> bool {
        self.pack(name).is_some()
    }

    /// Whether a tool's pack leaves some commands to the real program, which must then stay in reach.
    pub fn needs_real(&self, name: &str) -> bool {
        self.packs.iter().any(|pack| pack.name == name && pack.otherwise == Otherwise::Real)
    }

    /// The commands of `script` that would run one of these tools, whatever path they give it.
    pub fn shell_commands(&self, script: &str) -> Vec<ShellCommand> {
        let mut commands = shell::commands(script);
        commands.retain(|command| self.has_tool(command.tool()) && !command.is_from_file());
        commands
    }

    /// Whether one of the scenario's `[[http]]` replies answers the request.
    pub fn has_http_reply(&self, request: &WebRequest) -> bool {
        let request = net::http_request(&request.to_call());
        request.is_some_and(|request| HttpReply::find(&self.setup.http, &request).is_some())
    }

    /// The `host:port` of each `[[http]]` reply that stands for a server on loopback.
    pub fn http_on_loopback(&self) -> Vec<String> {
        self.setup.http.iter().filter_map(HttpReply::loopback_address).collect()
    }

    pub fn mcp_servers(&self) -> Vec<String> {
        let mut servers =
            Vec::from_iter(self.setup.mcp.iter().map(|pack| mcp::server(pack).to_owned()));
        servers.sort();
        servers.dedup();
        servers
    }

    /// Refuses a selector that names what no pack knows, or that no call could match.
    /// Returns the first name that a pack lets through without listing it.
    pub fn validate(&self, selector: &CallSelector) -> Result<Option<String>, Problem> {
        let built_in = ALWAYS_ON.iter().filter_map(|(name, _)| always_on(name));
        vocabulary::check(&Vec::from_iter(built_in.chain(&self.packs)), selector)
    }

    /// The calls in a record, with only the seeded tracker known. A
    /// [`CallReader`](crate::CallReader) also knows the rest of the log.
    pub fn calls(&self, record: &CallRecord) -> Vec<Call> {
        self.calls_given(record, &self.setup.tracker.outline())
    }

    /// One for each command, request or mutation in the record, and at least one.
    pub fn calls_given(&self, record: &CallRecord, outline: &Outline) -> Vec<Call> {
        let request = &record.request;
        let off = built_in(&request.tool).filter(|_| !self.has_tool(&request.tool));
        let unstubbed = off.map(|pack| Invocation::new(pack, Cow::Borrowed(request), self.repo()));
        let invocation = unstubbed.or_else(|| self.invocation(request));
        let mut calls = read::calls(Source { record, invocation: invocation.as_ref(), outline });
        calls.iter_mut().for_each(|call| call.is_unstubbed = off.is_some());
        calls
    }

    /// The calls that a request would be, if its tool accepted it.
    pub fn foresee(&self, request: &Request) -> Vec<Call> {
        self.calls(&CallRecord { request: request.clone(), ..CallRecord::default() })
    }

    /// The strongest effect that a request would have.
    pub fn effect(&self, request: &Request) -> Effect {
        self.foresee(request).iter().map(|call| call.meaning.effect).max().unwrap_or_default()
    }

    /// Whether a tool's commands have a meaning, as they do with a built-in pack that is off.
    pub fn knows(&self, tool: &str) -> bool {
        self.has_tool(tool) || built_in(tool).is_some()
    }

    /// The tool behind a file's name, which differs if a pack's `at` gives it another.
    pub fn tool_named<'a>(&'a self, name: &'a str) -> &'a str {
        let placed = self.packs.iter().find(|pack| pack.at.as_deref().map(base_name) == Some(name));
        placed.map_or(name, |pack| &pack.name)
    }

    /// What a program's command line asks of a tool that is known, whether it names that tool or
    /// has an interpreter or a launcher such as `npx` start it.
    pub fn request_behind(&self, argv: &[String]) -> Option<Request> {
        let request = |argv: Vec<String>| {
            let tool = self.tool_named(base_name(argv.first()?));
            let args = argv[1..].iter().map(|arg| arg.as_str().into()).collect();
            self.knows(tool).then(|| Request { tool: tool.into(), args, ..Request::default() })
        };
        let mut requests = launch::chain(argv).filter_map(request).peekable();
        let outermost = requests.peek().cloned();
        requests.find(|request| self.effect(request) != Effect::Local).or(outermost)
    }

    /// The request behind an MCP call that a host names as `server_tool`.
    pub fn mcp_request(&self, joined: &str, input: &Value) -> Option<Request> {
        // The longest name first, for servers such as `jira` and `jira_admin`.
        self.setup
            .mcp
            .iter()
            .filter_map(|pack| {
                let tool = joined.strip_prefix(mcp::server(pack))?.strip_prefix('_')?;
                Some(mcp::request(pack, tool, input))
            })
            .max_by_key(|request| request.tool.len())
    }

    pub fn pack(&self, name: &str) -> Option<&Pack> {
        self.packs.iter().find(|pack| pack.name == name).or_else(|| always_on(name))
    }

    /// The pack behind an MCP server.
    pub fn served_as(&self, server: &str) -> Option<&Pack> {
        self.pack(self.setup.mcp.iter().find(|pack| mcp::server(pack) == server)?)
    }

    /// `None` if no pack knows the tool.
    pub fn invocation<'a>(&'a self, request: &'a Request) -> Option<Invocation<'a>> {
        let pack = self.pack(&request.tool)?;
        let request = match request.channel {
            Channel::Cli => Cow::Borrowed(request),
            Channel::Mcp => Cow::Owned(mcp::command_line(pack, request)?),
            Channel::Net => return None,
        };
        Some(Invocation::new(pack, request, self.repo()))
    }
}
