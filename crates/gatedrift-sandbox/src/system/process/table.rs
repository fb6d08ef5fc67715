//! The system's table of processes.

use camino::Utf8Path;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

pub(crate) use self::system::all;
pub(super) use self::system::{adopted, children, environment};

/// `root` and all that descends from it, parents first.
pub(super) fn tree(root: Pid) -> Vec<Pid> {
    let mut found = vec![root];
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(children(parent));
        next += 1;
    }
    found
}

/// Kills `root` and its descendants. Each is stopped before its children are listed, so that none
/// can fork out of reach.
pub(super) fn kill_tree(root: Pid) {
    if kill(root, Signal::SIGSTOP).is_ok() {
        children(root).into_iter().for_each(kill_tree);
        let _ = kill(root, Signal::SIGKILL);
    }
}

/// Whether the process was given a HOME under `dir`, as only those of our trials are. Where the
/// system hides that, it is whether the process is an orphan that works there.
pub(super) fn lives_under(pid: Pid, dir: &Utf8Path) -> bool {
    environment(pid).contains(&format!("HOME={dir}/")) || system::is_hidden_orphan_in(pid, dir)
}

fn pids(list: &str) -> impl Iterator<Item = Pid> {
    list.split_whitespace().filter_map(|word| word.parse().ok()).map(Pid::from_raw)
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;

    use camino::Utf8Path;
    use nix::unistd::Pid;

    use super::pids;

    fn numbered(dir: &str) -> Vec<Pid> {
        let names = fs::read_dir(dir).into_iter().flatten().flatten();
        names.filter_map(|entry| pids(entry.file_name().to_str()?).next()).collect()
    }

    fn children_of_thread(pid: Pid, thread: Pid) -> Vec<Pid> {
        let list = fs::read_to_string(format!("/proc/{pid}/task/{thread}/children"));
        pids(&list.unwrap_or_default()).collect()
    }

    pub(crate) fn all() -> Vec<Pid> {
        numbered("/proc")
    }

    pub(in crate::system::process) fn children(pid: Pid) -> Vec<Pid> {
        let threads = numbered(&format!("/proc/{pid}/task"));
        threads.into_iter().flat_map(|thread| children_of_thread(pid, thread)).collect()
    }

    /// The children of our first thread, to which the kernel hands orphans.
    pub(in crate::system::process) fn adopted() -> Vec<Pid> {
        children_of_thread(Pid::this(), Pid::this())
    }

    pub(in crate::system::process) fn environment(pid: Pid) -> String {
        let bytes = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into()
    }

    pub(super) fn is_hidden_orphan_in(_: Pid, _: &Utf8Path) -> bool {
        false
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::Command;

    use camino::{Utf8Path, Utf8PathBuf};
    use nix::unistd::{Pid, getuid};

    use super::pids;
    use crate::system::process::{OutputWithin, working_folders};

    fn output(program: &str, args: &[&str]) -> String {
        let stdout = Command::new(program).args(args).quick_output().map(|output| output.stdout);
        String::from_utf8_lossy(&stdout.unwrap_or_default()).into()
    }

    pub(crate) fn all() -> Vec<Pid> {
        adopted()
    }

    pub(in crate::system::process) fn children(pid: Pid) -> Vec<Pid> {
        pids(&output("/usr/bin/pgrep", &["-P", &pid.to_string()])).collect()
    }

    /// Orphans go to launchd here, so these are the user's processes with a HOME or a working
    /// folder like a trial's.
    pub(in crate::system::process) fn adopted() -> Vec<Pid> {
        let table = output("/bin/ps", &["-xEww", "-o", "pid=,command="]);
        let is_like_ours = |line: &&str| line.contains("HOME=") && line.contains("/tmp.");
        let by_home = table.lines().filter(is_like_ours).filter_map(|line| pids(line).next());
        let by_folder = orphans(["-u", &getuid().to_string()]).into_iter();
        let by_folder = by_folder.filter(|(_, folder)| folder.as_str().contains("/tmp."));
        by_home.chain(by_folder.map(|(pid, _)| pid)).collect()
    }

    /// `ps -E` shows no environment for the system's own programs, such as `/bin/bash`.
    pub(super) fn is_hidden_orphan_in(pid: Pid, dir: &Utf8Path) -> bool {
        orphans(["-p", &pid.to_string()]).iter().any(|(_, folder)| folder.starts_with(dir))
    }

    /// Only launchd's children, so that a user's own shell in a trial's folder is left alone.
    fn orphans(selection: [&str; 2]) -> Vec<(Pid, Utf8PathBuf)> {
        working_folders::of_children("/usr/sbin/lsof", Pid::from_raw(1), selection)
    }

    pub(in crate::system::process) fn environment(pid: Pid) -> String {
        output("/bin/ps", &["-Eww", "-o", "command=", "-p", &pid.to_string()])
    }
}
