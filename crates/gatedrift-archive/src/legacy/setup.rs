//! Format 2 kept what `setup` did in each attempt's own folder, as it keeps the agent's changes.

use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::changes::{CHANGES, Change, FolderChanges};
use crate::file::{STAGING_LIMIT, read_at_most};
use crate::json::{RECORD_LIMIT, read_json};
use crate::tree::{is_plain_path, stored_name};
use crate::{Digest, File, Tree};

const DIR: &str = "setup";
const RECORD: &str = "changes.json";

/// Covers all that the setup did; `None` if there was none.
pub(crate) fn digest(attempt: &Utf8Path) -> Option<Digest> {
    let record = read_at_most(attempt.join(DIR).join(RECORD), RECORD_LIMIT).ok()?;
    Some(Digest::of_bytes(&record))
}

pub(crate) fn after(attempt: &Utf8Path, fixture: &Tree) -> Result<Tree, String> {
    let dir = attempt.join(DIR);
    let (files, folders): (BTreeMap<String, Change>, FolderChanges) =
        read_json(&dir.join(RECORD)).map_err(|it| it.to_string())?;
    let mut tree = fixture.clone();
    folders.removed.iter().for_each(|folder| tree.remove_all(folder));
    folders.made.iter().filter(|it| is_plain_path(it)).for_each(|it| tree.insert_dir(it));
    for (path, change) in files.iter().filter(|(path, _)| is_plain_path(path)) {
        tree.remove(path);
        match change {
            Change::Written { sha256, executable } => {
                let bytes = read_at_most(dir.join(CHANGES).join(stored_name(path)), STAGING_LIMIT);
                let bytes = bytes.ok().filter(|bytes| Digest::of_bytes(bytes) == *sha256);
                let bytes = bytes.ok_or_else(|| format!("the setup's {path} is damaged"))?;
                tree.insert(path, File { bytes: bytes.into(), executable: *executable });
            }
            Change::Link(target) => tree.insert_link(path, target),
            Change::NotKept => return Err(format!("the archive does not hold the setup's {path}")),
            Change::Removed => {}
        }
    }
    Ok(tree)
}
