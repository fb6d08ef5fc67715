//! One attempt as it unfolded, with the evidence for each grade marked.

use camino::Utf8PathBuf;
use gatedrift_archive::{AttemptDir, TrialId};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::evidence::{AttemptEvidence, EventDetail, Status};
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
    /// When it ran, if it was taken over from another archive.
    #[serde(rename = "reused_from", skip_serializing_if = "Option::is_none")]
    pub reused: Option<Timestamp>,
    /// Each check on this attempt alone. Whether a pass counts is for the gate to say, in the cell.
    pub checks: Vec<CheckNote>,
    #[serde(flatten, serialize_with = "moments_and_events")]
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

/// `moments` is the released list, which has no programs or edits. `events` has everything.
fn moments_and_events<S: Serializer>(
    events: &[TimelineEvent],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let moments = events.iter().filter(|event| matches!(event.what, EventDetail::Exchange(_)));
    serializer
        .collect_map([("moments", Vec::from_iter(moments)), ("events", Vec::from_iter(events))])
}

impl EventTimeline {
    /// `findings` has one for each of the scenario's checks.
    pub(super) fn of(
        trial: &TrialId,
        dir: &AttemptDir,
        attempt: &AttemptEvidence,
        findings: &[Finding],
    ) -> Self {
        let mut events = TimelineEvent::all_of(&attempt.transcript);
        let mut checks = Vec::new();
        for (check, finding) in attempt.planned.scenario.checks.iter().zip(findings) {
            let Finding { grade, why, mut cites, .. } = finding.clone();
            cites.sort_by_key(|(step, _)| *step);
            cites.dedup();
            for (step, span) in cites {
                if let Some(event) = events.get_mut(step) {
                    event.marks.push(Mark { check: check.id.clone(), grade, span });
                }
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
        Self {
            trial: trial.clone(),
            attempt: dir.number,
            dir: dir.path.clone(),
            status,
            reason: attempt.validity.reason.clone(),
            reused: attempt.reused,
            checks,
            events,
            stderr: stderr.filter(|it| !it.trim().is_empty()).map(|it| tail(&it, 2_000).into()),
        }
    }
}
