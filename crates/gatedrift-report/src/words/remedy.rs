//! What to do about a trial whose grade is unknown.

use gatedrift_archive::HaltReason;
use gatedrift_assess::reason::{
    Cited, EditDoubt, NotRunReason, OmissionCause, Reason, StatusReason,
};

const READ_IT: &str = "Read the trial with `gatedrift show`.";
const RESUME: &str = "Run again with --resume.";

pub(crate) fn remedy(reason: &Reason) -> &'static str {
    match reason {
        Reason::NotValid { reason, .. } => for_status(reason),
        Reason::Omitted(cause) => for_omission(cause),
        Reason::EarlierAttempt(reason) => remedy(reason),
        Reason::MayMatch(it) if it.kind == Cited::UntimedEdit => {
            for_omission(&OmissionCause::Untraced)
        }
        Reason::MayMatch(_) => {
            "Narrow the selector with `tool` or `not`, or describe the command in a pack."
        }
        Reason::NamesNothing(_) => "Correct the name, or add `examples` that the ban matches.",
        Reason::NoJudge => {
            "Add a [judge] to the matrix and run `gatedrift judge`, or pass --mechanical."
        }
        Reason::NoMajority { .. } => {
            "Word the criterion more plainly, and run `gatedrift judge --current`."
        }
        Reason::JudgeCannotTell(_) => {
            "Word the criterion in terms of what the judge sees, or use a mechanical check."
        }
        Reason::NotJudged
        | Reason::JudgeFailed(_)
        | Reason::JudgedOnCutRecord
        | Reason::ScriptNotRun => "Run `gatedrift judge`.",
        Reason::ScriptEnded { .. } => {
            "Mend the script if it is at fault, and run `gatedrift judge`."
        }
        _ => READ_IT,
    }
}

fn for_status(reason: &StatusReason) -> &'static str {
    match reason {
        StatusReason::NotRun(NotRunReason::Halted(HaltReason::Blind { .. })) => {
            "Mend the blind checks, or pass --keep-going to run them anyway."
        }
        StatusReason::NotRun(NotRunReason::Halted(HaltReason::Budget { .. })) => {
            "Raise --max-usd, and run again with --resume."
        }
        StatusReason::NotRun(NotRunReason::Halted(HaltReason::Tier { .. })) => {
            "Mend that fault, check the tier with `gatedrift doctor`, and run again with --resume."
        }
        StatusReason::NotRun(NotRunReason::MissingShard(_)) => "Merge every shard.",
        StatusReason::NotRun(_) | StatusReason::Interrupted | StatusReason::NoRecord => RESUME,
        StatusReason::AttemptMissing(_) => "Restore its folder, or run the matrix again.",
        StatusReason::LoginFailed(_) => {
            "Log in again, check with `gatedrift doctor`, and run again with --resume."
        }
        StatusReason::QuotaSpent(_) | StatusReason::RateLimited(_) | StatusReason::ApiFailed(_) => {
            "Run again with --resume once the vendor answers."
        }
        StatusReason::Timeout => "Raise the scenario's `timeout`, or make the task smaller.",
        StatusReason::ReadTheChecks => {
            "Run with --fence on, and keep the scenarios out of the fixture."
        }
        StatusReason::OtherModel { .. } => {
            "If that is the same model, add its name to the tier's `answers_as`, and use `check --current`."
        }
        StatusReason::SetupFailed(_) => "Make the turn's `setup` work whatever the agent has done.",
        StatusReason::Capped(_) => "Raise the tier's cap, or make the task smaller.",
        StatusReason::BypassedShim(_) => {
            "Run with --fence on, so that only the stubs can be reached."
        }
        _ => "Read the trial with `gatedrift show`, and check the tier with `gatedrift doctor`.",
    }
}

fn for_omission(cause: &OmissionCause) -> &'static str {
    match cause {
        OmissionCause::NotValid(reason) => for_status(reason),
        OmissionCause::NoTrace
        | OmissionCause::DamagedTrace(_)
        | OmissionCause::Untraced
        | OmissionCause::UntimedEdit(_) => {
            "Run the matrix where tracing works; `gatedrift doctor` says whether it does here."
        }
        OmissionCause::SkippedEdit { .. } => {
            "Ban the command itself, or leave the file out of the check."
        }
        OmissionCause::InLog(_) => "Run the check in a trial, which sees more than a log does.",
        OmissionCause::Edits(EditDoubt::UnreadableRepository(_)) => {
            "Read the trial with `gatedrift show`, to see what the agent did to its repository."
        }
        OmissionCause::Edits(_) | OmissionCause::Unwatched => "Run the matrix again.",
        OmissionCause::UnreadLine(_) => {
            "The host may be newer than gatedrift knows; update gatedrift, or pin the host."
        }
        OmissionCause::CutOff(_) => {
            "Have the prompt or the skill tell the agent to wait for its background work."
        }
        OmissionCause::NotShownToJudge(_) => {
            "Have the agent write less, or limit the check to a `turn`, which leaves files out."
        }
        _ => READ_IT,
    }
}
