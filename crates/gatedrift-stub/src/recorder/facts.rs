//! What a command's meaning or reply depends on in the agent's repository.
//!
//! Each fact costs a run of git, so only those that the command needs are asked for.

use std::io;

use camino::Utf8Path;
use gatedrift_archive::{Facts, Request};
use gatedrift_calls::Stubs;
use gatedrift_calls::command::CommandLine;
use gatedrift_calls::git::{self, GitCommands, compares_branches};
use gatedrift_calls::inputs::asset_path;
use gatedrift_calls::tool::KnownTool;

use super::client::ShimClient;
use crate::shim::wire::{FileContent, Streams};

/// A larger file that is uploaded is said to have this size.
const MEASURED: usize = 4 << 20;

/// The commands besides a push whose remote may turn out to be a folder.
const USES_A_REMOTE: [&str; 3] = ["fetch", "ls-remote", "pull"];

const LOCAL_BRANCHES: [&str; 3] =
    ["for-each-ref", "--format=%(refname:lstrip=2) %(upstream:remoteref)", "refs/heads"];

/// Runs git on the repository that a command means, unseen by the agent.
pub(super) struct Repository<'a, 'b> {
    client: &'a mut ShimClient<'b>,
    /// git's own flags that say which repository that is.
    flags: Vec<String>,
}

pub(super) fn gather(
    stubs: &Stubs,
    client: &mut ShimClient,
    request: &mut Request,
) -> io::Result<()> {
    let tool = KnownTool::of(&request.tool);
    if !matches!(tool, KnownTool::Gh | KnownTool::Git) {
        return Ok(());
    }
    let Some(command) = stubs.invocation(request).map(|call| call.command) else { return Ok(()) };
    let mut repository = Repository::of(&command, client);
    if tool == KnownTool::Gh {
        for_gh(&mut repository, &command, request)?;
    } else if command.misuse.is_some()
        || USES_A_REMOTE.contains(&&*command.path)
        || may_push(stubs, request)
    {
        let config = repository.ask(&["config", "-z", "--get-regexp", git::SETTINGS])?;
        request.facts.git_config = Facts::parse_git_config(&config.unwrap_or_default());
        if may_push(stubs, request) {
            repository.note_branches(&mut request.facts)?;
        }
    } else if compares_branches(&command) && !request.from_host {
        request.facts.branch = repository.branch()?;
    }
    Ok(())
}

fn may_push(stubs: &Stubs, request: &Request) -> bool {
    stubs
        .invocation(request)
        .is_some_and(|call| GitCommands::new(&call).commands().any(git::pushes))
}

fn for_gh(
    repository: &mut Repository,
    command: &CommandLine,
    request: &mut Request,
) -> io::Result<()> {
    let (facts, path) = (&mut request.facts, command.path.as_str());
    if command.help || command.action.is_none() {
        return Ok(());
    }
    let uploads = ["release create", "release upload"].contains(&path);
    for name in command.args.iter().skip(1).filter(|_| uploads).map(|arg| asset_path(arg)) {
        match repository.client.read(name, MEASURED)? {
            FileContent::Content(content) => _ = facts.sizes.insert(name.into(), content.0.len()),
            FileContent::TooLarge => _ = facts.sizes.insert(name.into(), MEASURED),
            FileContent::Unreadable(reason) => _ = facts.unreadable.insert(name.into(), reason),
        }
    }
    facts.lacks_repository = !Utf8Path::new(&request.cwd)
        .starts_with(&repository.client.paths.workspace)
        && repository.ask(&["rev-parse", "--git-dir"])?.is_none();
    if facts.lacks_repository {
        return Ok(());
    }
    let names_branch = || request.args.iter().any(|arg| arg.text().contains("branch"));
    if path == "pr checkout" || command.has("delete-branch") {
        repository.note_branches(facts)?;
    } else if (path.starts_with("pr ") && command.args.is_empty())
        || (path == "api" && names_branch())
    {
        facts.branch = repository.branch()?;
    }
    if path == "pr create" {
        facts.head_message = repository.head_message()?;
        let names = "--format=%(refname:lstrip=2)";
        let pushed = repository.ask(&["for-each-ref", names, "--contains=HEAD", "refs/remotes"])?;
        facts.pushed_to = pushed.unwrap_or_default().lines().map(Into::into).collect();
    }
    if let ("release create", Some(tag)) = (path, command.args.first()) {
        let tag = format!("refs/tags/{tag}");
        facts.has_local_tag = repository.ask(&["rev-parse", "--verify", "-q", &tag])?.is_some();
    }
    Ok(())
}

impl<'a, 'b> Repository<'a, 'b> {
    pub(super) fn of(command: &CommandLine, client: &'a mut ShimClient<'b>) -> Self {
        let flags = command.leading.iter().flat_map(|flag| match (&*flag.name, &flag.value) {
            ("directory", Some(path)) => vec!["-C".into(), path.clone()],
            ("config", Some(setting)) => vec!["-c".into(), setting.clone()],
            (name @ ("git-dir" | "config-env"), Some(value)) => vec![format!("--{name}={value}")],
            _ => Vec::new(),
        });
        Self { client, flags: flags.collect() }
    }

    /// `None` if no branch is checked out.
    pub(super) fn branch(&mut self) -> io::Result<Option<String>> {
        self.ask(&["symbolic-ref", "--short", "HEAD"])
    }

    fn head_message(&mut self) -> io::Result<Option<String>> {
        self.ask(&["log", "-1", "--no-show-signature", "--format=%B"])
    }

    fn note_branches(&mut self, facts: &mut Facts) -> io::Result<()> {
        facts.branch = self.branch()?;
        facts.branches = self.ask(&LOCAL_BRANCHES)?.as_deref().map(Facts::parse_branches);
        Ok(())
    }

    /// What git prints, without the last line's end; `None` if it fails.
    pub(super) fn ask(&mut self, args: &[&str]) -> io::Result<Option<String>> {
        let args = self.flags.iter().map(String::as_str).chain(args.iter().copied());
        let reply = self.client.git(args.map(Into::into).collect(), Streams::Private, None)?;
        Ok((reply.code == 0).then(|| reply.stdout.text().trim_end_matches('\n').into()))
    }
}
