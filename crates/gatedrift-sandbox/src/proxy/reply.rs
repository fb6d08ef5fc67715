//! The proxy's own responses.

use std::io;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::{Response, StatusCode};

use crate::upstream::Address;

pub(super) type Body = Either<Incoming, Full<Bytes>>;

/// For a tunnel whose client speaks no HTTP. ssh prints it as the server's greeting.
pub(super) const REFUSAL: &[u8] = b"403 Access denied by the network's policy\r\n";

pub(super) fn refused() -> Response<Body> {
    plain(StatusCode::FORBIDDEN, "Access denied by the network's policy\n")
}

pub(super) fn tunnel_opened() -> Response<Body> {
    plain(StatusCode::OK, "")
}

/// A real server's response, or why there is none.
pub(super) fn relayed(response: io::Result<Response<Incoming>>, from: &Address) -> Response<Body> {
    response.map_or_else(|error| unreachable(from, &error), |it| it.map(Either::Left))
}

pub(super) fn unreachable(server: &Address, error: &io::Error) -> Response<Body> {
    tracing::warn!("cannot reach {server}: {error}");
    plain(StatusCode::BAD_GATEWAY, &format!("cannot reach {server}: {error}\n"))
}

fn plain(status: StatusCode, text: &str) -> Response<Body> {
    let mut response = Response::new(Either::Right(Full::from(text.to_owned())));
    *response.status_mut() = status;
    response
}
