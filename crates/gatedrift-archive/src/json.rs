//! The archive's JSON files.

use std::fs;

use camino::Utf8Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::file::read_at_most;
use crate::{Error, Redactor};

/// The most that is read of a plan, a record or a verdict.
pub(crate) const RECORD_LIMIT: u64 = 256 << 20;

pub fn read_json<T: DeserializeOwned>(path: &Utf8Path) -> Result<T, Error> {
    let bytes = read_at_most(path, RECORD_LIMIT).map_err(Error::read(path))?;
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map_err(|error| Error::Damaged { path: path.into(), detail: error.to_string() })
}

/// Every record is written here, so none can be stored with a secret in it.
pub fn write_json(
    path: &Utf8Path,
    value: &impl Serialize,
    redactor: &Redactor,
) -> Result<(), Error> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).map_err(Error::write(parent))?;
    }
    let mut json = serde_json::json!(value);
    redactor.json(&mut json);
    write_atomically(path, format!("{json:#}\n").as_bytes())
}

/// Readers see all of the file or none of it, wherever the process is killed.
pub(crate) fn write_atomically(path: &Utf8Path, bytes: &[u8]) -> Result<(), Error> {
    let partial = path.with_extension("partial");
    fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path)).map_err(Error::write(path))
}
