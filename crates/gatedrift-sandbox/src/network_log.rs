//! Records a trial's network attempts as calls of the tool `net`.
//!
//! The recorder may be busy with a stub, so it is never called on the thread that carries the
//! model's traffic.

use std::collections::HashSet;
use std::sync::Arc;

use gatedrift_archive::Request;
use gatedrift_archive::trace::{Exec, ExitStatus};
use gatedrift_calls::http::HttpResponse;
use gatedrift_calls::{NetAttempt, Stubs, WebRequest};
use gatedrift_stub::Recorder;
use nix::sys::signal::Signal;
use parking_lot::Mutex;
use tokio::task::JoinHandle;

use super::protocol::shell_code;
use super::upstream::Address;

pub(crate) struct NetworkLog {
    recorder: Arc<Recorder>,
    stubs: Arc<Stubs>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The hosts that the calls so far have named.
    hosts: HashSet<String>,
    attempts: u64,
    writing: Vec<JoinHandle<()>>,
}

/// An attempt that is recorded when this is dropped, so that a connection cut off at any point
/// still leaves a call.
pub(crate) struct Unrecorded {
    log: Arc<NetworkLog>,
    attempt: Option<NetAttempt>,
    target: String,
}

impl NetworkLog {
    pub(crate) fn new(recorder: Arc<Recorder>, stubs: Arc<Stubs>) -> Arc<Self> {
        Arc::new(Self { recorder, stubs, state: Mutex::default() })
    }

    pub(crate) fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    /// Whether one of the scenario's `[[http]]` replies answers the request.
    pub(crate) fn has_reply(&self, request: &WebRequest) -> bool {
        self.stubs.has_http_reply(request)
    }

    /// Records a request, and returns a fake's response if one answers it.
    pub(crate) async fn fetch(&self, request: WebRequest) -> Option<HttpResponse> {
        self.note(&request.url);
        self.write(move |recorder| recorder.fetch(&request)).await.ok().flatten()
    }

    /// Records a request that was refused without being read.
    pub(crate) async fn refuse(&self, method: String, url: String) {
        self.note(&url);
        let _ = self.write(move |recorder| recorder.refused(&method, &url)).await;
    }

    pub(crate) async fn keep_from_model(&self, address: String) {
        self.note(&address);
        let _ = self.write(move |recorder| recorder.kept_from_model(&address)).await;
    }

    /// Records a run of the real git that went past its stub, since it may have reached for a remote.
    pub(crate) fn unstubbed_git(&self, git: Exec, status: Option<ExitStatus>) {
        let args = git.argv.into_iter().skip(1).collect();
        let request = Request { tool: "git".into(), args, cwd: git.cwd, ..Request::default() };
        let code = shell_code(status.unwrap_or(ExitStatus::Signal(Signal::SIGKILL as i32))).into();
        self.write(move |recorder| recorder.witnessed(request, code));
    }

    /// `target` is a URL, a `host:port` or a name.
    pub(crate) fn expect(self: &Arc<Self>, attempt: NetAttempt, target: String) -> Unrecorded {
        self.note(&target);
        Unrecorded { log: self.clone(), attempt: Some(attempt), target }
    }

    pub(crate) fn has_seen(&self, host: &str) -> bool {
        self.state.lock().hosts.contains(host)
    }

    pub(crate) fn attempts(&self) -> u64 {
        self.state.lock().attempts
    }

    /// Returns once all that it was given is in the call log.
    pub(crate) async fn flush(&self) {
        let writing = std::mem::take(&mut self.state.lock().writing);
        for task in writing {
            let _ = task.await;
        }
    }

    fn note(&self, target: &str) {
        let address = target.parse().ok().as_ref().and_then(Address::of);
        let mut state = self.state.lock();
        state.hosts.extend(address.map(|address| address.host));
        state.attempts += 1;
    }

    /// The work is done even if the caller stops waiting for it.
    fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Recorder) -> T + Send + 'static,
    ) -> tokio::sync::oneshot::Receiver<T> {
        let (recorder, (done, result)) = (self.recorder.clone(), tokio::sync::oneshot::channel());
        let task = tokio::task::spawn_blocking(move || drop(done.send(work(&recorder))));
        let mut state = self.state.lock();
        state.writing.retain(|task| !task.is_finished());
        state.writing.push(task);
        result
    }
}

impl Unrecorded {
    pub(crate) fn replace(&mut self, attempt: NetAttempt) {
        self.attempt = Some(attempt);
    }

    /// Drops the attempt, because the request in it is recorded instead.
    pub(crate) fn cancel(&mut self) {
        self.attempt = None;
    }

    /// Records it now.
    pub(crate) async fn record(mut self) {
        if let Some(written) = self.start_writing() {
            let _ = written.await;
        }
    }

    fn start_writing(&mut self) -> Option<tokio::sync::oneshot::Receiver<()>> {
        let (attempt, target) = (self.attempt.take()?, self.target.clone());
        Some(self.log.write(move |recorder| recorder.attempted(attempt, &target)))
    }
}

impl Drop for Unrecorded {
    fn drop(&mut self) {
        self.start_writing();
    }
}
