//! An archive's folder: the plan, a copy of the inputs, the attempts and the stored verdicts.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{ErrorKind, Write};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::file::read_at_most;
use crate::json::{RECORD_LIMIT, read_json, write_json};
use crate::progress::json_line;
use crate::verdicts::Verdicts;
use crate::{
    Campaign, Digest, Error, Evidence, FORMAT, Fingerprint, InputCopies, Redactor, Slot, Tree,
    TrialId, legacy,
};

pub(crate) const CAMPAIGN: &str = "campaign.json";
pub(crate) const INPUTS: &str = "inputs";
const SCENARIOS: &str = "inputs/scenarios.json";
const FINGERPRINT: &str = "inputs/fingerprint.json";
pub(crate) const HALTS: &str = "halts.jsonl";
pub(crate) const VERDICTS: &str = "verdicts";
const LOCK: &str = "campaign.lock";

/// Why planned trials were not launched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HaltReason {
    Interrupted,
    Budget {
        max_usd: f64,
    },
    /// The tier cannot run: a bad login, a spent quota, or a host that keeps failing.
    Tier {
        tier: String,
        why: String,
    },
    /// The control saw nothing on this tier, so its dependent was not paid for.
    Blind {
        tier: String,
        scenario: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halt {
    pub at: Timestamp,
    pub reason: HaltReason,
}

/// An attempt's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AttemptDir {
    pub number: u32,
    /// Relative to the archive.
    pub path: Utf8PathBuf,
}

/// The sole right to write to an archive. The system releases it however the process ends.
#[derive(Debug)]
pub struct Lock {
    root: Utf8PathBuf,
    _file: fs::File,
}

impl Lock {
    /// Locks `root`, which must be an archive, or a folder in which one could be made.
    pub fn take(root: &Utf8Path) -> Result<Self, Error> {
        if !Archive::exists(root) {
            Archive::check_vacant(root)?;
        }
        fs::create_dir_all(root).map_err(Error::write(root))?;
        let path = root.join(LOCK);
        let file = fs::File::options().append(true).create(true).open(&path);
        let file = file.map_err(Error::write(&path))?;
        match file.try_lock() {
            Ok(()) => Ok(Self { root: root.into(), _file: file }),
            Err(fs::TryLockError::WouldBlock) => Err(Error::Locked(root.into())),
            Err(fs::TryLockError::Error(error)) => Err(Error::write(&path)(error)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Archive {
    root: Utf8PathBuf,
    campaign: Campaign,
    /// What it has been told of secrets. Without it, only those of a known shape are removed.
    redactor: Option<Arc<Redactor>>,
}

impl Archive {
    /// Whether `root` is an archive, even a damaged one. Other programs have files called
    /// `campaign.json` too, so that alone does not make it one.
    pub fn exists(root: &Utf8Path) -> bool {
        let has = |name| root.join(name).exists();
        has(CAMPAIGN) && (has(SCENARIOS) || has(LOCK))
    }

    /// Whether a new archive could be made at `root`.
    pub fn check_vacant(root: &Utf8Path) -> Result<(), Error> {
        if Self::exists(root) {
            return Err(Error::AlreadyAnArchive(root.into()));
        }
        // A lock with no plan beside it is what a run leaves when it is killed while starting.
        let occupied = match fs::read_dir(root) {
            Ok(mut entries) => entries.next().is_some() && !root.join(LOCK).exists(),
            Err(_) => root.exists(),
        };
        if occupied || root.join("trials").exists() {
            Err(Error::NotEmpty(root.into()))
        } else {
            Ok(())
        }
    }

    /// Writes the inputs, then the plan, so that an archive that has a plan is whole.
    pub fn create(
        lock: &Lock,
        campaign: Campaign,
        fingerprint: &Fingerprint,
        scenarios: &impl Serialize,
        copies: &InputCopies,
    ) -> Result<Self, Error> {
        Self::check_vacant(&lock.root)?;
        let (root, redactor) = (&lock.root, &copies.redactor);
        write_git_rules(root)?;
        let mut stored = HashSet::new();
        for tree in copies.trees().filter(|tree| stored.insert(tree.digest())) {
            tree.store(&tree_dir(root, &tree.digest()), redactor)?;
        }
        write_json(&root.join(SCENARIOS), scenarios, redactor)?;
        write_plan(root, &campaign, fingerprint, redactor)?;
        Ok(Self { root: root.clone(), campaign, redactor: Some(redactor.clone()) })
    }

    pub fn open(root: &Utf8Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = root.join(CAMPAIGN);
        let campaign = match read_json::<Version>(&path) {
            Ok(Version { format }) if format > FORMAT => Err(Error::Newer { path, found: format }),
            Ok(Version { format }) if format <= legacy::LAST_FORMAT => legacy::plan::read(&path),
            Err(_) if !Self::exists(root) => Err(Error::NotAnArchive(root.into())),
            _ => read_json(&path),
        };
        Ok(Self { root: root.into(), campaign: campaign?, redactor: None })
    }

    /// The same archive, which removes these secrets from all that it writes.
    pub fn redacting(self, redactor: Arc<Redactor>) -> Self {
        Self { redactor: Some(redactor), ..self }
    }

    pub(crate) fn redactor(&self) -> Arc<Redactor> {
        self.redactor.clone().unwrap_or_else(Redactor::of_shapes)
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Whether `path` is one of the archive's own files.
    pub fn holds(&self, path: &Utf8Path) -> bool {
        let (Ok(root), Ok(path)) = (self.root.canonicalize(), path.canonicalize()) else {
            return false;
        };
        [CAMPAIGN, INPUTS, HALTS, VERDICTS, "trials"]
            .iter()
            .any(|own| path.starts_with(root.join(own)))
    }

    pub fn campaign(&self) -> &Campaign {
        &self.campaign
    }

    /// The scenarios, with their checks, as they were when the campaign started. `gatedrift-spec`
    /// decodes them.
    pub fn scenarios(&self) -> Result<Vec<serde_json::Value>, Error> {
        read_json(&self.root.join(SCENARIOS))
    }

    /// What its trials were given.
    pub fn fingerprint(&self) -> Result<Fingerprint, Error> {
        if self.campaign.format > legacy::LAST_FORMAT {
            return read_json(&self.root.join(FINGERPRINT));
        }
        let tree = |digest: &Digest| self.tree(digest).ok().filter(|it| it.digest() == *digest);
        legacy::fingerprint::read(
            &self.root.join(CAMPAIGN),
            &self.campaign,
            &self.scenarios()?,
            tree,
        )
    }

    /// A skill or a fixture, as it was staged.
    pub fn tree(&self, digest: &Digest) -> Result<Tree, Error> {
        let dir = tree_dir(&self.root, digest);
        Tree::load(&dir)?.map_or_else(|| legacy::files::tree(&dir, digest), Ok)
    }

    /// The attempts of each slot, oldest first. Folders are listed, not probed in turn, so that a
    /// deleted attempt does not hide later ones.
    pub fn attempts(&self, slots: &[Slot]) -> Result<Vec<Vec<AttemptDir>>, Error> {
        let mut listings: HashMap<Utf8PathBuf, HashMap<u32, Vec<u32>>> = HashMap::new();
        let mut attempts = |id: &TrialId| {
            let cell = id.dir(1).parent().map(Utf8Path::to_owned).unwrap_or_default();
            if !listings.contains_key(&cell) {
                listings.insert(cell.clone(), list_attempts(&self.root.join(&cell))?);
            }
            let numbers = listings[&cell].get(&id.index).into_iter().flatten();
            Ok(numbers.map(|&number| AttemptDir { number, path: id.dir(number) }).collect())
        };
        slots.iter().map(|slot| attempts(&slot.id)).collect()
    }

    pub fn evidence(&self, attempt: &AttemptDir) -> Evidence {
        Evidence::read(&self.root.join(&attempt.path))
    }

    pub fn verdict<T: DeserializeOwned>(&self, key: &Digest) -> Option<T> {
        Verdicts::at(&self.root.join(VERDICTS)).get(key)
    }

    pub fn store_verdict(&self, key: &Digest, verdict: &impl Serialize) -> Result<(), Error> {
        Verdicts::at(&self.root.join(VERDICTS)).store(key, verdict, &self.redactor())
    }

    /// Every halt of every run, oldest first. They explain missing trials, and decide nothing.
    pub fn halts(&self) -> Vec<Halt> {
        let log = read_at_most(self.root.join(HALTS), RECORD_LIMIT).unwrap_or_default();
        let lines = log.split(|&byte| byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    pub fn record_halt(&self, reason: HaltReason) -> Result<(), Error> {
        let path = self.root.join(HALTS);
        let mut halt = serde_json::json!(Halt { at: Timestamp::now(), reason });
        self.redactor().json(&mut halt);
        let file = fs::File::options().append(true).create(true).open(&path);
        file.and_then(|mut file| file.write_all(&json_line(&halt))).map_err(Error::write(&path))
    }
}

pub(crate) fn tree_dir(root: &Utf8Path, digest: &Digest) -> Utf8PathBuf {
    root.join(INPUTS).join(digest.short())
}

/// The plan goes last, since it is what makes a folder an archive.
pub(crate) fn write_plan(
    root: &Utf8Path,
    campaign: &Campaign,
    fingerprint: &Fingerprint,
    redactor: &Redactor,
) -> Result<(), Error> {
    // Its keys name variables and its values are digests, so it must not be taken for secrets.
    write_json(&root.join(FINGERPRINT), fingerprint, &Redactor::of_shapes())?;
    write_json(&root.join(CAMPAIGN), campaign, redactor)
}

/// Has git keep every file of the archive as it is, whatever the repository around it says.
pub(crate) fn write_git_rules(root: &Utf8Path) -> Result<(), Error> {
    let rules = [
        (".gitignore", "!*\n"),
        (".gitattributes", "* -text -filter -ident !working-tree-encoding\n"),
    ];
    rules.into_iter().try_for_each(|(name, rule)| {
        let path = root.join(name);
        fs::write(&path, rule).map_err(Error::write(&path))
    })
}

/// Attempt numbers by trial index, from folders named `INDEX.ATTEMPT`.
fn list_attempts(cell: &Utf8Path) -> Result<HashMap<u32, Vec<u32>>, Error> {
    let mut attempts: HashMap<u32, Vec<u32>> = HashMap::new();
    let entries = match fs::read_dir(cell) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(attempts),
        entries => entries.map_err(Error::read(cell))?,
    };
    for entry in entries {
        let name = entry.map_err(Error::read(cell))?.file_name();
        if let Some((index, number)) = name.to_str().and_then(|name| name.split_once('.'))
            && let (Ok(index), Ok(number)) = (index.parse(), number.parse())
        {
            attempts.entry(index).or_default().push(number);
        }
    }
    attempts.values_mut().for_each(|numbers| numbers.sort_unstable());
    Ok(attempts)
}
