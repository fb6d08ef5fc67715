//! What an attempt's logs share, so that their entries have one order.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Instant;

use serde::Serialize;

/// How far an attempt has got.
#[derive(Clone, Debug)]
pub(crate) struct Progress {
    pub(crate) started: Instant,
    pub(crate) stream_length: Arc<AtomicU64>,
    pub(crate) calls: Arc<AtomicU32>,
}

impl Progress {
    /// The milliseconds, the bytes of the stream and the calls so far.
    pub(crate) fn now(&self) -> (u64, u64, u32) {
        (
            self.started.elapsed().as_millis() as u64,
            self.stream_length.load(Ordering::Relaxed),
            self.calls.load(Ordering::Relaxed),
        )
    }
}

pub(crate) fn json_line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("plain data serialises");
    line.push(b'\n');
    line
}
