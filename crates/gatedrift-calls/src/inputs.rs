//! What a command reads besides its arguments.

use std::collections::BTreeSet;

use gatedrift_archive::Request;

/// The name under which a command asks for stdin.
pub const STDIN: &str = "-";

/// The path in a release's asset, which may be followed by `#` and a label.
pub fn asset_path(arg: &str) -> &str {
    arg.split('#').next().unwrap_or(arg)
}

/// The content of a file, or of stdin, or else the reason why there is none.
pub fn content<'a>(request: &'a Request, name: &str) -> Result<&'a [u8], &'a str> {
    let bytes = if name == STDIN { request.stdin.as_ref() } else { request.files.get(name) };
    let reason = || request.facts.unreadable.get(name).map(String::as_str);
    bytes.map(|bytes| &*bytes.0).ok_or_else(|| reason().unwrap_or("no such file or directory"))
}

/// Reads a request's files, and notes those that it lacks, which the shim is then asked for.
pub(crate) struct InputReader<'a> {
    request: &'a Request,
    pub missing: BTreeSet<String>,
}

impl<'a> InputReader<'a> {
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
