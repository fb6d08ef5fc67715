//! What an unfinished draft keeps in `.draft/`, so that it can go on after a kill.
//!
//! Each reply is stored under its number as it arrives. The ledger moves on to the next number only
//! once all that follows from a reply is on the disk, so a reply is never asked for twice.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Redactor, read_json, write_json};
use gatedrift_run::{Error, ModelReply};
use serde::{Deserialize, Serialize};

use super::proposal::Proposal;
use super::subject::RuleText;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The keys that stage what it is for.
    pub subject: String,
    /// The number of the reply that is to be read next.
    pub next_reply: usize,
    /// Of each reply that has been read.
    pub costs: Vec<Option<f64>>,
    /// The rules that are being asked about.
    pub batch: Option<Batch>,
    pub left_out: Vec<LeftOut>,
    pub written: Vec<String>,
    /// Each proposal that was given up, with its first fault.
    pub refused: Vec<(String, String)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Batch {
    /// A rule keeps its number in every round.
    pub rules: Vec<RuleText>,
    pub rounds_done: u32,
    /// Those of the last reply.
    pub rejections: Vec<Rejection>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Rejection {
    pub proposal: Proposal,
    pub faults: Vec<String>,
}

impl Rejection {
    /// Its name, and the start of its first fault.
    pub(super) fn in_brief(&self) -> (String, String) {
        let line = self.faults.iter().flat_map(|fault| fault.lines()).next().unwrap_or_default();
        (format!("{:.80}", self.proposal.name), format!("{line:.200}"))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct LeftOut {
    pub rule: RuleText,
    /// The model's. `None` if the rounds ran out.
    pub reason: Option<String>,
}

/// The folder `.draft/`.
pub(super) struct Store(Utf8PathBuf);

impl Store {
    pub(super) fn of(out: &Utf8Path) -> Self {
        Self(out.join(".draft"))
    }

    /// Where a proposal is tried. The user's ignore rules apply there as they will to the real files.
    pub(super) fn trial_dir(&self) -> Utf8PathBuf {
        self.0.join("trial")
    }

    pub(super) fn replies_dir(&self) -> Utf8PathBuf {
        self.0.join("replies")
    }

    fn ledger_path(&self) -> Utf8PathBuf {
        self.replies_dir().join("ledger.json")
    }

    fn reply_path(&self, number: usize) -> Utf8PathBuf {
        self.replies_dir().join(format!("{number:03}.json"))
    }

    /// Makes the folder. No other draft can use it until the file that is returned is closed.
    pub(super) fn lock(&self) -> Result<fs::File, Error> {
        let dir = self.replies_dir();
        let open = || {
            fs::create_dir_all(&dir)?;
            fs::write(dir.join(".gitignore"), "*\n")?;
            fs::File::create(dir.join("lock"))
        };
        let refusal =
            |why| Error::Refused(format!("cannot use {dir}: {why}; choose another --out"));
        let lock = open().map_err(|error| refusal(error.to_string()))?;
        lock.try_lock().map_err(|_| refusal("another draft is running there".into()))?;
        Ok(lock)
    }

    /// That of the unfinished draft, or else a new one.
    pub(super) fn ledger(&self, subject: String) -> Result<Ledger, Error> {
        let path = self.ledger_path();
        if !path.exists() {
            let next_reply = (1..).find(|number| !self.reply_path(*number).exists()).unwrap_or(1);
            return Ok(Ledger { subject, next_reply, ..Ledger::default() });
        }
        let ledger: Ledger = read_json(&path)?;
        if ledger.subject != subject {
            let other = ledger.subject.trim().replace('\n', ", ");
            return Err(Error::Refused(format!(
                "{} holds an unfinished draft for {other}; finish that one, or choose another --out",
                self.0
            )));
        }
        Ok(ledger)
    }

    /// What it has of the model's words was redacted when they arrived. Its rules are the user's
    /// own words, and must stay as they are to be found again.
    pub(super) fn save(&self, ledger: &Ledger) -> Result<(), Error> {
        let partial = self.ledger_path().with_extension("partial");
        let text = format!("{:#}\n", serde_json::json!(ledger));
        let save =
            fs::write(&partial, text).and_then(|()| fs::rename(&partial, self.ledger_path()));
        save.map_err(|error| Error::Machine(format!("cannot write {partial}: {error}")))
    }

    /// The replies stay, since they were paid for.
    pub(super) fn close(&self) -> Result<(), Error> {
        let path = self.ledger_path();
        fs::remove_file(&path)
            .map_err(|error| Error::Machine(format!("cannot remove {path}: {error}")))
    }

    pub(super) fn reply(&self, number: usize) -> Result<Option<ModelReply>, Error> {
        let path = self.reply_path(number);
        Ok(path.exists().then(|| read_json(&path)).transpose()?)
    }

    pub(super) fn keep(
        &self,
        number: usize,
        reply: &ModelReply,
        redactor: &Redactor,
    ) -> Result<(), Error> {
        Ok(write_json(&self.reply_path(number), reply, redactor)?)
    }
}
