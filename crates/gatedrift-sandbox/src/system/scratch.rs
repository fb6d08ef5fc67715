//! A temp folder that is removed even if an agent has locked parts of it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};

use crate::Error;

#[derive(Debug)]
pub struct Dir(Utf8PathBuf);

impl Dir {
    /// A folder for the user alone, with a random name.
    pub fn create(parent: &Utf8Path, prefix: &str) -> Result<Self, Error> {
        let dir = tempfile::Builder::new()
            .prefix(prefix)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .map_err(Error::cannot(format!("make a folder in {parent}")))?;
        Ok(Self(parent.join(&*dir.keep().file_name().unwrap_or_default().to_string_lossy())))
    }

    pub fn path(&self) -> &Utf8Path {
        &self.0
    }
}

impl Drop for Dir {
    fn drop(&mut self) {
        remove(&self.0);
    }
}

pub(crate) fn remove(dir: &Utf8Path) {
    if fs::remove_dir_all(dir).is_err() {
        unlock(dir.as_ref());
        if let Err(error) = fs::remove_dir_all(dir) {
            tracing::warn!("cannot remove {dir}: {error}");
        }
    }
}

/// Go's module cache, for one, is made of read-only folders.
fn unlock(dir: &std::path::Path) {
    let _ = fs::set_permissions(dir, fs::Permissions::from_mode(0o700));
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unlock(&entry.path());
        }
    }
}
