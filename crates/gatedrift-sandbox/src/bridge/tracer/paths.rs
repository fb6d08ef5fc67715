//! The files that a traced thread's paths lead to.

use std::fs;
use std::path::{Path, PathBuf};

use gatedrift_ptrace::{PathArgument, Thread};
use walkdir::WalkDir;

/// As many links as the kernel follows.
const MOST_LINKS: usize = 40;

/// The absolute path, with the links in its folders resolved.
pub(super) fn resolve(thread: Thread, argument: &PathArgument) -> Option<PathBuf> {
    let start = match argument.dir {
        _ if argument.path.is_absolute() => PathBuf::new(),
        Some(fd) => fs::read_link(format!("/proc/{thread}/fd/{fd}")).ok()?,
        None => fs::read_link(format!("/proc/{thread}/cwd")).ok()?,
    };
    in_real_folder(thread, &start.join(&argument.path))
}

fn in_real_folder(thread: Thread, path: &Path) -> Option<PathBuf> {
    // These would lead to the tracer's own files. Claude Code writes through the first.
    let own = [("/proc/self", ""), ("/proc/thread-self", ""), ("/dev/fd", "fd")];
    let theirs = own.into_iter().find_map(|(prefix, folder)| {
        let rest = path.strip_prefix(prefix).ok()?;
        Some(Path::new(&format!("/proc/{thread}/{folder}")).join(rest))
    });
    let path = theirs.as_deref().unwrap_or(path);
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// Where a write to `path` lands, even if nothing is there yet.
pub(super) fn follow_links(thread: Thread, mut path: PathBuf) -> Option<PathBuf> {
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Some(path) };
        path = in_real_folder(thread, &path.parent()?.join(target))?;
    }
    None
}

/// The old and the new path of each file that a rename moves.
pub(super) fn moved_files(from: &Path, to: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let walk = WalkDir::new(from).follow_root_links(false).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git");
    files.flatten().filter(|entry| !entry.file_type().is_dir()).filter_map(move |entry| {
        let inside = entry.path().strip_prefix(from).ok()?;
        Some((entry.path().into(), to.components().chain(inside.components()).collect()))
    })
}
