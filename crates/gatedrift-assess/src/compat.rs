//! Released names that have a successor. Nothing in gatedrift uses them.

use crate::{CurrentError, Options};
use camino::Utf8PathBuf;
use gatedrift_archive::{Archive, Digest, File};
use gatedrift_archive::{AttemptDir, TrialId};
use gatedrift_spec::Scenario;
use serde::Serialize;

use crate::assessment::{Assessor, CheckNote, EventTimeline};
pub use crate::compare::{CellKey as Place, LadderStop as Stop};
use crate::evidence::{EventDetail, Status, What};
use crate::grade::{Mark, TimelineEvent};

/// An [`EventTimeline`] without its programs and edits.
#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub trial: TrialId,
    /// From 1.
    pub attempt: u32,
    /// Relative to the archive.
    pub dir: Utf8PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    /// Each check on this attempt alone. Whether a pass counts is for the gate to say, in the cell.
    pub checks: Vec<CheckNote>,
    pub moments: Vec<Moment>,
    /// The end of the host's stderr, if the attempt is not valid.
    pub stderr: Option<String>,
}

/// A [`TimelineEvent`] that is neither a program nor an edit.
#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    /// The user's turn, from 1; 0 where an unfinished attempt does not say.
    pub turn: u32,
    pub what: What,
    pub marks: Vec<Mark>,
}

impl Assessor {
    #[deprecated(note = "use `event_timelines`, which has programs and edits too")]
    pub fn timelines(&self, trial: &TrialId, attempts: &[AttemptDir]) -> Vec<Timeline> {
        self.event_timelines(trial, attempts).into_iter().map(Timeline::from).collect()
    }
}

impl From<EventTimeline> for Timeline {
    fn from(timeline: EventTimeline) -> Self {
        let EventTimeline { trial, attempt, dir, status, reason, checks, events, stderr, .. } =
            timeline;
        let moment = |TimelineEvent { turn, what, marks, .. }| match what {
            EventDetail::Exchange(what) => Some(Moment { turn, what, marks }),
            _ => None,
        };
        let moments = events.into_iter().filter_map(moment).collect();
        Self { trial, attempt, dir, status, reason, checks, moments, stderr }
    }
}

impl From<Timeline> for EventTimeline {
    fn from(timeline: Timeline) -> Self {
        let Timeline { trial, attempt, dir, status, reason, checks, moments, stderr } = timeline;
        let events = moments.into_iter().map(TimelineEvent::from).collect();
        Self { trial, attempt, dir, status, reason, reused: None, checks, events, stderr }
    }
}

impl From<Moment> for TimelineEvent {
    fn from(Moment { turn, what, marks }: Moment) -> Self {
        Self { turn, what: EventDetail::Exchange(what), marks, under: None }
    }
}

impl Assessor {
    #[deprecated = "use `with_current`, which notices more changes"]
    pub fn current(
        archive: &Archive,
        now: &[Scenario],
        options: &Options,
    ) -> Result<Self, CurrentError> {
        let then: Vec<Scenario> = archive.scenarios()?;
        let pairs =
            then.iter().filter_map(|old| Some((old, now.iter().find(|it| it.id == old.id)?)));
        let drift = pairs.flat_map(|(then, now)| changes(archive, then, now));
        Self::with_checks_of(archive, now, drift.collect(), options)
    }
}

/// What an agent would be given differently today.
fn changes(archive: &Archive, then: &Scenario, now: &Scenario) -> Vec<String> {
    let stubs = |scenario: &Scenario| {
        let mut setup = scenario.stubs.clone();
        // Where a pack's file is says nothing of what it does.
        setup.packs.iter_mut().for_each(|pack| pack.origin.clear());
        Digest::of(&setup)
    };
    let parts = [
        ("what the user says in", (&then.turns, &then.user) != (&now.turns, &now.user)),
        ("a stub of", stubs(then) != stubs(now)),
        ("the skill of", skill_changed(archive, now)),
    ];
    let changed = parts.into_iter().filter(|(_, changed)| *changed);
    changed.map(|(part, _)| format!("{part} {} has changed", now.id)).collect()
}

/// Whether no version in the archive has its files as they are in the working tree.
fn skill_changed(archive: &Archive, now: &Scenario) -> bool {
    let staged = archive.campaign().scenario(&now.id).map_or(&[][..], |plan| &plan.skills);
    let Some(skill) = &now.skill else { return !staged.is_empty() };
    !staged.iter().filter_map(|staged| archive.tree(&staged.tree).ok()).any(|tree| {
        tree.files().all(|(path, file)| {
            File::read(&skill.dir.join(path)).is_ok_and(|now| now.bytes == file.bytes)
        })
    })
}
