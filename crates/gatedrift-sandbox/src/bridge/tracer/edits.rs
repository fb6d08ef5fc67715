//! Finds the edits of watched files, from the calls that can make one.
//!
//! A call only says where to look. The file is compared before and after, so a failed call, or one
//! that writes the same bytes again, is no edit.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use gatedrift_archive::trace::{Edit, EditKind, Event, ProgramId, Scope};
use gatedrift_ptrace::{Syscall, Thread};

use super::paths::{follow_links, moved_files, resolve};
use super::places::Places;
use super::snapshot::Snapshot;

#[derive(Clone, Copy, Debug)]
pub(super) struct Writer {
    pub(super) process: Thread,
    pub(super) program: ProgramId,
    pub(super) is_git: bool,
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
    pub(super) places: Places,
    /// Git replaces a file by deleting it first, even to write the same content. These are the
    /// files that one run of git has deleted, as they were.
    deleted_by_git: (ProgramId, HashMap<PathBuf, Snapshot>),
    pending: HashMap<Thread, Pending>,
    /// In the order in which they were opened.
    open: Vec<OpenFile>,
    opened: u64,
}

impl Edits {
    pub(super) fn new(scope: Scope) -> Self {
        let (deleted_by_git, pending, open, opened) = Default::default();
        Self { places: Places::new(scope), deleted_by_git, pending, open, opened }
    }

    /// Looks at the files that a call is about to touch, and returns the edits that must be
    /// reported first. `None` means that the call touches no watched file.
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
            Syscall::Open { file, appends: true, .. } => {
                (CallKind::Open, vec![(target(file)?, quick)])
            }
            Syscall::Open { file, .. } => (CallKind::Open, vec![(target(file)?, full)]),
            Syscall::Alter(file) => (CallKind::Other, vec![(target(file)?, quick)]),
            Syscall::Relink(file) | Syscall::HardLink { to: file, .. } => {
                let look = if writer.is_git { full } else { quick };
                (CallKind::Other, vec![(resolve(thread, file)?, look)])
            }
            Syscall::Rename { from, to } => {
                let (from, to) = (resolve(thread, from)?, resolve(thread, to)?);
                if !self.places.may_hold_watched(&from) && !self.places.may_hold_watched(&to) {
                    return None;
                }
                let both = |(old, new)| [(old, quick), (new, full)];
                (CallKind::Rename, moved_files(&from, &to).flat_map(both).collect())
            }
            _ => return None,
        };
        paths.retain(|(path, _)| self.places.is_watched(path));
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
        let Some(Pending { writer, kind, files }) = self.pending.remove(&thread) else {
            return Vec::new();
        };
        if !succeeded {
            let paths = files.iter().map(|(path, _)| path);
            let refused =
                paths.filter(|path| kind == CallKind::Open && self.places.is_systems(path));
            let edits =
                refused.map(|path| self.places.edit(writer.program, path, EditKind::Changed));
            return edits.map(|edit| Event::Edit(Edit { refused: true, ..edit })).collect();
        }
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
                    let Some(change) = change else { continue };
                    let mut edit = self.places.edit(writer.program, &path, change);
                    edit.renamed = kind == CallKind::Rename && change == EditKind::Deleted;
                    edit.as_before = is_as_before(&self.deleted_by_git, writer, &now, &path);
                    events.push(Event::Edit(edit));
                    if writer.is_git && change == EditKind::Deleted {
                        if self.deleted_by_git.0 != writer.program {
                            self.deleted_by_git = (writer.program, HashMap::new());
                        }
                        self.deleted_by_git.1.insert(path, before);
                    }
                }
            }
        }
        events
    }

    /// Returns the edits that were made through open descriptors since the last look.
    pub(super) fn check_open_files(&mut self) -> Vec<Event> {
        self.check(|_| false)
    }

    /// The same at the end of a turn, when none is left for later.
    pub(super) fn check_all(&mut self) -> Vec<Event> {
        self.check(|_| true)
    }

    /// An open file that is empty, or that git holds, is usually about to be filled. So it is left
    /// for later, unless it `is_due`.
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
            if is_held && (now.is_empty_file() || writer.is_git) && !is_due(file) {
                return true;
            }
            if let Some(change) = file.before.change(&now, &file.path) {
                let mut edit = self.places.edit(writer.program, &file.path, change);
                edit.as_before = is_as_before(&self.deleted_by_git, writer, &now, &file.path);
                events.extend((!file.is_reported).then_some(Event::Edit(edit)));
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
}

fn is_as_before(
    (git, deleted): &(ProgramId, HashMap<PathBuf, Snapshot>),
    writer: Writer,
    now: &Snapshot,
    path: &Path,
) -> bool {
    *git == writer.program && deleted.get(path).is_some_and(|it| it.change(now, path).is_none())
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
