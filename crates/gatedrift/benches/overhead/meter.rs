//! What one command costs, with all that it starts.

use std::env;
use std::process::{Command, Stdio};
use std::time::Instant;

use camino::Utf8Path;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

/// The first argument with which this program is the meter.
pub(crate) const FLAG: &str = "--meter";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost {
    /// In seconds.
    pub(crate) wall: f64,
    pub(crate) cpu: f64,
    /// Of the largest process.
    pub(crate) peak_mb: f64,
}

/// Runs a bash script, which must succeed. The system keeps one peak for all of a process's
/// children, so each measurement has a process of its own.
pub(crate) fn measure(dir: &Utf8Path, script: &str) -> Cost {
    let mut meter = Command::new(env::current_exe().unwrap());
    // Cargo's library path would slow the start of every program in a baseline.
    meter.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").env("HOME", dir.join("home"));
    meter.envs(env::var_os("TMPDIR").map(|temp| ("TMPDIR", temp)));
    meter.env("GATEDRIFT", env!("CARGO_BIN_EXE_gatedrift"));
    let output = meter.args([FLAG, script]).current_dir(dir).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    let [wall, cpu, peak_mb] = serde_json::from_slice(&output.stdout).unwrap();
    Cost { wall, cpu, peak_mb }
}

pub(crate) fn main(script: &str) {
    let start = Instant::now();
    let status = Command::new("bash").args(["-ec", script]).stdout(Stdio::null()).status().unwrap();
    let wall = start.elapsed().as_secs_f64();
    assert!(status.success());
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let cpu = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    let unit = if cfg!(target_os = "macos") { 1e6 } else { 1e3 };
    println!("{:?}", [wall, cpu, usage.max_rss() as f64 / unit]);
}

/// The medians of several scripts, which take turns so that a busy moment hits them alike.
pub(crate) fn medians<const N: usize>(
    dir: &Utf8Path,
    rounds: usize,
    scripts: [&str; N],
) -> [Cost; N] {
    let costs: Vec<_> = (0..rounds).map(|_| scripts.map(|script| measure(dir, script))).collect();
    std::array::from_fn(|script| {
        let of = |part: fn(&Cost) -> f64| median(costs.iter().map(|round| part(&round[script])));
        Cost { wall: of(|it| it.wall), cpu: of(|it| it.cpu), peak_mb: of(|it| it.peak_mb) }
    })
}

pub(crate) fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
