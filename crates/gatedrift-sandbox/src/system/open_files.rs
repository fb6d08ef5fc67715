//! The limit on open files, and how many trials fit under it.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// What a trial may hold at once: pipes, logs, listeners, and both ends of several connections.
const PER_TRIAL: u64 = 24;

/// What the run itself needs.
const RESERVED: u64 = 32;

/// Trials inherit the limit, and macOS starts a shell with one of 256.
const AT_LEAST: u64 = 10_240;

/// Raises the limit as far as `jobs` trials at once need. Gives the number that fit, with a warning
/// if that is fewer.
pub fn fit(jobs: usize) -> (usize, Option<String>) {
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return (jobs, None) };
    let needed = (jobs as u64).saturating_mul(PER_TRIAL).saturating_add(RESERVED);
    // macOS refuses a limit above its own ceiling, whatever the hard limit says.
    let mut higher = [needed.max(AT_LEAST), AT_LEAST].into_iter().map(|limit| limit.min(hard));
    let is_set =
        |&limit: &u64| limit > soft && setrlimit(Resource::RLIMIT_NOFILE, limit, hard).is_ok();
    let limit = higher.find(is_set).unwrap_or(soft);
    let room = (limit.saturating_sub(RESERVED) / PER_TRIAL).max(1) as usize;
    if jobs <= room {
        return (jobs, None);
    }
    let warning = format!(
        "--jobs is lowered from {jobs} to {room}, since only {limit} files may be open at once; \
         raise `ulimit -Hn` to {needed} for more"
    );
    (room, Some(warning))
}
