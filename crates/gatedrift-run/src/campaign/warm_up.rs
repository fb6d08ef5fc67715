//! A vendor caches a prompt once it has begun to answer it. So the first trial of a scenario and tier
//! runs alone until then, and its siblings read the cache.

use std::sync::Arc;
use std::time::Duration;

use camino::Utf8PathBuf;
use gatedrift_archive::{Ending, Evidence};
use gatedrift_host::{EventKind, TurnOutput};
use gatedrift_sandbox::blocking;
use tokio::time::{sleep, timeout};

use crate::host::Host;

const POLL: Duration = Duration::from_millis(50);

/// After this long, either the prompt is cached or the first trial is stuck.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Whether a tier has a cache to warm, and a stream that shows when it is warm.
pub(super) fn is_worthwhile(host: &Host) -> bool {
    !host.tier.scripted && host.reader().prints_events
}

/// Returns once the stream of the attempt in `dir` shows a reply of the model.
pub(super) async fn first_reply(host: Arc<Host>, dir: Utf8PathBuf) {
    let watch = async {
        loop {
            sleep(POLL).await;
            let (host, dir) = (host.clone(), dir.clone());
            if blocking(move || shows_a_reply(&host, &Evidence::read(&dir).stream)).await {
                break;
            }
        }
    };
    let _ = timeout(LONGEST_WAIT, watch).await;
}

fn shows_a_reply(host: &Host, stdout: &[u8]) -> bool {
    let turn = TurnOutput { stdout, ending: Ending::Interrupted, extras: &Default::default() };
    let readings = host.reader().read(&[turn]);
    let mut events = readings.iter().flat_map(|reading| &reading.events);
    events.any(|event| matches!(event.kind, EventKind::Said(_) | EventKind::Tool(_)))
}
