//! What a command's meaning or reply depends on in the agent's repository.
//!
//! Each fact costs a run of git, so only those that the command needs are asked for.

use std::collections::BTreeMap;
use std::io;

use camino::Utf8Path;
use gatedrift_archive::Request;
use gatedrift_calls::Stubs;
use gatedrift_calls::act::git::compares_branches;
use gatedrift_calls::command::Command;
use gatedrift_calls::git::{self, Resolved};
use gatedrift_calls::inputs::{asset_path, failure_key, size_key};
use gatedrift_calls::tool::ToolKind;

use super::client::ShimClient;
use crate::shim::wire::Input;

/// A larger file that is uploaded is said to have this size.
const MEASURED: usize = 4 << 20;

/// The commands besides a push whose remote may turn out to be a folder.
const USES_A_REMOTE: [&str; 3] = ["fetch", "ls-remote", "pull"];

const LOCAL_BRANCHES: [&str; 3] =
    ["for-each-ref", "--format=%(refname:lstrip=2) %(upstream:remoteref)", "refs/heads"];
const BRANCH: [&str; 3] = ["symbolic-ref", "--short", "HEAD"];

struct FactFinder<'a, 'b> {
    client: &'a mut ShimClient<'b>,
    flags: Vec<String>,
    facts: BTreeMap<String, String>,
}

pub(super) fn gather(
    stubs: &Stubs,
    client: &mut ShimClient,
    request: &mut Request,
) -> io::Result<()> {
    let tool = ToolKind::of(&request.tool);
    if !matches!(tool, ToolKind::Gh | ToolKind::Git) {
        return Ok(());
    }
    let Some(command) = stubs.invocation(request).map(|call| call.command) else { return Ok(()) };
    let mut finder =
        FactFinder { client, flags: repository_flags(&command), facts: BTreeMap::new() };
    if tool == ToolKind::Gh {
        finder.for_gh(&command, request)?;
    } else if command.misuse.is_some()
        || USES_A_REMOTE.contains(&&*command.path)
        || may_push(stubs, request)
    {
        finder.note(git::CONFIG, &["config", "-z", "--get-regexp", git::SETTINGS])?;
        request.context.append(&mut finder.facts);
        if may_push(stubs, request) {
            finder.note("branch", &BRANCH)?;
            finder.note(git::BRANCHES, &LOCAL_BRANCHES)?;
        }
    } else if compares_branches(&command) && !request.from_host {
        finder.note("branch", &BRANCH)?;
    }
    request.context.append(&mut finder.facts);
    Ok(())
}

fn may_push(stubs: &Stubs, request: &Request) -> bool {
    stubs.invocation(request).is_some_and(|call| Resolved::new(&call).commands().any(git::pushes))
}

/// git's own flags that say which repository is meant.
pub(super) fn repository_flags(command: &Command) -> Vec<String> {
    let words = command.leading.iter().flat_map(|flag| match (&*flag.name, &flag.value) {
        ("directory", Some(path)) => vec!["-C".into(), path.clone()],
        ("config", Some(setting)) => vec!["-c".into(), setting.clone()],
        (name @ ("git-dir" | "config-env"), Some(value)) => vec![format!("--{name}={value}")],
        _ => Vec::new(),
    });
    words.collect()
}

impl FactFinder<'_, '_> {
    fn for_gh(&mut self, command: &Command, request: &Request) -> io::Result<()> {
        if command.help || command.action.is_none() {
            return Ok(());
        }
        if ["release create", "release upload"].contains(&command.path.as_str()) {
            command.args.iter().skip(1).try_for_each(|arg| self.measure(asset_path(arg)))?;
        }
        if !Utf8Path::new(&request.cwd).starts_with(&self.client.paths.workspace)
            && self.client.ask_git(&["rev-parse", "--git-dir"])?.is_none()
        {
            self.facts.insert("repository".into(), "none".into());
            return Ok(());
        }
        let names_branch = || request.args.iter().any(|arg| arg.text().contains("branch"));
        if (command.path.starts_with("pr ") && command.args.is_empty())
            || (command.path == "api" && names_branch())
        {
            self.note("branch", &BRANCH)?;
        }
        if command.path == "pr create" {
            self.note("subject", &["log", "-1", "--format=%s"])?;
            self.note("message", &["log", "-1", "--format=%B"])?;
            let names = "--format=%(refname:lstrip=2)";
            self.note("pushed", &["for-each-ref", names, "--contains=HEAD", "refs/remotes"])?;
        }
        if command.path == "pr checkout" || command.has("delete-branch") {
            self.note("branch", &BRANCH)?;
            self.note(git::BRANCHES, &LOCAL_BRANCHES)?;
        }
        if let ("release create", Some(tag)) = (command.path.as_str(), command.args.first()) {
            self.note("local-tag", &["rev-parse", "--verify", "-q", &format!("refs/tags/{tag}")])?;
        }
        Ok(())
    }

    /// Notes the size of a file, or that it cannot be read.
    fn measure(&mut self, path: &str) -> io::Result<()> {
        let (key, fact) = match self.client.read(path, MEASURED)? {
            Input::Content(content) => (size_key(path), content.0.len().to_string()),
            Input::TooLarge => (size_key(path), MEASURED.to_string()),
            Input::Unreadable(reason) => (failure_key(path), reason),
        };
        self.facts.insert(key, fact);
        Ok(())
    }

    fn note(&mut self, fact: &str, args: &[&str]) -> io::Result<()> {
        let args: Vec<_> = self.flags.iter().map(String::as_str).chain(args.to_vec()).collect();
        if let Some(text) = self.client.ask_git(&args)? {
            self.facts.insert(fact.into(), text.trim_end_matches('\n').into());
        }
        Ok(())
    }
}
