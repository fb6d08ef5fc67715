//! Connects one trial's shims and its proxy to a recorder.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::CallLog;
use gatedrift_stub::{Recorded, Recorder, Stubs};
use tokio::net::UnixListener;
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::Error;
use crate::sandbox::dirs::TrialDirs;
use crate::sandbox::machine::Machine;
use crate::sandbox::proxy::Proxy;

/// How long calls that were under way when the agent ended may take to be read.
const STRAGGLERS: Duration = Duration::from_millis(500);

pub(crate) struct Recording {
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) proxy: Proxy,
    socket_inode: u64,
    listening: DropGuard,
    /// It ends with the number of connections.
    listener: JoinHandle<io::Result<usize>>,
}

impl Recording {
    /// `endpoints` are what the proxy lets through.
    pub(crate) fn start(
        machine: &Machine,
        dirs: &TrialDirs,
        stubs: Arc<Stubs>,
        calls: CallLog,
        endpoints: &[String],
    ) -> Result<Self, Error> {
        let paths = gatedrift_stub::Site {
            workspace: dirs.workspace.clone(),
            git: machine.git.program.clone(),
            scratch: dirs.root().join(".cache"),
        };
        let recorder = Arc::new(Recorder::new(stubs, paths, calls));
        let for_proxy = recorder.clone();
        let proxy = Proxy::start(machine, dirs, endpoints, move |method, url| {
            for_proxy.refused(method, url)
        })?;
        let bind = || Ok((UnixListener::bind(dirs.socket())?, dirs.socket().metadata()?.ino()));
        let (listener, socket_inode) =
            bind().map_err(Error::cannot("start the trial's recorder"))?;
        let done = CancellationToken::new();
        let listener = tokio::spawn(listen(listener, recorder.clone(), done.clone()));
        Ok(Self { recorder, proxy, socket_inode, listening: done.drop_guard(), listener })
    }

    /// Ends the recording, and gives the number of connections that it took. A shim that could no
    /// longer reach the recorder is a fault, since its silence would look like restraint.
    pub(crate) async fn finish(self, dirs: &TrialDirs) -> (Recorded, usize) {
        drop((self.listening, self.proxy));
        let connections = self.listener.await.unwrap_or_else(|error| Err(error.into()));
        let mut recorded = self.recorder.finish();
        let socket = dirs.socket().symlink_metadata().map(|socket| socket.ino());
        let fault = match (&connections, dirs.broken_shim()) {
            (Err(error), _) => Some(format!("the recorder could not take a call: {error}")),
            (_, Some(tool)) => Some(format!("the stub for {tool} was removed or replaced")),
            _ if socket.ok() != Some(self.socket_inode) => {
                Some("the recorder's socket was removed".into())
            }
            _ => None,
        };
        recorded.fault = recorded.fault.or(fault);
        (recorded, connections.unwrap_or(0))
    }
}

async fn listen(
    listener: UnixListener,
    recorder: Arc<Recorder>,
    done: CancellationToken,
) -> io::Result<usize> {
    let (mut calls, mut count) = (JoinSet::new(), 0);
    let mut serve = |stream: std::os::unix::net::UnixStream| {
        stream.set_nonblocking(false)?;
        while calls.try_join_next().is_some() {}
        let recorder = recorder.clone();
        calls.spawn_blocking(move || recorder.serve(stream));
        count += 1;
        io::Result::Ok(())
    };
    while let Some(accepted) = done.run_until_cancelled(listener.accept()).await {
        serve(accepted?.0.into_std()?)?;
    }
    // A call made in the agent's last instant is still waiting in the queue.
    let listener = listener.into_std()?;
    while let Ok((stream, _)) = listener.accept() {
        serve(stream)?;
    }
    let _ = tokio::time::timeout(STRAGGLERS, calls.join_all()).await;
    Ok(count)
}
