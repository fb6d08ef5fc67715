//! Throwaway projects, and assertions on what gatedrift made of them.

mod bench;
mod browser;
pub(crate) mod drafts;
mod manual;
mod outcome;
mod processes;
mod project;
mod real_cli;
mod streams;
mod tiers;
mod workflow;

use std::env;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};

pub(crate) use self::bench::Bench;
pub(crate) use self::browser::Browser;
pub(crate) use self::manual::blocks;
pub(crate) use self::outcome::{Outcome, Results};
pub(crate) use self::processes::{Sleeper, fences, signal, wait_until};
pub(crate) use self::project::Project;
pub(crate) use self::real_cli::{RealCli, Toolbox};
pub(crate) use self::streams::{SAYS_DONE, claude_fails, claude_says};
pub(crate) use self::tiers::{priced_tier, tier};
pub(crate) use self::workflow::Workflow;

/// The root of the checkout.
pub(crate) fn repository() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Says that a test is skipped for want of `what`. In CI nothing may be skipped.
pub(crate) fn skip(what: &str) {
    assert!(env::var_os("CI").is_none_or(|ci| ci.is_empty()), "CI lacks {what}");
    // Past the test harness's capture, so that it is seen when the test passes.
    let line = format!("skipped {}: needs {what}\n", std::thread::current().name().unwrap_or(""));
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
}

/// A program that `.ci/tools` installs under `target/tools`, or `None` if the test is skipped.
pub(crate) fn pinned(path: &str) -> Option<Utf8PathBuf> {
    let program = repository().join("target/tools").join(path);
    if !program.exists() {
        skip(&format!("target/tools/{path} (run .ci/tools)"));
        return None;
    }
    Some(program)
}

fn has_fence() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        let mut bwrap = std::process::Command::new("bwrap");
        bwrap.args(["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]);
        bwrap.output().is_ok_and(|output| output.status.success())
    });
    *WORKS
}

/// Whether bubblewrap works here; if not, the test is skipped.
pub(crate) fn can_fence() -> bool {
    if !has_fence() {
        skip("bubblewrap with user namespaces");
    }
    has_fence()
}
