//! `--reuse`: which trials of earlier archives can stand in for planned ones.
//!
//! How a trial went plays no part in that, so reusing is never a way to roll a failure again.

use std::collections::{BTreeMap, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::trace::{Trace, Watchlist};
use gatedrift_archive::{
    Archive, AttemptDir, Campaign, Change, Difference, Error, Fingerprint, Slot, TrialId,
};
use gatedrift_spec::Scenario;

/// An archive that trials may be taken from.
struct Source {
    archive: Archive,
    fingerprint: Fingerprint,
    /// By the name that each trial has in the new campaign.
    attempts: HashMap<TrialId, Earlier>,
}

/// A trial of a source.
struct Earlier {
    slot: Slot,
    attempts: Vec<AttemptDir>,
}

/// What will be taken over, and why the rest will not.
#[derive(Default)]
pub(super) struct Reuse {
    /// Oldest first, so that the order in which they were named cannot choose among results.
    sources: Vec<Source>,
    /// Each trial's position in `sources`.
    taken: BTreeMap<TrialId, usize>,
    /// The number of trials that must run, by reason.
    left: BTreeMap<String, usize>,
}

impl Reuse {
    /// `resumed` is the campaign's own archive, if it exists already.
    pub(super) fn find(
        paths: &[Utf8PathBuf],
        campaign: &Campaign,
        fingerprint: &Fingerprint,
        scenarios: &[Scenario],
        resumed: Option<&Archive>,
    ) -> Result<Self, Error> {
        let mut sources: Vec<_> =
            paths.iter().map(|it| Source::open(it, campaign)).collect::<Result<_, _>>()?;
        sources.sort_by_key(|source| source.archive.campaign().started);
        let mut reuse = Self { sources, ..Self::default() };
        if paths.is_empty() {
            return Ok(reuse);
        }
        let slots = campaign.slots();
        let own = resumed.map(|archive| archive.attempts(&slots)).transpose()?.unwrap_or_default();
        let mut watchlists = HashMap::new();
        for (position, slot) in slots.iter().enumerate() {
            let id = &slot.id.scenario;
            let watchlist =
                watchlists.entry(id).or_insert_with(|| Scenario::watchlist_in(scenarios, id));
            let obstacles: Vec<_> = reuse
                .sources
                .iter()
                .map(|source| source.obstacle(slot, fingerprint, watchlist))
                .collect();
            let own = own.get(position).map_or(&[][..], Vec::as_slice);
            let may_take = |source: usize| {
                resumed.is_none_or(|it| reuse.sources[source].continues(it, &slot.id, own))
            };
            match obstacles.iter().position(Option::is_none) {
                Some(source) if may_take(source) => {
                    reuse.taken.insert(slot.id.clone(), source);
                }
                None if own.is_empty() => {
                    // The newest archive that has the trial explains best what has changed.
                    let why = obstacles.into_iter().flatten().rfind(|why| why != NOT_THERE);
                    *reuse.left.entry(why.unwrap_or_else(|| NOT_THERE.into())).or_default() += 1;
                }
                _ => {}
            }
        }
        Ok(reuse)
    }

    pub(super) fn takes(&self, trial: &TrialId) -> bool {
        self.taken.contains_key(trial)
    }

    /// Copies what `archive` still lacks. It can be cut off at any point, and done again.
    pub(super) fn copy_into(&self, archive: &Archive) -> Result<(), Error> {
        for source in &self.sources {
            archive.take_over_verdicts(&source.archive)?;
        }
        for (trial, &source) in &self.taken {
            let source = &self.sources[source];
            let is_missing =
                |attempt: &&AttemptDir| !archive.root().join(trial.dir(attempt.number)).exists();
            for attempt in source.attempts_of(trial).iter().filter(is_missing) {
                archive.take_over(&source.archive, attempt, trial)?;
            }
        }
        Ok(())
    }

    /// Lines for the plan.
    pub(super) fn describe(&self, campaign: &Campaign) -> Vec<String> {
        let mut lines = Vec::new();
        for (position, Source { archive, .. }) in self.sources.iter().enumerate() {
            let count = self.taken.values().filter(|&&source| source == position).count();
            let date = archive.campaign().started.strftime("%Y-%m-%d");
            lines.push(format!("{} from {}, a campaign of {date}", trials(count), archive.root()));
        }
        lines.extend(self.left.iter().map(|(why, &count)| format!("not {}: {why}", trials(count))));
        let slots = campaign.slots();
        for tier in campaign.tiers.iter().filter(|tier| !tier.scripted) {
            let of_tier = || slots.iter().filter(|slot| slot.id.tier == tier.name);
            let name = &tier.name;
            if of_tier().all(|slot| self.takes(&slot.id)) {
                lines.push(format!(
                    "no trial of {name} will run, so it is unknown whether the same model answers now"
                ));
            } else if of_tier().any(|slot| self.takes(&slot.id)) {
                lines.push(format!(
                    "if a new trial of {name} names another model, its reused trials are run again"
                ));
            }
        }
        lines
    }
}

const NOT_THERE: &str = "no such trial was run before";

fn trials(n: usize) -> String {
    gatedrift_report::count(n, "trial")
}

impl Source {
    fn open(path: &Utf8Path, now: &Campaign) -> Result<Self, Error> {
        let archive = Archive::open(path)?;
        let slots = archive.campaign().slots();
        let attempts = archive.attempts(&slots)?;
        // A campaign with no variants is like the first of one that has some, as after `--pressure`.
        let [old, new] =
            [archive.campaign(), now].map(|it| it.variants.first().map(|it| it.name.clone()));
        let is_renamed = |id: &TrialId| id.variant == old && (old.is_none() || new.is_none());
        let attempts = slots.into_iter().zip(attempts).map(|(slot, attempts)| {
            let variant = if is_renamed(&slot.id) { &new } else { &slot.id.variant }.clone();
            (TrialId { variant, ..slot.id.clone() }, Earlier { slot, attempts })
        });
        Ok(Self { fingerprint: archive.fingerprint()?, attempts: attempts.collect(), archive })
    }

    fn attempts_of(&self, trial: &TrialId) -> &[AttemptDir] {
        self.attempts.get(trial).map_or(&[], |earlier| &earlier.attempts)
    }

    /// Why its trial cannot stand in for the planned one, if it cannot.
    fn obstacle(&self, slot: &Slot, now: &Fingerprint, watchlist: &Watchlist) -> Option<String> {
        let found = self.attempts.get(&slot.id);
        let Some(Earlier { slot: own, attempts }) =
            found.filter(|it| it.slot.role == slot.role && !it.attempts.is_empty())
        else {
            return Some(NOT_THERE.into());
        };
        let changes = self.fingerprint.trial_differences(&own.id, now, &slot.id.variant);
        if !changes.is_empty() {
            let changed = Vec::from_iter(changes.iter().map(|it| it.what.as_str())).join(" and ");
            let parts = Vec::from_iter(changes.iter().flat_map(|it| it.parts.clone()));
            return Some(format!("{changed} changed{}", Difference::name_parts(&parts)));
        }
        let lacks_files = |attempt: &AttemptDir| {
            let scope = Trace::read(&self.archive.root().join(&attempt.path)).scope;
            !scope.unwrap_or_default().watchlist.covers(watchlist)
        };
        if !Watchlist::default().covers(watchlist) && attempts.iter().any(lacks_files) {
            return Some("a check now names reads or outside edits that were not watched".into());
        }
        let is_whole =
            (1..).zip(attempts).all(|(n, it)| it.number == n && self.is_intact(&own.id, it));
        (!is_whole).then(|| format!("the record in {} is damaged", self.archive.root()))
    }

    fn is_intact(&self, trial: &TrialId, attempt: &AttemptDir) -> bool {
        let evidence = self.archive.evidence(attempt);
        let is_kept = |(path, change): (&String, &Change)| {
            !matches!(change, Change::Written { .. }) || evidence.written(path).is_some()
        };
        let record = evidence.record.as_ref();
        evidence.damage.is_none()
            && record.is_none_or(|it| it.trial == *trial && it.changes.iter().all(is_kept))
    }

    /// Whether all that `archive` has of a trial was taken from here, so that the rest may follow.
    fn continues(&self, archive: &Archive, trial: &TrialId, own: &[AttemptDir]) -> bool {
        let theirs = self.attempts_of(trial);
        let started = |archive: &Archive, attempt: &AttemptDir| {
            archive.evidence(attempt).record.map(|it| it.started)
        };
        let is_copy = |attempt: &AttemptDir| {
            let is_original = |it: &&AttemptDir| it.number == attempt.number;
            archive.reused(attempt).is_some()
                && theirs
                    .iter()
                    .find(is_original)
                    .is_some_and(|it| started(&self.archive, it) == started(archive, attempt))
        };
        let here = |it: &AttemptDir| AttemptDir { number: it.number, path: trial.dir(it.number) };
        own.iter().all(is_copy) && !theirs.iter().any(|it| archive.is_superseded(&here(it)))
    }
}
