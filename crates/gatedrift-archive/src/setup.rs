//! What a scenario's `setup` did to the workspace, kept apart from what the agent did.

use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::changes::{CHANGES, Change, FolderChanges, keep};
use crate::file::{STAGING_LIMIT, read_at_most};
use crate::json::{RECORD_LIMIT, read_json, write_json};
use crate::tree::{is_plain_path, stored_name};
use crate::{Digest, Error, Evidence, File, Redactor, Tree};

const DIR: &str = "setup";
const RECORD: &str = "changes.json";

type Record = (BTreeMap<String, Change>, FolderChanges);

pub(crate) fn keep_setup(
    start: &Tree,
    workspace: &Utf8Path,
    attempt_dir: &Utf8Path,
    redactor: &Redactor,
) -> Result<(), Error> {
    let dir = attempt_dir.join(DIR);
    let record: Record = keep(start, workspace, &dir, redactor)?;
    write_json(&dir.join(RECORD), &record, redactor)
}

impl Evidence {
    /// Covers all that the setup did; `None` if there was none.
    pub fn setup_digest(&self) -> Option<Digest> {
        read_at_most(self.dir.join(DIR).join(RECORD), RECORD_LIMIT)
            .ok()
            .map(|it| Digest::of_bytes(&it))
    }

    /// The workspace as the agent found it, in a scenario that has a `setup`. Files for which the
    /// archive had no room are left out. The error says what is missing or damaged.
    pub fn after_setup(&self, fixture: &Tree) -> Result<Tree, String> {
        let dir = self.dir.join(DIR);
        let (files, folders): Record = read_json(&dir.join(RECORD)).map_err(|it| it.to_string())?;
        let mut tree = fixture.clone();
        folders.removed.iter().for_each(|folder| tree.remove_all(folder));
        folders.made.iter().filter(|it| is_plain_path(it)).for_each(|it| tree.insert_dir(it));
        for (path, change) in files.iter().filter(|(path, _)| is_plain_path(path)) {
            tree.remove(path);
            match change {
                Change::Written { sha256, executable } => {
                    let bytes =
                        read_at_most(dir.join(CHANGES).join(stored_name(path)), STAGING_LIMIT);
                    let bytes = bytes.ok().filter(|bytes| Digest::of_bytes(bytes) == *sha256);
                    let bytes = bytes.ok_or_else(|| format!("the setup's {path} is damaged"))?;
                    tree.insert(path, File { bytes: bytes.into(), executable: *executable });
                }
                // A script check runs in this tree, and must not be led out of it.
                Change::Link(target) if !target.starts_with('/') => tree.insert_link(path, target),
                Change::Link(_) | Change::NotKept | Change::Removed => {}
            }
        }
        let escapes =
            tree.links().filter(|(path, _)| files.contains_key(*path) && tree.climbs_out(path));
        let escapes: Vec<String> = escapes.map(|(path, _)| path.into()).collect();
        escapes.iter().for_each(|path| tree.remove(path));
        Ok(tree)
    }
}
