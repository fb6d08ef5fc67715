//! Stored verdicts, each under the digest of what was asked.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::json::{read_json, write_json};
use crate::{Digest, Error, Redactor};

/// A folder of judges' and scripts' verdicts.
#[derive(Debug)]
pub struct Verdicts(Utf8PathBuf);

impl Verdicts {
    pub(crate) fn at(dir: &Utf8Path) -> Self {
        Self(dir.into())
    }

    /// Makes a folder that is part of no archive.
    pub fn create(dir: &Utf8Path) -> Result<Self, Error> {
        fs::create_dir_all(dir).map_err(Error::write(dir))?;
        Ok(Self(dir.into()))
    }

    /// A verdict that cannot be read counts as missing.
    pub fn get<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        read_json(&self.path(key)).ok()
    }

    pub fn store(
        &self,
        key: &Digest,
        verdict: &impl Serialize,
        redactor: &Redactor,
    ) -> Result<(), Error> {
        write_json(&self.path(key), verdict, redactor)
    }

    fn path(&self, key: &Digest) -> Utf8PathBuf {
        self.0.join(format!("{key}.json"))
    }
}
