//! One container, from outside: starts it, and serves its link until the command has ended.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::thread;

use camino::Utf8Path;
use nix::sys::signal::{Signal, raise};
use tokio::io::{AsyncWriteExt, copy};
use tokio::signal::unix::{SignalKind, signal};

use super::binary::{Attempt, Build};
use super::engine::Engine;
use super::guest::{GUEST, TEMP};
use super::image::Image;
use super::link::{Link, Message, Start};
use super::mounts::{Access, Layout, bind_flag};
use crate::Error;
use crate::briefing::read_line;
use crate::system::blocking;
use crate::system::stop::{Interruption, StopRequest};
use crate::upstream::dial_directly;

pub(super) struct Session<'a> {
    pub(super) engine: &'a Engine,
    pub(super) image: &'a Image,
    pub(super) layout: &'a Layout,
    pub(super) start: Start,
    pub(super) build: &'a Build,
}

impl Session<'_> {
    pub(super) fn run(&self, binary: &Utf8Path) -> Result<Attempt, Error> {
        let stop = StopRequest::of_process();
        let _deferring = stop.defer_exit().map_err(Error::cannot("listen for signals"))?;
        let mut engine = self.command(binary).spawn().map_err(Error::cannot("run the engine"))?;
        let link = Link::new(engine.stdin.take().expect("it is piped"));
        let mut reader = BufReader::new(engine.stdout.take().expect("it is piped"));
        let ending = thread::spawn(move || engine.wait_with_output());

        // Nothing is sent until the guest has shown that it is of this version.
        let (ours, mut theirs) = (self.build.version(), String::new());
        _ = reader.by_ref().take(100).read_line(&mut theirs);
        let theirs = theirs.trim();
        let served = (theirs == ours).then(|| self.serve(&link, reader, stop));
        link.close();
        let ending = ending.join().expect("waiting does not panic");
        let ending = ending.map_err(Error::cannot("wait for the engine"))?;
        let said = String::from_utf8_lossy(&ending.stderr);
        let said = Some(said.trim()).filter(|it| !it.is_empty());
        let said = said.map_or_else(|| ending.status.to_string(), Into::into);
        match (served.transpose()?, stop.interruption()) {
            (Some(Some(code)), _) => Ok(Attempt::Ran(code)),
            (_, Some(signal)) => Ok(Attempt::Ran(signal as u8)),
            (Some(None), _) => Err(Error::Machine(format!(
                "the container ended before gatedrift did ({said}); finished trials are kept, so \
                 run again with --resume"
            ))),
            _ if !theirs.is_empty() => {
                Ok(Attempt::Unfit(format!("is version {theirs}, not {ours}")))
            }
            _ if !self.starts_a_shell() => Err(Error::Refused(format!(
                "the container did not start: {said}\nIf a folder is missing, move it under your home, or \
                 have the engine's virtual machine share it"
            ))),
            _ => Ok(Attempt::Unfit(format!("does not run as version {ours} in the image: {said}"))),
        }
    }

    /// Tells a fault of the engine from one of the binary, which their exit codes do not.
    fn starts_a_shell(&self) -> bool {
        let mut command = self.container();
        command.args(["--entrypoint=/bin/sh", &self.image.id, "-c", ":"]);
        command.output().is_ok_and(|output| output.status.success())
    }

    fn container(&self) -> Command {
        let mut command = self.engine.run();
        command.args(self.engine.fence_flags());
        command.arg(format!("--volume={TEMP}")).args(&self.layout.flags);
        command
    }

    fn command(&self, binary: &Utf8Path) -> Command {
        let mut command = self.container();
        command.arg("--interactive");
        command.arg(bind_flag(binary, GUEST.as_ref(), Access::Read));
        command.arg(format!("--entrypoint={GUEST}")).arg(&self.image.id);
        // In a group of its own, the engine does not get the terminal's Ctrl-C.
        command
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// The command's exit code; `None` if the link closed first.
    fn serve(
        &self,
        link: &Arc<Link>,
        reader: BufReader<ChildStdout>,
        stop: &'static StopRequest,
    ) -> Result<Option<u8>, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::cannot("start the runtime"))?;
        link.send(&Message::Start(Box::new(self.start.clone())), &[]);
        runtime.spawn(pass_on_stops(link.clone(), stop));
        runtime.spawn(pass_on_pauses(link.clone()));
        let (link, servers) = (link.clone(), Arc::new(self.start.briefing.servers.clone()));
        let code = runtime.block_on(blocking(move || receive(&link, reader, &servers)));
        runtime.shutdown_background();
        code
    }
}

fn receive(
    link: &Arc<Link>,
    mut reader: impl BufRead,
    servers: &Arc<BTreeSet<String>>,
) -> Result<Option<u8>, Error> {
    let mut printed = Ok(());
    while let Some((message, bytes)) = link.receive(&mut reader) {
        match message {
            Message::Stdout => {
                let mut stdout = io::stdout();
                let written = stdout.write_all(&bytes).and_then(|()| stdout.flush());
                // A reader that has seen enough, such as `head`, does not change the verdict.
                if !written.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
                    printed = printed.and(written);
                }
            }
            Message::Stderr => _ = io::stderr().write_all(&bytes),
            Message::Opened(id) => match UnixStream::pair() {
                Ok((ours, theirs)) => {
                    link.join(id, theirs, false);
                    tokio::spawn(connect(ours, servers.clone()));
                }
                Err(_) => link.send(&Message::Closed(id), &[]),
            },
            Message::Exited(code) => {
                return printed.map(|()| Some(code)).map_err(Error::cannot("write to stdout"));
            }
            Message::Start(_) | Message::Signal(_) | Message::Data(_) | Message::Closed(_) => {}
        }
    }
    Ok(None)
}

/// Connects the container to the server that it names, if that is one of `servers`.
async fn connect(client: UnixStream, servers: Arc<BTreeSet<String>>) -> io::Result<()> {
    client.set_nonblocking(true)?;
    let mut client = tokio::net::UnixStream::from_std(client)?;
    let address = read_line(&mut client).await?;
    let server = match servers.contains(&address) {
        true => dial_directly(&address).await,
        false => Err(io::Error::other("it is not a model's endpoint")),
    };
    let refusal = server.as_ref().err().map(ToString::to_string).unwrap_or_default();
    client.write_all(format!("{refusal}\n").as_bytes()).await?;
    let mut server = server?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    // Either side's end closes both, so that no model goes on answering a trial that is over.
    tokio::select! {
        sent = copy(&mut from_client, &mut to_server) => sent.map(drop),
        received = copy(&mut from_server, &mut to_client) => received.map(drop),
    }
}

async fn pass_on_stops(link: Arc<Link>, stop: &'static StopRequest) {
    for request in [&stop.soon, &stop.now] {
        request.cancelled().await;
        let is_terminated = stop.interruption() == Some(Interruption::Terminated);
        send_signal(&link, if is_terminated { Signal::SIGTERM } else { Signal::SIGINT });
    }
}

/// Ctrl-Z cuts the trials off from their model. The command must be paused too, or it would take
/// their timeouts for the agents' own.
async fn pass_on_pauses(link: Arc<Link>) -> io::Result<()> {
    let mut pauses = signal(SignalKind::from_raw(Signal::SIGTSTP as i32))?;
    while pauses.recv().await.is_some() {
        send_signal(&link, Signal::SIGSTOP);
        raise(Signal::SIGSTOP)?;
        send_signal(&link, Signal::SIGCONT);
    }
    Ok(())
}

fn send_signal(link: &Link, signal: Signal) {
    link.send(&Message::Signal(signal.as_str().into()), &[]);
}
