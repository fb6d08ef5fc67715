//! Notices two things that the machine can do to a trial, which must not be taken for the agent's
//! behaviour: suspending gatedrift, and running out of room in the temp folder.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use nix::sys::statvfs::statvfs;
use parking_lot::Mutex;

const INTERVAL: Duration = Duration::from_millis(100);

/// A gap this long between samples means that gatedrift was suspended, not that the machine is busy.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// With fewer free bytes or inodes than these, an ordinary write may fail.
const FULL_BYTES: u64 = 256 << 10;
const FULL_INODES: u64 = 8;

/// With fewer free bytes than this, one large write can fill the disk and be undone unseen.
const LOW_BYTES: u64 = 1 << 30;

/// Totals since the run began. The difference between two tells what happened between them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Health {
    pub(crate) pauses: u32,
    /// How far the clock of deadlines ran on in those pauses. It may stand still in a laptop's sleep.
    pub paused_for: Duration,
    /// How often the temp folder's disk was found full, and how often short of room.
    pub disk_full: u64,
    pub disk_low: u64,
}

#[derive(Debug)]
pub struct Monitor {
    temp: Utf8PathBuf,
    last: Mutex<Sample>,
}

#[derive(Debug)]
struct Sample {
    steady: Instant,
    wall: SystemTime,
    health: Health,
}

impl Monitor {
    /// It takes samples until it is dropped.
    pub(crate) fn start(temp: &Utf8Path) -> Arc<Self> {
        let first =
            Sample { steady: Instant::now(), wall: SystemTime::now(), health: Health::default() };
        let monitor = Arc::new(Self { temp: temp.into(), last: Mutex::new(first) });
        let weak = Arc::downgrade(&monitor);
        thread::spawn(move || {
            while weak.upgrade().map(|monitor| monitor.health()).is_some() {
                thread::sleep(INTERVAL);
            }
        });
        monitor
    }

    /// Takes a sample now, so that a pause that has only just ended counts.
    pub fn health(&self) -> Health {
        let mut last = self.last.lock();
        let (steady, wall, mut health) = (Instant::now(), SystemTime::now(), last.health);
        let gap = steady - last.steady;
        if gap.max(wall.duration_since(last.wall).unwrap_or_default()) >= SHORTEST_PAUSE {
            health.pauses += 1;
            health.paused_for += gap;
        }
        // The counts are narrower on macOS. A file system that has no limit reports a total of 0.
        #[allow(clippy::useless_conversion)]
        if let Ok(disk) = statvfs(self.temp.as_std_path()) {
            let bytes = u64::from(disk.blocks_available()).saturating_mul(disk.fragment_size());
            let bytes = if disk.blocks() == 0 { u64::MAX } else { bytes };
            let lacks_inodes = disk.files() > 0 && u64::from(disk.files_available()) < FULL_INODES;
            health.disk_full += u64::from(bytes < FULL_BYTES || lacks_inodes);
            health.disk_low += u64::from(bytes < LOW_BYTES);
        }
        *last = Sample { steady, wall, health };
        health
    }
}
