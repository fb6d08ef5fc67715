//! Trials and verdicts that an archive took over from another. They are copies, so it stands alone.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::archive::{VERDICTS, tree_dir};
use crate::copy::copy_folder;
use crate::evidence::RECORD;
use crate::file::read_at_most;
use crate::json::{RECORD_LIMIT, read_json, write_atomically, write_json};
use crate::{Archive, AttemptDir, Digest, Error, Tree, TrialId};

/// The file that marks an attempt as taken over.
const MARK: &str = "reused.json";

/// The extension of the empty file that marks a verdict as taken over.
const VERDICT_MARK: &str = "reused";

/// Where an attempt goes that was taken over, and then found to be of another model.
const SUPERSEDED: &str = "superseded";

#[derive(Serialize, Deserialize)]
struct Mark {
    ran: Timestamp,
}

impl Archive {
    /// When the attempt ran, if it was taken over from another archive.
    pub fn reused(&self, attempt: &AttemptDir) -> Option<Timestamp> {
        read_json(&self.root().join(&attempt.path).join(MARK)).ok().map(|mark: Mark| mark.ran)
    }

    /// Whether an earlier campaign paid for the verdict.
    pub fn is_verdict_reused(&self, key: &Digest) -> bool {
        self.root().join(VERDICTS).join(format!("{key}.{VERDICT_MARK}")).exists()
    }

    /// Copies an attempt of `source`, as one of `trial`. It appears whole or not at all.
    pub fn take_over(
        &self,
        source: &Self,
        attempt: &AttemptDir,
        trial: &TrialId,
    ) -> Result<(), Error> {
        let target = self.root().join(trial.dir(attempt.number));
        let partial = Utf8PathBuf::from(format!("{target}.partial"));
        // What a killed run left half copied.
        let _ = fs::remove_dir_all(&partial);
        copy_folder(&source.root().join(&attempt.path), &partial)?;
        let record = source.evidence(attempt).record;
        if let Some(setup) = record.as_ref().and_then(|record| record.setup.as_ref()) {
            let dir = tree_dir(self.root(), &setup.files);
            if !Tree::is_stored(&dir) {
                source.tree(&setup.files)?.store(&dir, &self.redactor())?;
            }
        }
        if record.as_ref().is_some_and(|record| record.trial != *trial) {
            // As plain JSON, so that the record stays in the format that it was written in.
            let mut stored: serde_json::Value = read_json(&partial.join(RECORD))?;
            stored["trial"] = serde_json::json!(trial);
            write_json(&partial.join(RECORD), &stored, &self.redactor())?;
        }
        let started = record.map(|record| record.started);
        let ran = source.reused(attempt).or(started).unwrap_or(source.campaign().started);
        write_json(&partial.join(MARK), &Mark { ran }, &self.redactor())?;
        rename(&partial, &target)
    }

    /// Copies each verdict of `source` that this archive lacks.
    pub fn take_over_verdicts(&self, source: &Self) -> Result<(), Error> {
        let ours = self.root().join(VERDICTS);
        for entry in source.root().join(VERDICTS).read_dir_utf8().into_iter().flatten().flatten() {
            let target = ours.join(entry.file_name());
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            if !is_file || target.extension() != Some("json") || target.exists() {
                continue;
            }
            // A verdict that cannot be read counts as missing.
            let Ok(verdict) = read_at_most(entry.path(), RECORD_LIMIT) else { continue };
            let mark = target.with_extension(VERDICT_MARK);
            fs::create_dir_all(&ours)
                .and_then(|()| fs::write(&mark, ""))
                .map_err(Error::write(&mark))?;
            write_atomically(&target, &verdict)?;
        }
        Ok(())
    }

    /// Moves an attempt that was taken over out of its trial, which can then be run afresh.
    pub fn supersede(&self, attempt: &AttemptDir) -> Result<(), Error> {
        rename(&self.root().join(&attempt.path), &self.root().join(SUPERSEDED).join(&attempt.path))
    }

    pub fn is_superseded(&self, attempt: &AttemptDir) -> bool {
        self.root().join(SUPERSEDED).join(&attempt.path).exists()
    }
}

fn rename(from: &Utf8Path, to: &Utf8Path) -> Result<(), Error> {
    let folder = to.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::rename(from, to)).map_err(Error::write(to))
}
