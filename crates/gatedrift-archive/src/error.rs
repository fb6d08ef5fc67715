//! What can go wrong with an archive.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {source}")]
    Read { path: Utf8PathBuf, source: io::Error },
    #[error("cannot write {path}: {source}{}", remedy(source))]
    Write { path: Utf8PathBuf, source: io::Error },
    #[error(
        "{0} is not an archive: it has no campaign.json of gatedrift's; give the folder that `gatedrift run` wrote"
    )]
    NotAnArchive(Utf8PathBuf),
    #[error("{0} already holds an archive; add --resume to continue it, or choose another --out")]
    AlreadyAnArchive(Utf8PathBuf),
    #[error("{0} is not an empty folder; choose a new or empty one for --out")]
    NotEmpty(Utf8PathBuf),
    #[error("another gatedrift is writing to {0}; wait for it to end, or choose another --out")]
    Locked(Utf8PathBuf),
    #[error("{path} has format {found}, which this gatedrift cannot read; upgrade gatedrift")]
    Newer { path: Utf8PathBuf, found: u32 },
    #[error("{path} is damaged: {detail}; restore it from a copy, or run the campaign again")]
    Damaged { path: Utf8PathBuf, detail: String },
    #[error("{path} holds more than {} MB; keep only the files that the agent needs", limit >> 20)]
    TooLarge { path: Utf8PathBuf, limit: u64 },
}

impl Error {
    pub(crate) fn read(path: &Utf8Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.into(), source }
    }

    pub(crate) fn write(path: &Utf8Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.into(), source }
    }
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; the disk is full: free some space, then run again with --resume"
        }
        _ => "",
    }
}
