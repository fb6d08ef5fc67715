//! Released names that have a successor. Nothing in gatedrift uses them.

use camino::Utf8PathBuf;
use gatedrift_archive::{AttemptDir, TrialId};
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
        let EventTimeline { trial, attempt, dir, status, reason, checks, events, stderr } =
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
        Self { trial, attempt, dir, status, reason, checks, events, stderr }
    }
}

impl From<Moment> for TimelineEvent {
    fn from(Moment { turn, what, marks }: Moment) -> Self {
        Self { turn, what: EventDetail::Exchange(what), marks, under: None }
    }
}
