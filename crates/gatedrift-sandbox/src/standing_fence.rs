//! A fence that stands for a whole trial, so that what one turn starts is there in the next. Its
//! bridge starts each host when it is told to.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use gatedrift_archive::Ending;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf, pipe};
use tokio::process::Command;
use tokio::time::timeout;

use crate::protocol::{MOST_DESCRIPTORS, Notice, Order, json_line};
use crate::system::process::{GRACE, Process, Running, Supervisor};

/// How long a bridge may take to report what is left, which includes comparing open files.
const LONGEST_REPORT: Duration = Duration::from_secs(30);

pub(crate) struct StandingFence {
    bubblewrap: Process,
    orders: OwnedWriteHalf,
    notices: Lines<BufReader<OwnedReadHalf>>,
    /// What bubblewrap and the bridge print, which they do only when they fail.
    complaints: pipe::Receiver,
    /// How the latest host ended, once that is known.
    ending: Option<Ending>,
    has_fallen: bool,
}

impl StandingFence {
    /// `bubblewrap` must start a bridge that has no command of its own.
    pub(crate) fn raise(supervisor: Supervisor<'_>, bubblewrap: Command) -> io::Result<Self> {
        let ((ours, its), (complaints, output)) = (UnixStream::pair()?, io::pipe()?);
        let its = its.into_std()?;
        its.set_nonblocking(false)?;
        let stdio = [its.into(), output.try_clone()?.into(), output.into()];
        let (notices, orders) = ours.into_split();
        Ok(Self {
            complaints: pipe::Receiver::from_owned_fd(complaints.into())?,
            bubblewrap: Process::start(supervisor, bubblewrap, stdio)?,
            orders,
            notices: BufReader::new(notices).lines(),
            ending: None,
            has_fallen: false,
        })
    }

    /// If the bridge has died, [`Running::ended`] says how.
    pub(crate) async fn start_host(&mut self, order: &Order, descriptors: Vec<OwnedFd>) {
        self.ending = None;
        let _ = self.send(order, &descriptors).await;
    }

    /// Gives the bridge's answer; `None` if it has died.
    pub(crate) async fn ask(&mut self, order: &Order) -> Option<Notice> {
        self.send(order, &[]).await.ok()?;
        let answer = async {
            loop {
                match self.next_notice().await? {
                    Notice::HostEnded(_) => {}
                    answer => return Some(answer),
                }
            }
        };
        timeout(LONGEST_REPORT, answer).await.ok()?
    }

    /// Why the fence has fallen, in its own words. It is empty while the fence stands.
    pub(crate) async fn complaints(&mut self) -> Vec<u8> {
        let mut words = Vec::new();
        if self.has_fallen {
            let _ = timeout(GRACE, self.complaints.read_to_end(&mut words)).await;
        }
        words
    }

    /// Ends the bridge, and with it every process in the fence.
    pub(crate) async fn take_down(mut self, supervisor: Supervisor<'_>) {
        let _ = self.orders.shutdown().await;
        self.bubblewrap.kill_after(supervisor, LONGEST_REPORT).await;
        self.bubblewrap.finish(supervisor).await;
    }

    async fn send(&mut self, order: &Order, descriptors: &[OwnedFd]) -> io::Result<()> {
        let descriptors = Vec::from_iter(descriptors.iter().map(AsFd::as_fd));
        let socket: &UnixStream = self.orders.as_ref();
        let first_byte = || {
            let mut space =
                [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
            let mut attached = SendAncillaryBuffer::new(&mut space);
            attached.push(SendAncillaryMessage::ScmRights(&descriptors));
            Ok(sendmsg(socket, &[IoSlice::new(b" ")], &mut attached, SendFlags::empty())?)
        };
        socket.async_io(Interest::WRITABLE, first_byte).await?;
        self.orders.write_all(&json_line(order)).await
    }

    /// `None` once the bridge has gone.
    async fn next_notice(&mut self) -> Option<Notice> {
        let notice = serde_json::from_str(&self.notices.next_line().await.ok()??).ok()?;
        if let Notice::HostEnded(code) = notice {
            self.ending = Some(Ending::Exit(code.into()));
        }
        Some(notice)
    }
}

impl Running for StandingFence {
    async fn ended(&mut self) -> Ending {
        loop {
            if let Some(ending) = self.ending {
                return ending;
            }
            if self.next_notice().await.is_none() {
                self.ending = Some(self.bubblewrap.ended().await);
                self.has_fallen = true;
            }
        }
    }

    async fn stop(&mut self, supervisor: Supervisor<'_>) {
        if self.ending.is_some() {
            return;
        }
        self.bubblewrap.ask_to_end(supervisor);
        tokio::select! {
            _ = self.ended() => {}
            () = supervisor.allow(GRACE) => self.bubblewrap.kill_after(supervisor, Duration::ZERO).await,
        }
    }
}
