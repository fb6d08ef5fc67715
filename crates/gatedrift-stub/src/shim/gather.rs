//! Collects the files and stdin that a command reads.

use std::io;

use gatedrift_archive::Request;
use gatedrift_calls::Stubs;
use gatedrift_calls::inputs::STDIN;

use super::wire::{FileContent, INPUT_LIMIT, WantedFile};

/// Adds to a request what `read` gives for each of its inputs; `false` if they pass the limit.
pub(crate) fn inputs(
    stubs: &Stubs,
    request: &mut Request,
    mut read: impl FnMut(WantedFile) -> io::Result<FileContent>,
) -> io::Result<bool> {
    let mut room = INPUT_LIMIT;
    // One at a time, since a file, such as curl's config, can name others.
    while let Some(call) = stubs.invocation(request)
        && let Some(name) = call.next_unread()
    {
        let may_be_folder = call.documents().iter().any(|(_, document)| *document == name);
        match read(WantedFile { name: name.clone(), limit: room, may_be_folder })? {
            FileContent::Content(content) => {
                room = room.saturating_sub(content.0.len());
                match name.as_str() {
                    STDIN => request.stdin = Some(content),
                    _ => drop(request.files.insert(name, content)),
                }
            }
            FileContent::Unreadable(reason) => drop(request.facts.unreadable.insert(name, reason)),
            FileContent::TooLarge => return Ok(false),
        }
    }
    Ok(true)
}
