//! Joins the shards of a campaign into one archive. The shards are only read.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::archive::{HALTS, INPUTS, VERDICTS, write_git_rules, write_plan};
use crate::copy::copy_folder;
use crate::{Archive, Campaign, Difference, Error, FORMAT, Lock, Part};

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(
        "{first} and {second} are not shards of one campaign; they differ in\n{}\
         run every shard from the same files, with the same flags and host versions",
        differences.iter().map(|difference| format!("  {difference}\n")).collect::<String>()
    )]
    Mismatch { first: Utf8PathBuf, second: Utf8PathBuf, differences: Vec<Difference> },
    #[error(
        "{first} and {second} both hold shard {index}/{of}, whose trials would count twice; \
         leave one out"
    )]
    Duplicate { first: Utf8PathBuf, second: Utf8PathBuf, index: u32, of: u32 },
    #[error(transparent)]
    Archive(#[from] Error),
}

impl Part {
    /// The number of shards in the campaign, and the ones that are here.
    fn shards(&self) -> (u32, Vec<u32>) {
        match self {
            Self::Whole => (1, vec![1]),
            Self::Shard(shard) => (shard.of, vec![shard.index]),
            Self::Merged { of, present } => (*of, present.clone()),
        }
    }

    /// The shards that a merged archive answers for, but lacks.
    pub fn missing(&self) -> Vec<u32> {
        let Self::Merged { of, present } = self else { return Vec::new() };
        (1..=*of).filter(|index| !present.contains(index)).collect()
    }
}

impl Archive {
    /// Copies this archive and `others` into a new one at `out`. Any of them may be a merge itself.
    pub fn merge(&self, others: &[Self], out: &Utf8Path) -> Result<Self, MergeError> {
        let campaign = self.merged_plan(others)?;
        Self::check_vacant(out)?;
        let _lock = Lock::take(out)?;
        write_git_rules(out)?;

        let mut halts = Vec::new();
        for shard in [self].into_iter().chain(others) {
            // Each shard has what its own setups made.
            copy_folder(&shard.root().join(INPUTS), &out.join(INPUTS))?;
            shard.copy_results(out)?;
            halts.extend(shard.halts().iter().map(|halt| format!("{}\n", serde_json::json!(halt))));
        }
        if !halts.is_empty() {
            fs::write(out.join(HALTS), halts.concat()).map_err(Error::write(&out.join(HALTS)))?;
        }
        // Last, so that a merge that was cut short is not taken for an archive.
        write_plan(out, &campaign, &self.fingerprint()?, &self.redactor())?;
        Ok(Self::open(out)?)
    }

    fn merged_plan(&self, others: &[Self]) -> Result<Campaign, MergeError> {
        let mut plan = Campaign { format: FORMAT, ..self.campaign().clone() };
        let (of, _) = plan.part.shards();
        let fingerprint = self.fingerprint()?;
        let mut holders: BTreeMap<u32, &Self> = BTreeMap::new();
        for shard in [self].into_iter().chain(others) {
            let (theirs, second) = (shard.campaign(), shard.root().to_owned());
            let (their_count, indices) = theirs.part.shards();
            let mut differences = fingerprint.differences(&shard.fingerprint()?);
            differences.extend(Difference::of("the number of shards", [of, their_count]));
            if !differences.is_empty() {
                let first = self.root().into();
                return Err(MergeError::Mismatch { first, second, differences });
            }
            for index in indices {
                if let Some(first) = holders.insert(index, shard) {
                    let first = first.root().into();
                    return Err(MergeError::Duplicate { first, second, index, of });
                }
            }
            // The merged plan claims only what is true of every shard.
            plan.started = plan.started.min(theirs.started);
            plan.probed.retain(|tool| theirs.probed.contains(tool));
            plan.probed_events.retain(|event| theirs.probed_events.contains(event));
            plan.git = plan.git.zip(theirs.git.as_ref()).and_then(|(mut ours, theirs)| {
                ours.dirty |= theirs.dirty;
                (ours.commit == theirs.commit).then_some(ours)
            });
        }
        plan.part = Part::Merged { of, present: holders.into_keys().collect() };
        Ok(plan)
    }

    /// Copies only the trials that are this archive's to give.
    fn copy_results(&self, out: &Utf8Path) -> Result<(), Error> {
        let (_, present) = self.campaign().part.shards();
        let mut slots = self.campaign().slots();
        slots.retain(|slot| present.contains(&slot.shard));
        for attempt in self.attempts(&slots)?.into_iter().flatten() {
            copy_folder(&self.root().join(&attempt.path), &out.join(&attempt.path))?;
        }
        match self.root().join(VERDICTS) {
            verdicts if verdicts.exists() => copy_folder(&verdicts, &out.join(VERDICTS)),
            _ => Ok(()),
        }
    }
}
