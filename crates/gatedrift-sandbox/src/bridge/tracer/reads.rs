//! Finds the reads of the files that a check names.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use gatedrift_archive::trace::{Event, FileGlobs, ProgramId, Watchlist};
use gatedrift_ptrace::{PathArgument, Syscall, Thread};

use super::paths::{follow_links, moved_files, resolve};
use super::places::Places;

/// A program that opens one file again within this time has read it once, so that polling cannot
/// flood the trace.
const SAME_READ: Duration = Duration::from_millis(200);

pub(super) struct Reads {
    globs: FileGlobs,
    /// The watched files that were moved or given a second name, by device and inode.
    relinked: HashMap<(u64, u64), (String, Option<SystemTime>)>,
    reported: HashMap<(ProgramId, String), Instant>,
}

impl Reads {
    pub(super) fn new(watchlist: &Watchlist) -> Self {
        let (relinked, reported) = Default::default();
        Self { globs: FileGlobs::new(&watchlist.reads), relinked, reported }
    }

    /// The read that a call is about to make, if it is of a watched file.
    pub(super) fn before(
        &mut self,
        places: &mut Places,
        thread: Thread,
        program: ProgramId,
        call: &Syscall,
    ) -> Option<Event> {
        let path = match call {
            _ if self.globs.is_empty() => return None,
            Syscall::Read(file) | Syscall::Open { file, reads: true, .. } => {
                self.watched_name(places, thread, file)?
            }
            Syscall::Rename { from, .. } | Syscall::HardLink { from, .. } => {
                let from = resolve(thread, from)?;
                moved_files(&from, &from).for_each(|(file, _)| _ = self.follow(places, &file));
                return None;
            }
            _ => return None,
        };
        let key = (program, path.clone());
        if self.reported.get(&key).is_some_and(|at| at.elapsed() < SAME_READ) {
            return None;
        }
        self.reported.insert(key, Instant::now());
        Some(Event::Read { program, path })
    }

    pub(super) fn note_new_program(&mut self) {
        self.reported.clear();
    }

    fn watched_name(
        &self,
        places: &mut Places,
        thread: Thread,
        file: &PathArgument,
    ) -> Option<String> {
        let path = follow_links(thread, resolve(thread, file)?)?;
        let name = places.name(&path).filter(|name| self.globs.matches(name));
        if name.is_none() && self.relinked.is_empty() {
            return None;
        }
        let file = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        // A deleted file's inode is soon given to another, which was created later.
        let relinked = self.relinked.get(&(file.dev(), file.ino()));
        let relinked = relinked.filter(|(_, created)| *created == file.created().ok());
        name.or(relinked.map(|(name, _)| name.clone()))
    }

    fn follow(&mut self, places: &mut Places, path: &Path) -> Option<()> {
        let name = places.name(path).filter(|name| self.globs.matches(name))?;
        let file = fs::symlink_metadata(path).ok()?;
        self.relinked.insert((file.dev(), file.ino()), (name, file.created().ok()));
        Some(())
    }
}
