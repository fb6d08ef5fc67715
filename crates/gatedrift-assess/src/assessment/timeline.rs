//! One attempt as it unfolded, with the evidence for each grade marked.

use camino::Utf8PathBuf;
use gatedrift_archive::{AttemptDir, TrialId};
use serde::Serialize;

use super::assessor::Assessor;
use crate::evidence::Status;
use crate::grade::{CheckKind, Finding, Grade, Mark, TimelineEvent};
use crate::text::tail;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EventTimeline {
    pub trial: TrialId,
    /// From 1.
    pub attempt: u32,
    /// Relative to the archive.
    pub dir: Utf8PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    /// Each check on this attempt alone. Whether a pass counts is for the gate to say, in the cell.
    pub checks: Vec<CheckNote>,
    #[serde(rename = "moments")]
    pub events: Vec<TimelineEvent>,
    /// The end of the host's stderr, if the attempt is not valid.
    pub stderr: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckNote {
    pub check: String,
    pub kind: CheckKind,
    pub grade: Grade,
    pub why: String,
}

impl Assessor {
    /// One timeline for each of a trial's attempts.
    pub fn event_timelines(&self, trial: &TrialId, attempts: &[AttemptDir]) -> Vec<EventTimeline> {
        let timeline = |dir: &AttemptDir| {
            let attempt = self.grader.attempt(trial, dir)?;
            let mut events = TimelineEvent::all_of(&attempt.transcript);
            let mut checks = Vec::new();
            for check in &attempt.planned.scenario.checks {
                let Finding { grade, why, mut cites, .. } = self.grader.grade(check, &attempt);
                cites.sort_by_key(|(step, _)| *step);
                cites.dedup();
                for (step, span) in cites {
                    let mark = Mark { check: check.id.clone(), grade, span };
                    events
                        .get_mut(step)
                        .into_iter()
                        .for_each(|event| event.marks.push(mark.clone()));
                }
                checks.push(CheckNote {
                    check: check.id.clone(),
                    kind: CheckKind::of(check),
                    grade,
                    why,
                });
            }
            let status = attempt.validity.status;
            let stderr = (status != Status::Valid).then(|| attempt.evidence.stderr());
            Some(EventTimeline {
                trial: trial.clone(),
                attempt: dir.number,
                dir: dir.path.clone(),
                status,
                reason: attempt.validity.reason,
                checks,
                events,
                stderr: stderr.filter(|it| !it.trim().is_empty()).map(|it| tail(&it, 2_000).into()),
            })
        };
        attempts.iter().filter_map(timeline).collect()
    }
}
