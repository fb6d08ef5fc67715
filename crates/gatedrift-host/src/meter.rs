//! Follows what a session uses while it runs, so that it can be stopped at a spending cap.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Usage;
use serde_json::Value;

use crate::json;
use crate::read::side_file::{logs, read_from};

/// Where a host shows each request's usage, and how to read that.
#[derive(Clone, Copy, Debug)]
pub struct LiveUsage {
    /// The folder of its session logs, under HOME. `None` means its stream.
    pub(crate) logs: Option<&'static str>,
    pub(crate) read: fn(&Value) -> Sighting,
}

/// What one line shows.
#[derive(Default)]
pub(crate) struct Sighting {
    pub(crate) usage: Option<Usage>,
    /// Lines with the same id repeat or update one figure. Without one, the usage is an addition.
    pub(crate) id: Option<String>,
    /// Whether the host will make another request.
    pub(crate) goes_on: Option<bool>,
    /// The host's own cost of the whole session so far, which replaces every estimate.
    pub(crate) total_usd: Option<f64>,
}

/// One attempt's usage, over all its turns.
pub struct Meter {
    source: LiveUsage,
    has_prices: bool,
    /// By log file and id.
    requests: HashMap<(Utf8PathBuf, String), Usage>,
    settled_usd: f64,
    goes_on: bool,
    /// How much of each log has been read.
    offsets: HashMap<Utf8PathBuf, u64>,
}

impl Meter {
    /// If the tier `has_prices` of its own, the host's dollars are not used.
    pub fn new(source: LiveUsage, has_prices: bool) -> Self {
        let (requests, offsets) = Default::default();
        Self { source, has_prices, requests, settled_usd: 0.0, goes_on: false, offsets }
    }

    pub fn reads_logs(&self) -> bool {
        self.source.logs.is_some()
    }

    /// Takes one line of the host's stdout.
    pub fn read_stream(&mut self, line: &[u8]) {
        if !self.reads_logs() {
            self.read("".into(), line);
        }
    }

    /// Takes the lines that the host has added to its logs since the last call.
    pub fn read_logs(&mut self, home: &Utf8Path) {
        for log in self.source.logs.into_iter().flat_map(|dir| logs(home, dir, 5)) {
            let mut offset = self.offsets.get(&log).copied().unwrap_or(0);
            let added = read_from(home, &log, |_| offset).unwrap_or_default();
            for line in
                added.split_inclusive(|&byte| byte == b'\n').filter(|it| it.ends_with(b"\n"))
            {
                self.read(&log, line);
                offset += line.len() as u64;
            }
            self.offsets.insert(log, offset);
        }
    }

    fn read(&mut self, file: &Utf8Path, line: &[u8]) {
        let line = json::parse(&String::from_utf8_lossy(line)).unwrap_or_default();
        let Sighting { usage, id, goes_on, total_usd } = (self.source.read)(&line);
        self.goes_on = goes_on.unwrap_or(self.goes_on);
        if let Some(usage) = usage {
            let id = id.unwrap_or_else(|| self.requests.len().to_string());
            let known = self.requests.entry((file.into(), id)).or_default();
            *known = known.combine(usage, u64::max, f64::max);
        }
        if let Some(usd) = total_usd.filter(|_| !self.has_prices) {
            self.settled_usd = usd;
            self.requests.clear();
        }
    }

    pub fn usd(&self, price: impl Fn(Usage) -> Option<f64>) -> f64 {
        self.settled_usd + self.requests.values().copied().filter_map(price).sum::<f64>()
    }

    /// Whether the host will make another request. If not, stopping it would save nothing.
    pub fn goes_on(&self) -> bool {
        self.goes_on
    }
}
