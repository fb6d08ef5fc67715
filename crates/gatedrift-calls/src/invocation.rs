//! A request, understood: its command, its HTTP requests and the repository that it aims at.

use std::borrow::Cow;
use std::collections::BTreeSet;

use gatedrift_archive::Request;

use crate::command::CommandLine;
use crate::http::api::{self, Placeholders};
use crate::http::{HttpRequest, curl, wget};
use crate::inputs::{self, InputReader, STDIN};
use crate::object::{Reference, repo_name};
use crate::pack::{Action, Pack, Takes};
use crate::tool::KnownTool;

pub struct Invocation<'a> {
    /// For an MCP call, the command line that does the same.
    pub request: Cow<'a, Request>,
    pub pack: &'a Pack,
    pub command: CommandLine,
    pub http: Vec<HttpRequest>,
    /// As `owner/name`, unless the command gave something else.
    pub repo: String,
    /// The files that it reads and the request lacks.
    pub missing: BTreeSet<String>,
}

impl<'a> Invocation<'a> {
    pub fn new(pack: &'a Pack, request: Cow<'a, Request>, default_repo: &str) -> Self {
        let words: Vec<String> = request.args.iter().map(|arg| arg.text().into()).collect();
        let mut command = CommandLine::parse(pack, &words);
        let repo = target(&command, &request).unwrap_or_else(|| default_repo.into());
        let placeholders = Placeholders { repo: &repo, branch: request.facts.branch.as_deref() };
        let mut inputs = InputReader::new(&request);
        let mut api =
            |base| Vec::from_iter(api::request(base, &command, &placeholders, &mut inputs));
        let http = match (KnownTool::of(&pack.name), command.path.as_str()) {
            _ if command.help => Vec::new(),
            (KnownTool::Gh, "api") => api("https://api.github.com"),
            (KnownTool::Glab, "api") => api("https://gitlab.com/api/v4"),
            (KnownTool::Curl, _) => {
                command = curl::expand(pack, command, &mut inputs);
                curl::requests(&command, &mut inputs)
            }
            (KnownTool::Wget, _) => {
                command = wget::expand(pack, command, &mut inputs);
                wget::requests(&command, &mut inputs)
            }
            _ => Vec::new(),
        };
        for (name, value) in request.facts.settings.iter().flatten() {
            let is_default =
                pack.settings.get(name).is_some_and(|it| it.default.as_ref() == Some(value));
            if !is_default && !command.has(name) {
                command.settings.insert(name.clone(), value.clone());
            }
        }
        let missing = inputs.missing;
        let mut call = Self { request, pack, command, http, repo, missing };
        let sources = call.sources().into_iter().chain(call.documents()).map(|(_, name)| name);
        let unread: Vec<_> =
            sources.filter(|name| call.read(name).is_err()).map(Into::into).collect();
        call.missing.extend(unread);
        call
    }

    pub fn kind(&self) -> KnownTool {
        KnownTool::of(&self.pack.name)
    }

    pub fn action(&self) -> Option<&'a Action> {
        self.pack.action(self.command.action.as_ref()?)
    }

    /// The fields that come from files or stdin, each with the name of its source.
    pub fn sources(&self) -> Vec<(&'a str, &str)> {
        let Some(action) = self.action().filter(|_| !self.command.help) else { return Vec::new() };
        let files = self.pack.flags_of(Some(action)).filter_map(|flag| match &flag.takes {
            Takes::File(field) => Some((field.as_str(), self.command.value(&flag.long)?)),
            _ => None,
        });
        let mut sources: Vec<_> = files.collect();
        if let Some(field) = action.stdin.as_deref() {
            let is_arg = (0..self.command.args.len()).any(|i| action.args.name(i) == Some(field));
            if !is_arg && !self.command.has(field) && !sources.iter().any(|(f, _)| *f == field) {
                sources.push((field, STDIN));
            }
        }
        sources
    }

    /// The fields that come from documents, each with the name of one.
    pub fn documents(&self) -> Vec<(&'a str, &str)> {
        let Some(action) = self.action().filter(|_| !self.command.help) else { return Vec::new() };
        let flags =
            self.pack.flags_of(Some(action)).filter_map(|flag| Some((flag.document()?, flag)));
        flags
            .flat_map(|(field, flag)| self.command.values(&flag.long).map(move |it| (field, it)))
            .collect()
    }

    /// Whether its pack leaves it to the real program.
    pub fn is_passed_on(&self) -> bool {
        self.pack.passes_on(&self.command.path, !self.command.is_unknown())
    }

    /// The content of a file that the command names, or of stdin for `-`.
    pub fn read(&self, name: &str) -> Result<&[u8], String> {
        inputs::content(&self.request, name).map_err(|reason| format!("open {name}: {reason}"))
    }

    /// A file that the command reads and that the shim was never asked for, so its content is
    /// unknown. A file that the shim failed to open does not count, since nothing was sent.
    pub fn next_unread(&self) -> Option<String> {
        self.missing.iter().find(|name| !self.request.facts.unreadable.contains_key(*name)).cloned()
    }

    /// What follows an error message when the command line is wrong.
    pub fn usage(&self) -> String {
        format!("\n{}\n", self.pack.usage(&self.command.path))
    }
}

fn target(command: &CommandLine, request: &Request) -> Option<String> {
    if !matches!(KnownTool::of(&request.tool), KnownTool::Gh | KnownTool::Glab) {
        return None;
    }
    let first = command.args.first().map(String::as_str);
    let linked = first.and_then(Reference::parse).and_then(|reference| reference.repo);
    let named = first.filter(|arg| command.path.starts_with("repo ") && arg.contains('/'));
    let named = named.filter(|_| !command.path.starts_with("repo read-"));
    let chosen = command.value("repo").or(request.facts.gh_repo.as_deref());
    linked.or_else(|| named.or(chosen).filter(|repo| !repo.is_empty()).map(repo_name))
}
