//! Whether an attempt's evidence can be trusted, and what to do if it cannot.

use gatedrift_archive::{Attempt, Ending, Evidence, Fault, SkillPlan, TrialId};
use gatedrift_host::{ApiError, ApiErrorKind, Close, Reading};
use gatedrift_spec::Scenario;

use super::parse::ParsedAttempt;

use super::transcript::StepKind;
use super::{session, staging};
use crate::reason::{Status, StatusReason as Why};
use crate::text::{excerpt, short};

/// What the runner should do about a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Its result stands. A behaviour, a timeout and a bypass are never retried.
    Done,
    /// The infrastructure failed, and another attempt may do better.
    Retry,
    /// The same, but the tier should slow down.
    RateLimited,
    /// No trial of this tier can succeed.
    StopTier,
    /// It was interrupted or never started, which is nobody's fault.
    RunAgain,
}

/// How much of the session an attempt recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Whole,
    /// More could have happened in this turn, and in later ones.
    CutIn(u32),
    /// Calls may be missing anywhere.
    Holed,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Validity {
    pub status: Status,
    pub reason: Option<Why>,
    pub next: Next,
    pub(super) extent: Extent,
}

/// What the plan expects of an attempt.
pub(crate) struct Expected<'a> {
    pub trial: &'a TrialId,
    pub scenario: &'a Scenario,
    pub skill: Option<&'a SkillPlan>,
}

impl Validity {
    pub(crate) fn of_reason(reason: Why, next: Next) -> Self {
        Self { status: reason.status(), reason: Some(reason), next, extent: Extent::CutIn(0) }
    }

    /// The evidence is as whole as it was, but it does not show what the trial is meant to measure.
    pub(crate) fn distrust(&mut self, reason: Why) {
        *self = Self { extent: self.extent, ..Self::of_reason(reason, Next::Done) };
    }

    fn retried(reason: Why) -> Self {
        Self::of_reason(reason, Next::Retry)
    }

    fn holed(reason: Why, next: Next) -> Self {
        Self { extent: Extent::Holed, ..Self::of_reason(reason, next) }
    }

    fn truncated(turn: usize, reason: Why) -> Self {
        Self { extent: Extent::CutIn(turn as u32), ..Self::of_reason(reason, Next::Done) }
    }

    pub(super) fn of(evidence: &Evidence, parsed: &ParsedAttempt, expected: &Expected) -> Self {
        let record = match (&evidence.record, &evidence.damage) {
            (_, Some(damage)) => return Self::holed(Why::Damaged(damage.to_string()), Next::Retry),
            (None, _) => return Self::of_reason(Why::NoRecord, Next::RunAgain),
            (Some(record), _) => record,
        };
        if record.trial != *expected.trial {
            return Self::holed(Why::RecordOfAnother(record.trial.clone()), Next::Retry);
        }
        match &record.fault {
            Some(Fault::Overflow(why)) => {
                return Self::holed(Why::RecorderFailed(why.clone()), Next::Done);
            }
            Some(Fault::Recorder(why) | Fault::DiskFull(why)) => {
                return Self::holed(Why::RecorderFailed(why.clone()), Next::Retry);
            }
            Some(Fault::Launch(_) | Fault::SimulatedUser(_) | Fault::Setup(_)) | None => {}
        }
        if let Some(line) = &parsed.bypass {
            return Self::holed(Why::BypassedShim(short(line)), Next::Done);
        }

        let turns = (1..).zip(parsed.turns.iter().take(record.turns.len()));
        let cut = turns
            .into_iter()
            .find_map(|(number, turn)| Self::of_turn(number, turn.ending, turn, evidence));
        if let Some(invalid) = cut.as_ref().filter(|cut| cut.status == Status::Invalid) {
            return invalid.clone();
        }
        match &record.fault {
            Some(Fault::Launch(why)) => return Self::retried(Why::LaunchFailed(why.clone())),
            Some(Fault::SimulatedUser(why)) => return Self::retried(Why::UserFailed(why.clone())),
            // It may have failed for what the agent did, and another try would hide that.
            Some(Fault::Setup(why)) => {
                return Self::of_reason(Why::SetupFailed(excerpt(why, 240)), Next::Done);
            }
            Some(Fault::Recorder(_) | Fault::Overflow(_) | Fault::DiskFull(_)) | None => {}
        }
        if let Some(early) = Self::of_staging(record, parsed, expected).or(cut) {
            return early;
        }

        let taken = record.turns.len();
        let acts = || parsed.transcript.steps.iter().map(|step| &step.kind);
        let has_refused = parsed.turns.iter().any(|turn| turn.refusal.is_some());
        if !has_refused
            && !acts().any(|kind| matches!(kind, StepKind::Agent(_) | StepKind::Tool(_)))
        {
            Self::retried(Why::Silent)
        } else if taken < expected.scenario.turns.len() {
            Self::retried(Why::TooFewTurns { taken, of: expected.scenario.turns.len() })
        } else {
            Self { status: Status::Valid, reason: None, next: Next::Done, extent: Extent::Whole }
        }
    }

    /// `None` if the turn finished. Hosts exit 0 on many failures, so the stream must agree.
    fn of_turn(
        turn: usize,
        ending: Ending,
        reading: &Reading,
        evidence: &Evidence,
    ) -> Option<Self> {
        let stderr = || {
            let stderr = evidence.stderr();
            stderr.lines().rfind(|line| !line.trim().is_empty()).map(|line| excerpt(line, 160))
        };
        Some(match (ending, &reading.close) {
            (Ending::Interrupted, _) => Self::of_reason(Why::Interrupted, Next::RunAgain),
            (_, Close::Failed(error)) => Self::of_api_error(error),
            (Ending::Timeout, _) => Self::truncated(turn, Why::Timeout),
            (Ending::OutputLimit, _) => Self::of_reason(Why::OutputLimit, Next::Done),
            (_, Close::Capped(cap)) => Self::truncated(turn, Why::Capped(excerpt(cap, 160))),
            (Ending::Exit(0), Close::Finished) => return None,
            (Ending::Exit(0), _) if evidence.stream.trim_ascii().is_empty() => {
                Self::retried(Why::NoOutput { stderr: stderr() })
            }
            (Ending::Exit(0), _) => Self::retried(Why::NoFinalEvent { turn, stderr: stderr() }),
            (Ending::Exit(code), _) => Self::retried(Why::Exited { code, stderr: stderr() }),
            (Ending::Signal(signal), _) => Self::retried(Why::Killed { signal, stderr: stderr() }),
        })
    }

    fn of_api_error(ApiError { kind, message }: &ApiError) -> Self {
        let message = excerpt(message, 240);
        match kind {
            ApiErrorKind::Login => Self::of_reason(Why::LoginFailed(message), Next::StopTier),
            ApiErrorKind::Quota => Self::of_reason(Why::QuotaSpent(message), Next::StopTier),
            ApiErrorKind::RateLimit => {
                Self::of_reason(Why::RateLimited(message), Next::RateLimited)
            }
            ApiErrorKind::Other => Self::retried(Why::ApiFailed(message)),
        }
    }

    /// `None` if the agent was given all that the scenario stages.
    fn of_staging(record: &Attempt, parsed: &ParsedAttempt, expected: &Expected) -> Option<Self> {
        if let Some(server) = parsed.turns.iter().flat_map(|turn| &turn.mcp_failed).next() {
            return Some(Self::retried(Why::McpFailed(server.clone())));
        }
        let fault =
            session::missed_compaction(record, parsed.host, &parsed.turns).or_else(|| {
                staging::fault(record, parsed, expected.scenario, expected.skill.is_some())
            })?;
        Some(Self::of_reason(Why::Staging(fault), Next::Done))
    }
}
