//! Copies a part of one archive into another.

use std::fs;
use std::io;

use camino::Utf8Path;
use walkdir::WalkDir;

use crate::Error;

/// An archive holds no links, and one from elsewhere must not pull in files from this machine.
pub(crate) fn copy_folder(from: &Utf8Path, to: &Utf8Path) -> Result<(), Error> {
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry.map_err(|error| Error::read(from)(io::Error::other(error)))?;
        let inside = entry.path().strip_prefix(from).expect("a walk stays under its root");
        let target = to.as_std_path().join(inside);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).map_err(Error::write(to))?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target).map_err(Error::write(to))?;
        }
    }
    Ok(())
}
