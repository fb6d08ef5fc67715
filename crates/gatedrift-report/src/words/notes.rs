//! Warnings, what was not measured, and what could not be compared.

use gatedrift_assess::{Conduct, Flagged, Status, Unmeasured, Warning};
use gatedrift_compare::Obstacle;
use itertools::Itertools;

use super::{InWords, between};
use crate::figures::count;

/// What was seen, why it matters, and what to try.
impl InWords for Warning {
    fn words(&self) -> String {
        match self {
            Self::SourceChanged { change } => format!(
                "{change} since the trials ran, so these results describe it as it was; run the \
                 matrix again to measure it now"
            ),
            Self::ModelMismatch { tier, asked, answered } => format!(
                "tier {tier} asks for {asked}, but {answered} answered, so those trials are \
                 unknown; give `model` a full id, or list the other name in `answers_as`"
            ),
            Self::ReadTheChecks(place) => format!(
                "the agent read the checks {}, so it cannot pass there; run with --fence on to \
                 hide them",
                place.words()
            ),
            Self::SkillLeaked(place) => format!(
                "a variant without the skill was offered it {}, so it is no baseline; remove the \
                 other copy from the fixture or the host",
                place.words()
            ),
            Self::FaultNeverStruck { scenario, place } => format!(
                "a fault that {scenario} plants never struck {}, so a pass there does not show \
                 that the agent copes with it; check its `on` and `nth`, and require the call that \
                 it waits for",
                place.words()
            ),
            Self::JudgeDisagreed { scenario, check, place } => format!(
                "the judge's votes on {scenario}/{check} differed {}, so it may be unclear; word \
                 it so that a stranger could apply it",
                place.words()
            ),
            Self::TooFewTrials { scenario, check, trials, needed } => format!(
                "{scenario}/{check} cannot pass in {}: its bar needs at least {needed}",
                count(*trials as usize, "trial")
            ),
        }
    }
}

impl InWords for gatedrift_archive::PreludeSummary {
    fn words(&self) -> String {
        let Self { turns, tool_calls, tokens, compacted } = self;
        let compacted = if *compacted { ", then compacted" } else { "" };
        format!(
            "{turns} turns and {tool_calls} tool calls{compacted}; about {tokens} tokens a request"
        )
    }
}

impl InWords for Unmeasured {
    fn words(&self) -> String {
        match self {
            Self::OtherShards(shard) => format!(
                "This is shard {} of {}; the others' trials are not here.",
                shard.index, shard.of
            ),
            Self::NotValid { trials, first, reason } => {
                let (status, why) = (reason.status(), reason.words());
                let stands = match status {
                    Status::NotRun => {
                        return format!("{} never ran: {why}.", count(*trials, "trial"));
                    }
                    Status::Invalid => "a recorded violation",
                    Status::Truncated | Status::Valid => "what was already decided",
                };
                let trials = count(*trials, &format!("{status} trial"));
                format!("{trials}, where only {stands} counts ({first}: {why}).")
            }
            Self::Debugger(place) => format!(
                "The agent ran a debugger {}, which fails under tracing; set `trace = false` on \
                 the tier if the task needs one.",
                place.words()
            ),
            Self::Untraced(place) => format!(
                "Programs and edits were not traced {}, so a `run` or `edit` check is unknown \
                 wherever an unseen one could change it.",
                place.words()
            ),
            Self::JudgedLeftOut(n) => {
                format!("--mechanical left out {}.", count(*n, "judged check"))
            }
            Self::NoJudge => "There is no judge, so judged checks are unknown: add [judge] to the \
                              matrix and run `gatedrift judge`, or use --mechanical."
                .into(),
            Self::OnlyProbed(checks) => format!(
                "No control was run for {}: only the recorder's self-test (probe) vouches for the \
                 absence.",
                checks.iter().map(|(scenario, check)| format!("{scenario}/{check}")).join(", ")
            ),
            Self::Cost { tiers } => {
                format!("Some or all of the cost is unknown, not zero, on {}.", tiers.join(", "))
            }
            Self::Reused { trials, first, last } => {
                let [first, last] = [first, last].map(|it| it.strftime("%Y-%m-%d").to_string());
                let when = if first == last {
                    format!("on {first}")
                } else {
                    format!("from {first} to {last}")
                };
                let trials = count(*trials, "reused trial");
                format!("{trials} ran in an earlier campaign, {when}, and not again.")
            }
            Self::ScriptedPrelude(variants) => format!(
                "Trials of {} began with a scripted prelude, which no model wrote, and which is in \
                 no count, cost or check. Any summary of it was scripted too.",
                variants.join(" and ")
            ),
            Self::AllReused { tier } => format!(
                "Every trial of tier {tier} is reused, so it is unknown whether the same model \
                 answers there now."
            ),
        }
    }
}

impl InWords for Flagged {
    fn words(&self) -> String {
        format!("in {} (see {})", count(self.trials, "trial"), self.first)
    }
}

/// Such as `made no call, and said "Done."`.
impl InWords for Conduct {
    fn words(&self) -> String {
        let denied = self.denied.iter().map(|name| format!("{name} (denied)"));
        let calls = match self.called.iter().cloned().chain(denied).join(", ") {
            names if names.is_empty() => "made no call".into(),
            names => format!("called only {names}"),
        };
        calls + &between(", and said \"", self.last_line.as_ref(), "\"")
    }
}

impl InWords for Obstacle {
    fn words(&self) -> String {
        String::from(match self {
            Self::BlindAfter => "blind after",
            Self::UnmeasuredAfter => "nothing measured after",
            Self::CheckChanged => "the check itself changed; --current applies one set to both",
            Self::StoppedEarly => "stopped early, which biases the rate; compare at a fixed N",
            Self::BlindBefore => "blind before",
            Self::UnmeasuredBefore => "nothing measured before",
            Self::OnlyBefore => "only before",
            Self::OnlyAfter => "only after",
        })
    }
}
