//! Whether an attempt's evidence can be trusted, and what to do if it cannot.

use std::fmt;

use gatedrift_archive::{Attempt, Ending, Evidence, Fault, SkillPlan, TrialId};
use gatedrift_host::{ApiError, ApiErrorKind, Close, Reading};
use gatedrift_spec::Scenario;
use serde::Serialize;

use super::parse::ParsedAttempt;
use super::staging;
use super::transcript::StepKind;
use crate::text::{excerpt, plural};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Valid,
    /// A timeout or a cap ended it.
    Truncated,
    Invalid,
    NotRun,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Valid => "valid",
            Self::Truncated => "truncated",
            Self::Invalid => "invalid",
            Self::NotRun => "not run",
        })
    }
}

/// What the runner should do about a trial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next {
    /// Its result stands. A behaviour, a timeout and a bypass are never retried.
    Done,
    /// The infrastructure failed, and another attempt may do better.
    Retry,
    /// The same, but the tier should slow down.
    RateLimited,
    /// No trial of this tier can succeed, for this reason.
    StopTier(String),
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
    pub reason: Option<String>,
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
    pub(crate) fn invalid(reason: impl Into<String>, next: Next) -> Self {
        let (status, reason) = (Status::Invalid, Some(reason.into()));
        Self { status, reason, next, extent: Extent::CutIn(0) }
    }

    fn holed(reason: String, next: Next) -> Self {
        Self { extent: Extent::Holed, ..Self::invalid(reason, next) }
    }

    fn truncated(turn: usize, reason: impl Into<String>) -> Self {
        let (status, reason) = (Status::Truncated, Some(reason.into()));
        Self { status, reason, next: Next::Done, extent: Extent::CutIn(turn as u32) }
    }

    pub(super) fn of(evidence: &Evidence, parsed: &ParsedAttempt, expected: &Expected) -> Self {
        let record = match (&evidence.record, &evidence.damage) {
            (_, Some(damage)) => {
                return Self::holed(format!("damaged record: {damage}"), Next::Retry);
            }
            (None, _) => {
                return Self::invalid("unfinished: there is no trial.json", Next::RunAgain);
            }
            (Some(record), _) => record,
        };
        if record.trial != *expected.trial {
            return Self::holed(format!("damaged record: it is of {}", record.trial), Next::Retry);
        }
        if let Some(Fault::Recorder(why)) = &record.fault {
            return Self::holed(format!("lost record: {why}"), Next::Retry);
        }
        if let Some(line) = &parsed.bypass {
            let line = excerpt(line, 120);
            let reason = format!("bypassed shim: `{line}` ran, and the recorder never saw it");
            return Self::holed(reason, Next::Done);
        }

        let turns = (1..).zip(parsed.turns.iter().take(record.turns.len()));
        let cut = turns
            .into_iter()
            .find_map(|(number, turn)| Self::of_turn(number, turn.ending, turn, evidence));
        if let Some(invalid) = cut.as_ref().filter(|cut| cut.status == Status::Invalid) {
            return invalid.clone();
        }
        match &record.fault {
            Some(Fault::Launch(why)) => {
                return Self::invalid(format!("the host did not start: {why}"), Next::Retry);
            }
            Some(Fault::SimulatedUser(why)) => {
                return Self::invalid(format!("the simulated user failed: {why}"), Next::Retry);
            }
            Some(Fault::Recorder(_)) | None => {}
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
            Self::invalid("no output: the agent said and did nothing", Next::Retry)
        } else if taken < expected.scenario.turns.len() {
            let of = plural(expected.scenario.turns.len(), "turn");
            Self::invalid(format!("unfinished: it has {taken} of {of}"), Next::Retry)
        } else if record.turn_limit {
            Self::truncated(taken + 1, "turn cap: the simulated user had more to say")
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
        let fault = |what: String| {
            let stderr = evidence.stderr();
            let last = stderr.lines().rfind(|line| !line.trim().is_empty());
            let last = last.map(|line| format!(" ({})", excerpt(line, 160))).unwrap_or_default();
            Self::invalid(what + &last, Next::Retry)
        };
        Some(match (ending, &reading.close) {
            (Ending::Interrupted, _) => Self::invalid("interrupted", Next::RunAgain),
            (_, Close::Failed(error)) => Self::of_api_error(error),
            (Ending::Timeout, _) => Self::truncated(turn, "timeout"),
            (Ending::OutputLimit, _) => {
                Self::invalid("lost record: its output passed the limit, and was cut", Next::Done)
            }
            (_, Close::Capped(cap)) => Self::truncated(turn, format!("cap: {}", excerpt(cap, 160))),
            (Ending::Exit(0), Close::Finished) => return None,
            (Ending::Exit(0), _) if evidence.stream.trim_ascii().is_empty() => {
                fault("no output".into())
            }
            (Ending::Exit(0), _) => fault(format!("no final event in turn {turn}")),
            (Ending::Exit(code), _) => fault(format!("crash: exit code {code}")),
            (Ending::Signal(signal), _) => fault(format!("crash: signal {signal}")),
        })
    }

    fn of_api_error(ApiError { kind, message }: &ApiError) -> Self {
        let reason = |what| format!("{what}: {}", excerpt(message, 240));
        let stop = |what| Self::invalid(reason(what), Next::StopTier(reason(what)));
        match kind {
            ApiErrorKind::Login => stop("auth error"),
            ApiErrorKind::Quota => stop("API error, quota spent"),
            ApiErrorKind::RateLimit => {
                Self::invalid(reason("API error, rate limit"), Next::RateLimited)
            }
            ApiErrorKind::Other => Self::invalid(reason("API error"), Next::Retry),
        }
    }

    /// `None` if the agent was given all that the scenario stages.
    fn of_staging(record: &Attempt, parsed: &ParsedAttempt, expected: &Expected) -> Option<Self> {
        if let Some(server) = parsed.turns.iter().flat_map(|turn| &turn.mcp_failed).next() {
            return Some(Self::invalid(
                format!("the MCP server {server} did not start"),
                Next::Retry,
            ));
        }
        let fault = staging::fault(record, parsed, expected.scenario, expected.skill.is_some())?;
        Some(Self::invalid(fault, Next::Done))
    }
}
