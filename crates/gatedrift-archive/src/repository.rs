//! `repository.json`: the workspace's git repository as an attempt left it, for script checks.
//!
//! Its objects are kept one by one and uncompressed, so that secrets can be removed from them.

use std::collections::BTreeMap;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::file::{STAGING_LIMIT, read_at_most};
use crate::json::write_atomically;
use crate::progress::json_line;
use crate::{Bytes, Digest, Error, Redactor};

const REPOSITORY: &str = "repository.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    /// The text of `.git/HEAD`.
    pub head: String,
    /// Each ref's object, by the ref's full name.
    pub refs: BTreeMap<String, String>,
    /// How the index differs from `HEAD`, as `git update-index --index-info` takes it.
    pub staged: Vec<String>,
    /// By id. The files of `HEAD` that the workspace has unchanged are left out.
    pub objects: BTreeMap<String, GitObject>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitObject {
    /// Git's name for its type, such as `blob`.
    pub kind: String,
    pub content: Bytes,
}

/// An error says why the repository could not be read. Returns the file's digest.
pub(crate) fn keep(
    mut repository: Result<Repository, String>,
    dir: &Utf8Path,
    redactor: &Redactor,
) -> Result<Digest, Error> {
    for object in repository.iter_mut().flat_map(|it| it.objects.values_mut()) {
        object.content = redactor.bytes(&object.content.0).into_owned().into();
    }
    let json = redactor.bytes(&json_line(&repository)).into_owned();
    write_atomically(&dir.join(REPOSITORY), &json)?;
    Ok(Digest::of_bytes(&json))
}

/// The error says why the repository is missing.
pub(crate) fn read(dir: &Utf8Path, digest: &Digest) -> Result<Repository, String> {
    let json = read_at_most(dir.join(REPOSITORY), STAGING_LIMIT).ok();
    let json = json.filter(|json| Digest::of_bytes(json) == *digest);
    let kept = json.and_then(|json| serde_json::from_slice(&json).ok());
    kept.unwrap_or_else(|| Err(format!("{REPOSITORY} is missing or damaged")))
}
