//! Writes to the stdin of a process that is answered while it runs.

use std::io;

use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::Sender;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, timeout_at};

/// One that has a time is dropped if another comes before then.
pub enum Input {
    More(String),
    /// Written at this time, and followed by the end of input.
    Last {
        text: String,
        at: Instant,
    },
    /// At this time the watch ends, and the process is left waiting for more.
    Pause {
        at: Instant,
    },
}

/// Returns `true` at a pause, and `false` when stdin is to be closed.
pub(super) async fn forward(
    mut inputs: UnboundedReceiver<Input>,
    stdin: &mut Sender,
) -> io::Result<bool> {
    let mut next = inputs.recv().await;
    while let Some(input) = next {
        next = match input {
            Input::More(text) => {
                stdin.write_all(text.as_bytes()).await?;
                inputs.recv().await
            }
            Input::Last { text, at } => match timeout_at(at, inputs.recv()).await {
                Ok(next) => next,
                Err(_) => return stdin.write_all(text.as_bytes()).await.map(|()| false),
            },
            Input::Pause { at } => match timeout_at(at, inputs.recv()).await {
                Ok(next) => next,
                Err(_) => return Ok(true),
            },
        };
    }
    Ok(false)
}
