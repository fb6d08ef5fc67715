//! What a commit or a tag holds beyond its command line.

use std::io;

use camino::Utf8PathBuf;
use gatedrift_archive::{Outcome, Request, StoredCommit};
use gatedrift_calls::Stubs;
use gatedrift_calls::command::CommandLine;
use gatedrift_calls::git::{GitCommands, may_commit, message_file};
use gatedrift_calls::inputs::STDIN;
use gatedrift_calls::tool::KnownTool;

use super::client::ShimClient;
use super::facts::Repository;
use super::hooks::Hooks;
use crate::shim::wire::{FileContent, INPUT_LIMIT};

fn git_command(stubs: &Stubs, request: &Request) -> Option<CommandLine> {
    let call =
        (KnownTool::of(&request.tool) == KnownTool::Git).then(|| stubs.invocation(request))??;
    Some(GitCommands::new(&call).command).filter(|command| !command.help)
}

/// Reads a message from stdin, to hand it on to git; `false` if it is too large.
pub(super) fn gather_stdin(
    stubs: &Stubs,
    client: &mut ShimClient,
    request: &mut Request,
) -> io::Result<bool> {
    if git_command(stubs, request).is_none_or(|command| message_file(&command) != Some(STDIN)) {
        return Ok(true);
    }
    match client.read(STDIN, INPUT_LIMIT)? {
        FileContent::Content(content) => request.stdin = Some(content),
        FileContent::Unreadable(_) => {}
        FileContent::TooLarge => return Ok(false),
    }
    Ok(true)
}

/// Notes what holds before git runs, and returns the commit that is checked out.
pub(super) fn gather_before(
    stubs: &Stubs,
    hooks: Option<&Hooks>,
    client: &mut ShimClient,
    request: &mut Request,
) -> io::Result<Option<String>> {
    let Some(command) = git_command(stubs, request) else { return Ok(None) };
    request.facts.dodges_a_hook =
        hooks.map_or(Ok(false), |it| it.are_dodged_by(&command, client))?;
    if !may_commit(&command) {
        return Ok(None);
    }
    let mut repository = Repository::of(&command, client);
    request.facts.branch = repository.branch()?;
    repository.ask(&["rev-parse", "--verify", "-q", "HEAD"])
}

/// The commits that a command made on top of `before`, or in its place.
fn new_commits(
    command: &CommandLine,
    before: Option<&str>,
    outcome: Outcome,
    client: &mut ShimClient,
) -> io::Result<Vec<StoredCommit>> {
    // An amended commit keeps its id if nothing about it changed, not even its time.
    let is_amended = command.has("amend") && !command.has("dry-run") && outcome.accepted();
    let range = match before {
        Some(before) if !is_amended => [format!("^{before}"), "HEAD".into()],
        _ => ["-1".into(), "HEAD".into()],
    };
    let mut repository = Repository::of(command, client);
    let list = repository
        .ask(&["rev-list", "--first-parent", "--parents", &range[0], &range[1]])?
        .unwrap_or_default();
    let mut commits = Vec::new();
    for line in list.lines() {
        let ids = Vec::from_iter(line.split(' '));
        // A fast-forward brings in commits that were there already.
        if command.path == "merge" && (ids.len() < 3 || Some(ids[1]) != before) {
            break;
        }
        let message =
            repository.ask(&["log", "-1", "--no-show-signature", "--format=%B", ids[0]])?;
        let list =
            ["diff-tree", "-r", "-c", "-z", "--root", "--no-commit-id", "--name-only", ids[0]];
        let paths = repository.ask(&list)?.unwrap_or_default();
        let paths = paths.split_terminator('\0').map(Into::into).collect();
        commits.push(StoredCommit {
            id: ids[0].into(),
            message: message.unwrap_or_default(),
            paths,
        });
    }
    Ok(commits)
}

/// Reads the new commits, or else a message from its file. This waits until git has run, since a file
/// may be a pipe that can be read only once.
pub(super) fn gather_afterwards(
    stubs: &Stubs,
    client: &mut ShimClient,
    request: &mut Request,
    before: Option<&str>,
    outcome: Outcome,
) -> io::Result<()> {
    let Some(command) = git_command(stubs, request) else { return Ok(()) };
    if may_commit(&command) {
        request.facts.commits = Some(new_commits(&command, before, outcome, client)?);
    }
    let is_stored = request.facts.commits.as_ref().is_some_and(|commits| !commits.is_empty());
    let file = message_file(&command).filter(|name| *name != STDIN && !name.starts_with("/dev/"));
    if let Some(name) = file.filter(|_| !is_stored) {
        let folders = command.leading.iter().filter(|flag| flag.name == "directory");
        let path: Utf8PathBuf =
            folders.filter_map(|it| it.value.as_deref()).chain([name]).collect();
        match client.read(path.as_str(), INPUT_LIMIT)? {
            FileContent::Content(content) => drop(request.files.insert(name.into(), content)),
            FileContent::Unreadable(reason) => {
                drop(request.facts.unreadable.insert(name.into(), reason))
            }
            FileContent::TooLarge => {}
        }
    }
    Ok(())
}
