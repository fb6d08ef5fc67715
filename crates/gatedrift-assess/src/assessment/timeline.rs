//! One attempt as it unfolded, with the evidence for each grade marked.

use camino::Utf8PathBuf;
use gatedrift_archive::{AttemptDir, TrialId};
use jiff::Timestamp;
use serde::Serialize;

use crate::evidence::AttemptEvidence;
use crate::grade::{CheckKind, Finding, Grade, Mark, TimelineEvent};
use crate::reason::{Reason, Status, StatusReason};
use crate::text::tail;

#[derive(Clone, Debug, Serialize)]
pub struct EventTimeline {
    pub trial: TrialId,
    /// From 1.
    pub attempt: u32,
    /// Relative to the archive.
    pub dir: Utf8PathBuf,
    pub status: Status,
    #[serde(skip)]
    pub reason: Option<StatusReason>,
    /// When it ran, if it was taken over from another archive.
    #[serde(rename = "reused_from", skip_serializing_if = "Option::is_none")]
    pub reused: Option<Timestamp>,
    /// Each check on this attempt alone. Whether a pass counts is for the gate to say, in the cell.
    #[serde(skip)]
    pub checks: Vec<CheckNote>,

    pub events: Vec<TimelineEvent>,
    /// The end of the host's stderr, if the attempt is not valid.
    pub stderr: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckNote {
    pub check: String,
    pub kind: CheckKind,
    pub grade: Grade,
    #[serde(skip)]
    pub why: Reason,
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
