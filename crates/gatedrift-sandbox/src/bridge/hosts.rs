//! Runs the hosts of one fence, one after another, under one tracer.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use gatedrift_archive::trace::ExitStatus;

use super::launcher::{self, HostCommand};
use super::origin::HostPipes;
use super::tracer::Tracing;
use crate::protocol::{BridgeSettings, status_of};

pub(super) struct Hosts {
    /// The path that started the bridge.
    pub(super) binary: PathBuf,
    pub(super) settings: BridgeSettings,
    pub(super) pipes: Arc<HostPipes>,
    pub(super) tracing: Option<Tracing>,
}

impl Hosts {
    /// Runs one to its end. What it has started goes on.
    pub(super) fn run(&self, host: HostCommand) -> io::Result<ExitStatus> {
        self.pipes.set(&host.stdio);
        let mut launcher = launcher::spawn(&self.binary, &self.settings, host)?;
        match &self.tracing {
            Some(tracing) => tracing.follow(&launcher),
            None => launcher.wait().map(status_of),
        }
    }

    /// Lets the programs that earlier hosts left go on, if the tracer has stopped any.
    pub(super) fn serve_leftovers(&self) -> io::Result<()> {
        self.tracing.as_ref().map_or(Ok(()), Tracing::serve_stops)
    }

    pub(super) fn end_turn(&self) {
        self.tracing.iter().for_each(Tracing::end_turn);
    }
}
