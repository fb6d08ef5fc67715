//! One file's content, and reading it within a limit.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;

use camino::Utf8Path;

use crate::Error;

/// The most that a skill, a fixture, or any one file of theirs may hold.
pub(crate) const STAGING_LIMIT: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Arc<[u8]>,
    pub executable: bool,
}

impl File {
    pub fn plain(bytes: impl AsRef<[u8]>) -> Self {
        Self { bytes: bytes.as_ref().into(), executable: false }
    }

    pub fn read(path: &Utf8Path) -> Result<Self, Error> {
        let executable = is_executable(&fs::metadata(path).map_err(Error::read(path))?);
        let bytes = read_at_most(path, STAGING_LIMIT).map_err(Error::read(path))?;
        Ok(Self { bytes: bytes.into(), executable })
    }

    pub(crate) fn write(&self, path: &Utf8Path) -> io::Result<()> {
        let mode = if self.executable { 0o755 } else { 0o644 };
        let mut options = fs::File::options();
        options.write(true).create(true).truncate(true).mode(mode);
        options.open(path)?.write_all(&self.bytes)
    }
}

pub(crate) fn is_executable(metadata: &fs::Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

/// Reads a whole file, unless it holds more than `limit` bytes. A file that is too large is refused
/// by its size, and a pipe or a device once it has given that much.
pub fn read_at_most(path: impl AsRef<Path>, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        let message = format!("it is larger than the limit of {} MiB", limit >> 20);
        io::Error::new(io::ErrorKind::FileTooLarge, message)
    };
    let file = fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}
