//! Sends orders to a shim, which carries them out inside the trial.

use std::collections::BTreeMap;
use std::io;

use camino::Utf8Path;
use gatedrift_archive::{Bytes, Reply, Request};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::filter::{Filtered, OutputFilter};

use super::RecorderPaths;
use crate::shim::wire::{FileContent, Order, Streams, WantedFile, Wire};

pub(super) struct ShimClient<'a> {
    pub wire: Wire<'a>,
    pub paths: &'a RecorderPaths,
}

impl ShimClient<'_> {
    pub(super) fn read(&mut self, name: &str, limit: usize) -> io::Result<FileContent> {
        self.wire.ask(&Order::Read(WantedFile { name: name.into(), limit, may_be_folder: false }))
    }

    /// Those of these variables that the agent has set, and not to empty text.
    pub(super) fn variables<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str>,
    ) -> io::Result<BTreeMap<String, String>> {
        self.wire.ask(&Order::Variables(names.map(Into::into).collect()))
    }

    /// With `stdin`, git reads that in place of the agent's own.
    pub(super) fn git(
        &mut self,
        args: Vec<Bytes>,
        streams: Streams,
        stdin: Option<Bytes>,
    ) -> io::Result<Reply> {
        self.wire.ask(&Order::Run { program: self.paths.git.to_string(), args, streams, stdin })
    }

    /// Runs a program unseen by the agent.
    pub(super) fn ask_privately(&mut self, program: &str, args: Vec<Bytes>) -> io::Result<Reply> {
        let (program, streams) = (program.into(), Streams::Private);
        self.wire.ask(&Order::Run { program, args, streams, stdin: None })
    }

    /// Runs a real tool on the agent's own stdin, stdout and stderr.
    pub(super) fn run(&mut self, tool: &Utf8Path, args: Vec<Bytes>) -> io::Result<Reply> {
        let (program, streams) = (tool.to_string(), Streams::Inherited);
        self.wire.ask(&Order::Run { program, args, streams, stdin: None })
    }

    /// Runs the real program behind a shim, and answers with its exit code alone.
    pub(super) fn real(
        &mut self,
        request: &Request,
        env: &BTreeMap<String, String>,
    ) -> io::Result<Answer> {
        let (tool, args) = (request.tool.clone(), request.args.clone());
        let missing = format!("{tool}: command not found\n");
        Ok(match self.wire.ask(&Order::Real { tool, args, env: env.clone() })? {
            Some(code) => Answer::of(Reply { code, ..Reply::default() }),
            None => Answer { gap: true, ..Answer::refuse(127, missing) },
        })
    }

    pub(super) fn filter(&mut self, filter: OutputFilter) -> Filtered {
        self.wire.ask(&Order::Filter(filter)).unwrap_or_else(|error| Filtered {
            error: Some(error.to_string().into()),
            ..Filtered::default()
        })
    }

    /// A shim that has gone does not need its reply.
    pub(super) fn finish(&mut self, reply: Reply, files: Vec<(String, Bytes)>) {
        _ = self.wire.send(&Order::Finish { reply, files });
    }
}
