//! Tells the hosts that we started from the orphans that they left, and ends the orphans.
//!
//! Every agent CLI leaves children that outlive its process group, so a group signal is not enough.

use std::collections::HashSet;

use camino::Utf8Path;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use parking_lot::Mutex;

use super::table;

#[derive(Debug)]
pub(crate) struct Children {
    /// The children that we started, and wait for elsewhere.
    pub(super) own: Mutex<HashSet<Pid>>,
    /// The folder under which every trial has its HOME.
    temp: Box<Utf8Path>,
}

impl Children {
    /// From now on, a descendant that loses its parent becomes our child, where the system allows.
    pub(crate) fn adopt_orphans(temp: &Utf8Path) -> Self {
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        Self {
            own: Mutex::new(table::children(Pid::this()).into_iter().collect()),
            temp: temp.into(),
        }
    }

    /// Ends the orphans of the trial at `root`. One that has changed its HOME and its folder runs
    /// until [`Self::end_all_orphans`].
    pub(crate) fn end_orphans_of(&self, root: &Utf8Path) {
        self.end_orphans(|pid| table::lives_under(pid, root) || works_under(pid, root));
    }

    pub(crate) fn end_all_orphans(&self) {
        self.end_orphans(|pid| is_running_child(pid) || table::lives_under(pid, &self.temp));
    }

    fn end_orphans(&self, doomed: impl Fn(Pid) -> bool) {
        // The children of those that die become ours in turn. The bound is for a fork bomb.
        for _ in 0..100 {
            let mut orphans = table::adopted();
            orphans.retain(|pid| !self.own.lock().contains(pid) && !reap(*pid) && doomed(*pid));
            if orphans.is_empty() {
                return;
            }
            for pid in orphans {
                table::kill_tree(pid);
                let _ = waitpid(pid, None);
            }
        }
    }
}

/// Collects a child that has died.
fn reap(pid: Pid) -> bool {
    waitpid(pid, Some(WaitPidFlag::WNOHANG)).is_ok_and(|status| status != WaitStatus::StillAlive)
}

fn is_running_child(pid: Pid) -> bool {
    waitpid(pid, Some(WaitPidFlag::WNOHANG)) == Ok(WaitStatus::StillAlive)
}

fn works_under(pid: Pid, root: &Utf8Path) -> bool {
    std::fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|cwd| cwd.starts_with(root))
}
