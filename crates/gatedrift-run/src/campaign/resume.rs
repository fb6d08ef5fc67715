//! `--resume`: whether an archive can be continued, and which others it takes trials from.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, Campaign, Difference, Fingerprint, Part};

use crate::Error;
use crate::private::absolute;

/// The archives to take trials over from. A resumed run goes on with those that it began with.
pub(super) fn sources(
    named: &[Utf8PathBuf],
    out: &Utf8Path,
    resumes: bool,
) -> Result<Vec<Utf8PathBuf>, Error> {
    if named.iter().any(|path| absolute(path) == absolute(out)) {
        let remedy = "to add to it, use --resume alone; or choose another --out";
        return Err(Error::Refused(format!("{out} cannot reuse its own trials; {remedy}")));
    }
    let mut sources = named.to_vec();
    if resumes {
        sources.extend(
            Archive::open(out)?.campaign().reuses.iter().filter(|it| Archive::exists(it)).cloned(),
        );
    }
    let mut seen = BTreeSet::new();
    sources.retain(|path| seen.insert(absolute(path)));
    Ok(sources)
}

/// The archive, if `now` would add only trials that can be pooled with its own.
pub(super) fn continued(
    out: &Utf8Path,
    now: &Campaign,
    inputs: &Fingerprint,
) -> Result<Archive, Error> {
    let before = Archive::open(out)?;
    let part = |campaign: &Campaign| match &campaign.part {
        Part::Whole => "the whole campaign".into(),
        Part::Shard(shard) => format!("shard {}/{}", shard.index, shard.of),
        Part::Merged { .. } => "merged shards".to_owned(),
    };
    let mut changes = before.fingerprint()?.differences(inputs);
    changes.extend(Difference::of("what it holds", [before.campaign(), now].map(part)));
    if changes.is_empty() {
        return Ok(before);
    }
    let changes: String = changes.iter().map(|change| format!("  {change}\n")).collect();
    Err(Error::Refused(format!(
        "{out} cannot be resumed, since its trials and new ones would not be alike:\n{changes}\
         Restore these, and give the flags that it was started with; or choose another --out"
    )))
}
