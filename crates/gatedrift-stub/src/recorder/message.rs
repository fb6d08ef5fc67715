//! The message of a commit or a tag, when the command line does not hold it.

use std::io;

use camino::Utf8PathBuf;
use gatedrift_archive::{Outcome, Request};
use gatedrift_calls::Stubs;
use gatedrift_calls::act::git::{COMMITTED, message_file, reuses_message};
use gatedrift_calls::command::Command;
use gatedrift_calls::git::Resolved;
use gatedrift_calls::inputs::{STDIN, failure_key};
use gatedrift_calls::tool::ToolKind;

use super::client::ShimClient;
use super::facts::repository_flags;
use crate::shim::wire::{INPUT_LIMIT, Input};

fn git_command(stubs: &Stubs, request: &Request) -> Option<Command> {
    let call =
        (ToolKind::of(&request.tool) == ToolKind::Git).then(|| stubs.invocation(request))??;
    Some(Resolved::new(&call).command).filter(|command| !command.help)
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
        Input::Content(content) => request.stdin = Some(content),
        Input::Unreadable(_) => {}
        Input::TooLarge => return Ok(false),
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
        let flags = repository_flags(&command);
        let log = ["log", "-1", "--no-show-signature", "--format=%B"];
        let args = Vec::from_iter(flags.iter().map(String::as_str).chain(log));
        request.context.extend(client.ask_git(&args)?.map(|text| (COMMITTED.into(), text)));
    } else if let Some(name) = file.filter(|name| !name.starts_with("/dev/")) {
        let folders = command.leading.iter().filter(|flag| flag.name == "directory");
        let path: Utf8PathBuf =
            folders.filter_map(|it| it.value.as_deref()).chain([name]).collect();
        match client.read(path.as_str(), INPUT_LIMIT)? {
            Input::Content(content) => drop(request.files.insert(name.into(), content)),
            Input::Unreadable(reason) => drop(request.context.insert(failure_key(name), reason)),
            Input::TooLarge => {}
        }
    }
    Ok(())
}
