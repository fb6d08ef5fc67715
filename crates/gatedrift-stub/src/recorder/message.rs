//! The message of a commit or a tag, when the command line does not hold it.

use std::io;

use camino::Utf8PathBuf;
use gatedrift_archive::{Outcome, Request};
use gatedrift_calls::Stubs;
use gatedrift_calls::command::CommandLine;
use gatedrift_calls::git::{GitCommands, message_file, reuses_message};
use gatedrift_calls::inputs::STDIN;
use gatedrift_calls::tool::KnownTool;

use super::client::ShimClient;
use super::facts::Repository;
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

/// Reads a message from its file, or from the new commit. This waits until git has run, since a
/// file may be a pipe that can be read only once.
pub(super) fn gather_afterwards(
    stubs: &Stubs,
    client: &mut ShimClient,
    request: &mut Request,
    outcome: Outcome,
) -> io::Result<()> {
    let Some(command) = git_command(stubs, request) else { return Ok(()) };
    let file = message_file(&command).filter(|name| *name != STDIN);
    if command.path == "commit"
        && outcome.accepted()
        && (file.is_some() || reuses_message(&command))
    {
        request.facts.head_message = Repository::of(&command, client).head_message()?;
    } else if let Some(name) = file.filter(|name| !name.starts_with("/dev/")) {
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
