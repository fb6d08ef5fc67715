//! The shim at the other end of a connection, as the recorder's hands inside the trial.

use std::io;

use gatedrift_archive::{Bytes, Reply};

use super::Site;
use crate::shim::wire::{Input, Order, Streams, Wire};

pub(super) struct Client<'a> {
    pub wire: Wire<'a>,
    pub site: &'a Site,
}

impl Client<'_> {
    pub(super) fn read(&mut self, name: &str, limit: usize) -> io::Result<Input> {
        self.wire.ask(&Order::Read { name: name.into(), limit })
    }

    pub(super) fn git(&mut self, args: Vec<Bytes>, streams: Streams) -> io::Result<Reply> {
        self.wire.ask(&Order::Git { program: self.site.git.to_string(), args, streams })
    }

    /// What git prints, unseen by the agent; `None` if it fails.
    pub(super) fn ask_git(&mut self, args: &[&str]) -> io::Result<Option<String>> {
        let reply = self.git(args.iter().map(|&arg| arg.into()).collect(), Streams::Private)?;
        Ok((reply.code == 0).then(|| reply.stdout.text().into()))
    }

    /// A shim that has gone does not need its reply.
    pub(super) fn finish(&mut self, reply: Reply, files: Vec<(String, Bytes)>) {
        _ = self.wire.send(&Order::Finish { reply, files });
    }
}
