//! A scripted stand-in for four model APIs, on loopback. It lets a real agent CLI run with no
//! account, and forwards nothing.

mod protocol;
mod request;
mod script;
mod wire;

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use gatedrift_archive::HostName;
use gatedrift_host::adapter;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use self::protocol::Protocol;
use self::request::ModelRequest;
pub use self::script::{Script, Step, Tokens};
use self::wire::Reply;

/// A request that the server received.
#[derive(Clone, Debug)]
pub struct Received {
    pub path: String,
    /// The key or token that came with it.
    pub credential: Option<String>,
    /// The names of the tools that it offered the model.
    pub tools: Vec<String>,
    pub body: Value,
}

impl Received {
    /// Whether it asks for the agent's next move, and not for a title or a choice of model.
    pub fn is_the_agents(&self) -> bool {
        !self.tools.is_empty() || request::wants_json_move(&self.body)
    }

    /// Whether the words occur anywhere in the body.
    pub fn mentions(&self, words: &str) -> bool {
        let quoted = json!(words).to_string();
        self.body.to_string().contains(&quoted[1..quoted.len() - 1])
    }
}

struct State {
    script: Script,
    received: Vec<Received>,
}

/// The server. It has a thread of its own, and stops when dropped.
pub struct MockModel {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl MockModel {
    pub fn start(script: Script) -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            TcpListener::from_std(listener)?
        };
        let state = Arc::new(Mutex::new(State { script, received: Vec::new() }));
        let stop = CancellationToken::new();
        let serving = stop.clone().run_until_cancelled_owned(serve(listener, Arc::clone(&state)));
        let thread = thread::spawn(move || {
            runtime.block_on(serving);
        });
        Ok(Self { address, state, stop, thread: Some(thread) })
    }

    /// A tier's `base_url`.
    pub fn base_url(&self, host: HostName) -> String {
        format!("http://{}{}", self.address, adapter(host).api_prefix)
    }

    pub(crate) fn switch_to(&self, script: Script) {
        self.state.lock().script = script;
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.lock().received.clone()
    }
}

impl Drop for MockModel {
    fn drop(&mut self) {
        self.stop.cancel();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

async fn serve(listener: TcpListener, state: Arc<Mutex<State>>) {
    loop {
        let Ok((socket, _)) = listener.accept().await else { continue };
        let state = Arc::clone(&state);
        let service = service_fn(move |request| respond(request, Arc::clone(&state)));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn respond(
    request: Request<Incoming>,
    state: Arc<Mutex<State>>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let body = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
    let credential = ["x-api-key", "x-goog-api-key", "authorization"]
        .into_iter()
        .find_map(|name| head.headers.get(name)?.to_str().ok())
        .map(|value| value.trim_start_matches("Bearer ").into());
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let mut received =
        Received { path: head.uri.path().into(), credential, tools: Vec::new(), body };

    let mut state = state.lock();
    let reply = match Protocol::of(&received.path) {
        // This makes Codex give up on WebSockets at once.
        _ if head.headers.contains_key("upgrade") => Reply::json(426, &json!({})),
        Some(protocol) => {
            let asked = ModelRequest::read(protocol, &received.body);
            let action = state.script.answer(&asked);
            received.tools = asked.tools.into_iter().map(|tool| tool.name).collect();
            let id = state.script.first_id + state.received.len();
            protocol.reply(&received, id, &action, state.script.tokens)
        }
        None => Reply::json(404, &json!({"error": {"message": "no such route"}})),
    };
    state.received.push(received);

    let mut response = Response::new(Full::from(reply.body));
    *response.status_mut() = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::BAD_GATEWAY);
    response
        .headers_mut()
        .insert("content-type", hyper::header::HeaderValue::from_static(reply.content_type));
    Ok(response)
}
