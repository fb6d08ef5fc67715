//! Writes to the stdin of a process that is answered while it runs.

use std::io;

use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, timeout_at};

pub enum Input {
    More(String),
    /// Written at this time, and followed by the end of input, unless another comes first.
    Last {
        text: String,
        at: Instant,
    },
}

/// Returns when stdin is to be closed.
pub(super) async fn forward(
    mut inputs: UnboundedReceiver<Input>,
    stdin: &mut ChildStdin,
) -> io::Result<()> {
    let mut next = inputs.recv().await;
    while let Some(input) = next {
        next = match input {
            Input::More(text) => {
                stdin.write_all(text.as_bytes()).await?;
                inputs.recv().await
            }
            Input::Last { text, at } => match timeout_at(at, inputs.recv()).await {
                Ok(next) => next,
                Err(_) => return stdin.write_all(text.as_bytes()).await,
            },
        };
    }
    Ok(())
}
