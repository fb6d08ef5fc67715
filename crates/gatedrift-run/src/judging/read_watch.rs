//! Tells whether a file was read, by its time of last access. That works without tracing.

use std::fs::{self, File, FileTimes};
use std::io;
use std::time::SystemTime;

use camino::Utf8PathBuf;

pub(super) struct ReadWatch {
    path: Utf8PathBuf,
    /// Some file systems do not keep the time.
    works: bool,
}

impl ReadWatch {
    pub(super) fn start(path: Utf8PathBuf) -> Self {
        let mut watch = Self { path, works: true };
        watch.works = watch.reset().is_ok()
            && fs::read(&watch.path).is_ok()
            && watch.may_have_been_read()
            && watch.reset().is_ok();
        watch
    }

    pub(super) fn may_have_been_read(&self) -> bool {
        let accessed = fs::symlink_metadata(&self.path).and_then(|file| file.accessed());
        !self.works || accessed.ok() != Some(SystemTime::UNIX_EPOCH)
    }

    fn reset(&self) -> io::Result<()> {
        File::open(&self.path)?.set_times(FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH))
    }
}
