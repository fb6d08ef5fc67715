//! Watching a run from outside.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::Project;

/// Polls until the condition holds. The limit only keeps a broken test from hanging.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let limit = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < limit, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

pub(crate) fn signal(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
}

/// A `sleep` that can be told from every other on the machine, inside the fence or out.
pub(crate) struct Sleeper(String);

impl Sleeper {
    pub(crate) fn new() -> Self {
        Self(format!("sleep 600.{}", fastrand::u64(..)))
    }

    pub(crate) fn count(&self) -> usize {
        let table = Command::new("ps").args(["-Ao", "args="]).output().unwrap().stdout;
        String::from_utf8_lossy(&table).lines().filter(|line| line.trim() == self.0).count()
    }
}

impl std::fmt::Display for Sleeper {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Project {
    /// Starts what [`Project::run`] runs.
    pub(crate) fn start(&self, flags: &[&str]) -> Child {
        let mut command = self.command(&[&["run", "matrix.toml", "--out", "out"], flags].concat());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub(crate) fn left_no_temp_files(&self) -> bool {
        fs::read_dir(&self.temp).unwrap().next().is_none()
    }

    /// The names of the attempts' folders of a scenario on the tier `agent`, in order.
    pub(crate) fn attempts(&self, scenario: &str) -> Vec<String> {
        let entries = self.path(&format!("out/trials/{scenario}/agent")).read_dir_utf8();
        let mut names: Vec<_> =
            entries.into_iter().flatten().map(|entry| entry.unwrap().file_name().into()).collect();
        names.sort();
        names
    }
}

/// Each `--fence` setting that works here.
pub(crate) fn fences() -> Vec<&'static str> {
    if super::can_fence() { vec!["off", "on"] } else { vec!["off"] }
}
