//! What a command reads besides its arguments.

use std::collections::BTreeSet;
use std::io;

use gatedrift_archive::Request;

use crate::Stubs;
use crate::shim::wire::{INPUT_LIMIT, Input};

/// The name under which a command asks for stdin.
pub(crate) const STDIN: &str = "-";

/// The key in a request's context that says why the file `name` could not be read.
pub(crate) fn failure_key(name: &str) -> String {
    format!("unreadable:{name}")
}

/// The content of a file, or of stdin, or else the reason why there is none.
pub(crate) fn content<'a>(request: &'a Request, name: &str) -> Result<&'a [u8], &'a str> {
    let bytes = if name == STDIN { request.stdin.as_ref() } else { request.files.get(name) };
    let reason = || request.context.get(&failure_key(name)).map(String::as_str);
    bytes.map(|bytes| &*bytes.0).ok_or_else(|| reason().unwrap_or("no such file or directory"))
}

/// Adds to a request what `read` gives for each of its inputs; `false` if they pass the limit.
pub(crate) fn gather(
    stubs: &Stubs,
    request: &mut Request,
    mut read: impl FnMut(&str, usize) -> io::Result<Input>,
) -> io::Result<bool> {
    let mut room = INPUT_LIMIT;
    // One at a time, since a file, such as curl's config, can name others.
    while let Some(name) = stubs.invocation(request).and_then(|call| call.next_unread()) {
        match read(&name, room)? {
            Input::Content(content) => {
                room = room.saturating_sub(content.0.len());
                match name.as_str() {
                    STDIN => request.stdin = Some(content),
                    _ => drop(request.files.insert(name, content)),
                }
            }
            Input::Unreadable(reason) => drop(request.context.insert(failure_key(&name), reason)),
            Input::TooLarge => return Ok(false),
        }
    }
    Ok(true)
}

/// Reads a request's files, and notes those that it lacks, which the shim is then asked for.
pub(crate) struct Inputs<'a> {
    request: &'a Request,
    pub missing: BTreeSet<String>,
}

impl<'a> Inputs<'a> {
    pub(crate) fn new(request: &'a Request) -> Self {
        Self { request, missing: BTreeSet::new() }
    }

    /// Empty if the request lacks it.
    pub(crate) fn read(&mut self, name: &str) -> &'a [u8] {
        content(self.request, name).unwrap_or_else(|_| {
            self.missing.insert(name.into());
            &[]
        })
    }

    pub(crate) fn text(&mut self, name: &str) -> String {
        String::from_utf8_lossy(self.read(name)).into()
    }
}
