//! Ends a loan, and leaves in its place only what the trial changed.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Loan, UPPER};

impl Loan {
    /// Gives the files and folders that the trial removed, as gatedrift sees their paths. `root` is
    /// the trial's folder, out of which the agent may have made the loan's place lead.
    pub(crate) fn reclaim(self, root: &Utf8Path) -> io::Result<Vec<Utf8PathBuf>> {
        let is_in_place =
            self.at.canonicalize_utf8().is_ok_and(|real| real == self.at && real.starts_with(root));
        if !is_in_place || !self.at.is_dir() {
            return Ok(vec![self.at]);
        }
        if let Some(layers) = &self.layers {
            fs::rename(layers.path().join(UPPER), &self.at)?;
        }
        let mut removed = Vec::new();
        self.prune("".as_ref(), self.layers.is_none(), &mut removed)?;
        Ok(removed)
    }

    /// Removes from the folder `inside` all that the user's has too. If it `is_whole`, it hides the
    /// user's, as a copy does, so what it lacks was removed.
    fn prune(
        &self,
        inside: &Utf8Path,
        is_whole: bool,
        removed: &mut Vec<Utf8PathBuf>,
    ) -> io::Result<()> {
        let (ours, theirs) = (self.at.join(inside), self.folder.dir.join(inside));
        let is_whole = is_whole || is_opaque(&ours);
        for entry in theirs.read_dir_utf8().into_iter().flatten().flatten().filter(|_| is_whole) {
            let (path, was_left_out) = (ours.join(entry.file_name()), entry.path().is_symlink());
            removed.extend((!was_left_out && path.symlink_metadata().is_err()).then_some(path));
        }
        // What cannot be read stays, and so counts as changed.
        for entry in ours.read_dir_utf8().into_iter().flatten().flatten() {
            let (path, inside) = (entry.path(), inside.join(entry.file_name()));
            let (now, original) = (entry.metadata()?, self.folder.dir.join(&inside));
            let Ok(before) = original.symlink_metadata() else { continue };
            if now.is_dir() && before.is_dir() {
                self.prune(&inside, is_whole, removed)?;
                // It stays if a change is in it.
                _ = fs::remove_dir(path);
            } else if now.file_type().is_char_device() {
                // That is how an overlay marks what was removed.
                fs::remove_file(path)?;
                removed.push(path.into());
            } else if self.is_unchanged(&inside, [&now, &before]) {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn is_unchanged(&self, inside: &Utf8Path, [now, before]: [&Metadata; 2]) -> bool {
        let (ours, theirs) = (self.at.join(inside), self.folder.dir.join(inside));
        if now.is_symlink() {
            let relative = |link: &Path| link.read_link().ok().filter(|it| it.is_relative());
            return before.is_symlink() && relative(ours.as_ref()) == relative(theirs.as_ref());
        }
        let content = || fs::read(&ours).ok().filter(|_| now.is_file());
        match self.moved.get(inside.as_str()) {
            Some(file) => content().is_some_and(|it| it == *file.bytes),
            None if (now.mode(), now.len()) != (before.mode(), before.len()) => false,
            None => {
                now.modified().ok() == before.modified().ok() || content() == fs::read(&theirs).ok()
            }
        }
    }
}

/// Whether a folder in an overlay's upper layer was removed and made anew.
fn is_opaque(dir: &Utf8Path) -> bool {
    let mut mark = [0];
    rustix::fs::lgetxattr(dir.as_std_path(), "user.overlay.opaque", &mut mark).is_ok()
        && mark == *b"y"
}
