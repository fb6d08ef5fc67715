//! The folder `campaigns/`, where an archive goes when the user names no other.

use std::fs;
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;

use crate::exit::Failure;

pub(crate) const CAMPAIGNS: &str = "campaigns";

/// A folder that does not exist yet, whose name starts with `prefix` and goes on with the time.
pub(crate) fn unused(prefix: &str) -> Utf8PathBuf {
    let stem = format!("{CAMPAIGNS}/{prefix}{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
    let numbered = (2..).map(|n| format!("{stem}.{n}"));
    let mut names = [stem.clone()].into_iter().chain(numbered).map(Utf8PathBuf::from);
    names.find(|dir| dir.symlink_metadata().is_err()).expect("the numbers do not end")
}

/// Makes such a folder. Runs that start together each get their own.
pub(crate) fn reserve(prefix: &str) -> Result<Utf8PathBuf, Failure> {
    let refusal = |error| Failure::input(format!("cannot write {CAMPAIGNS}/: {error}; use --out"));
    loop {
        fs::create_dir_all(CAMPAIGNS).map_err(refusal)?;
        let dir = unused(prefix);
        match fs::create_dir(&dir) {
            Ok(()) => return Ok(dir),
            // Another run took the name, or released the last folder in `campaigns/`.
            Err(error)
                if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => {}
            Err(error) => return Err(refusal(error)),
        }
    }
}

/// Removes a reserved folder that was never used, and `campaigns/` if that leaves it empty.
pub(crate) fn release(dir: &Utf8Path) {
    let _ = fs::remove_dir(dir).and_then(|()| fs::remove_dir(CAMPAIGNS));
}

/// The archive of this prefix that was started last.
pub(crate) fn newest(prefix: &str) -> Option<Utf8PathBuf> {
    let is_of_matrix = |dir: &Utf8PathBuf| {
        let stamp = dir.file_name().and_then(|it| it.strip_prefix(prefix)).unwrap_or("other");
        stamp.chars().all(|c| c.is_ascii_digit() || "-.".contains(c)) && Archive::exists(dir)
    };
    let entries = Utf8Path::new(CAMPAIGNS).read_dir_utf8().ok()?.flatten();
    let archives = entries.map(|entry| entry.into_path()).filter(is_of_matrix);
    archives.max()
}

/// The archive that was named, or else the one in `campaigns/` that was started last.
pub(crate) fn named_or_newest(named: Option<Utf8PathBuf>) -> Result<Utf8PathBuf, Failure> {
    if let Some(named) = named {
        return Ok(named);
    }
    let entries = Utf8Path::new(CAMPAIGNS).read_dir_utf8().into_iter().flatten().flatten();
    let archives = entries.filter_map(|entry| Archive::open(entry.path()).ok());
    let newest = archives.max_by_key(|archive| archive.campaign().started).ok_or_else(|| {
        Failure::input(format!(
            "{CAMPAIGNS}/ has no archive; name one, or make one with `gatedrift run`"
        ))
    })?;
    crate::output::note(&format!("reading {}, the newest archive", newest.root()));
    Ok(newest.root().into())
}
