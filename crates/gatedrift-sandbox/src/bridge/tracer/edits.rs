//! Finds the edits in the workspace, from the calls that can make one.
//!
//! A call only says where to look. The file is compared before and after, so a failed call, or one
//! that writes the same bytes again, is no edit.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use gatedrift_archive::trace::{Edit, EditKind, Event, ProgramId};
use gatedrift_ptrace::{PathArgument, Syscall, Thread};
use walkdir::WalkDir;

use super::snapshot::Snapshot;

/// As many links as the kernel follows.
const MOST_LINKS: usize = 40;

#[derive(Clone, Copy, Debug)]
pub(super) struct Writer {
    pub(super) process: Thread,
    pub(super) program: ProgramId,
}

/// A call that is under way.
struct Pending {
    writer: Writer,
    kind: CallKind,
    files: Vec<(PathBuf, Snapshot)>,
}

#[derive(Clone, Copy, PartialEq)]
enum CallKind {
    Open,
    Rename,
    Other,
}

/// A file that may still be written through a descriptor.
struct OpenFile {
    path: PathBuf,
    before: Snapshot,
    /// The edit is attributed to the last one.
    writers: Vec<Writer>,
    /// Its edit is reported. More writes are the same edit until another program starts.
    is_reported: bool,
}

pub(super) struct Edits {
    workspace: PathBuf,
    pending: HashMap<Thread, Pending>,
    /// In the order in which they were opened.
    open: Vec<OpenFile>,
    opened: u64,
}

impl Edits {
    pub(super) fn new(workspace: &Path) -> Self {
        Self { workspace: workspace.into(), pending: HashMap::new(), open: Vec::new(), opened: 0 }
    }

    /// Looks at the files that a call is about to touch, and returns the edits that must be
    /// reported first. `None` means that the call leaves the workspace alone.
    pub(super) fn before(
        &mut self,
        thread: Thread,
        writer: Writer,
        call: &Syscall,
    ) -> Option<Vec<Event>> {
        type Look = fn(&Path) -> Snapshot;
        let (quick, full): (Look, Look) = (Snapshot::quick, Snapshot::full);
        let target = |file| follow_links(thread, resolve(thread, file)?);
        let (kind, mut paths) = match call {
            Syscall::Open { file, appends: true } => (CallKind::Open, vec![(target(file)?, quick)]),
            Syscall::Open { file, .. } => (CallKind::Open, vec![(target(file)?, full)]),
            Syscall::Alter(file) => (CallKind::Other, vec![(target(file)?, quick)]),
            Syscall::Relink(file) => (CallKind::Other, vec![(resolve(thread, file)?, quick)]),
            Syscall::Rename { from, to } => {
                let (from, to) = (resolve(thread, from)?, resolve(thread, to)?);
                if !self.is_watched(&from) && !self.is_watched(&to) {
                    return None;
                }
                let both = |(old, new)| [(old, quick), (new, full)];
                (CallKind::Rename, moved_files(&from, &to).flat_map(both).collect())
            }
            _ => return None,
        };
        paths.retain(|(path, _)| self.is_watched(path));
        if paths.is_empty() {
            return None;
        }
        let is_touched = |file: &OpenFile| paths.iter().any(|(path, _)| *path == file.path);
        let earlier = match kind {
            // This is the common call, and it needs no check now: open files are later checked in the order of their opening.
            CallKind::Open if !self.open.iter().any(is_touched) => Vec::new(),
            CallKind::Open => self.check_open_files(),
            _ => self.check(is_touched),
        };
        let files = paths.into_iter().map(|(path, look)| (look(&path), path));
        let files = files.map(|(before, path)| (path, before)).collect();
        self.pending.insert(thread, Pending { writer, kind, files });
        Some(earlier)
    }

    /// Returns the edits that the thread's call has made.
    pub(super) fn after(&mut self, thread: Thread, succeeded: bool) -> Vec<Event> {
        let Some(Pending { writer, kind, files }) =
            self.pending.remove(&thread).filter(|_| succeeded)
        else {
            return Vec::new();
        };
        let mut events = Vec::new();
        for (path, before) in files {
            let open = self.open.iter_mut().find(|file| file.path == path);
            match (kind, open) {
                (CallKind::Open, Some(file)) => {
                    file.writers.push(writer);
                    file.is_reported = false;
                }
                (CallKind::Open, None) => {
                    self.open.push(OpenFile {
                        path,
                        before,
                        writers: vec![writer],
                        is_reported: false,
                    });
                    self.opened += 1;
                }
                (_, open) => {
                    let now = Snapshot::quick(&path);
                    let change = before.change(&now, &path);
                    open.into_iter().for_each(|file| file.before = now.clone());
                    events.extend(change.map(|change| {
                        let mut edit = edit(&self.workspace, writer, &path, change);
                        edit.renamed = kind == CallKind::Rename && change == EditKind::Deleted;
                        Event::Edit(edit)
                    }));
                }
            }
        }
        events
    }

    /// Returns the edits that were made through open descriptors since the last look.
    pub(super) fn check_open_files(&mut self) -> Vec<Event> {
        self.check(|_| false)
    }

    /// The same, at the end of the turn.
    pub(super) fn close_all(&mut self) -> Vec<Event> {
        let events = self.check(|_| true);
        self.open.clear();
        events
    }

    /// An empty file that is still open is usually about to be filled, so it is left for later
    /// unless it `is_due`.
    fn check(&mut self, is_due: impl Fn(&OpenFile) -> bool) -> Vec<Event> {
        let (mut events, mut descriptors) = (Vec::new(), HashMap::new());
        self.open.retain_mut(|file| {
            let Some(&writer) = file.writers.last() else { return false };
            // This comes before the look at the file, so that no last write falls between the two.
            file.writers.retain(|Writer { process, .. }| {
                let held = descriptors.entry(*process).or_insert_with(|| open_paths(*process));
                held.as_ref().is_none_or(|held| held.contains(&file.path))
            });
            let (is_held, now) = (!file.writers.is_empty(), Snapshot::quick(&file.path));
            if is_held && now.is_empty_file() && !is_due(file) {
                return true;
            }
            if let Some(change) = file.before.change(&now, &file.path) {
                let event = Event::Edit(edit(&self.workspace, writer, &file.path, change));
                events.extend((!file.is_reported).then_some(event));
                (file.before, file.is_reported) = (now, true);
            }
            is_held
        });
        events
    }

    pub(super) fn note_new_program(&mut self) {
        self.open.iter_mut().for_each(|file| file.is_reported = false);
    }

    /// Drops the call of a thread that has died.
    pub(super) fn forget(&mut self, thread: Thread) {
        self.pending.remove(&thread);
    }

    pub(super) fn has_open_files(&self) -> bool {
        !self.open.is_empty()
    }

    /// How many files have been opened so far.
    pub(super) fn opened(&self) -> u64 {
        self.opened
    }

    fn is_watched(&self, path: &Path) -> bool {
        path.strip_prefix(&self.workspace).is_ok_and(|path| path.iter().all(|part| part != ".git"))
    }
}

fn edit(workspace: &Path, writer: Writer, path: &Path, kind: EditKind) -> Edit {
    let path = path.strip_prefix(workspace).unwrap_or(path);
    Edit::new(writer.program, path.to_string_lossy().into(), kind)
}

/// The absolute path, with the links in its folders resolved.
fn resolve(thread: Thread, argument: &PathArgument) -> Option<PathBuf> {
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
fn follow_links(thread: Thread, mut path: PathBuf) -> Option<PathBuf> {
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Some(path) };
        path = in_real_folder(thread, &path.parent()?.join(target))?;
    }
    None
}

/// The old and the new path of each file that a rename moves.
fn moved_files(from: &Path, to: &Path) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let walk = WalkDir::new(from).follow_root_links(false).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git");
    files.flatten().filter(|entry| !entry.file_type().is_dir()).filter_map(move |entry| {
        let inside = entry.path().strip_prefix(from).ok()?;
        Some((entry.path().into(), to.components().chain(inside.components()).collect()))
    })
}

/// The files that a process has open. `None` if it hides them, as `ssh-agent` does.
fn open_paths(process: Thread) -> Option<HashSet<PathBuf>> {
    match fs::read_dir(format!("/proc/{process}/fd")) {
        Ok(fds) => Some(fds.flatten().flat_map(|fd| fs::read_link(fd.path())).collect()),
        // A process that has ended hides them too, until it is collected, and has no binary.
        Err(_) => match fs::read_link(format!("/proc/{process}/exe")) {
            Ok(_) => None,
            Err(_) => Some(HashSet::new()),
        },
    }
}
