//! Which of a scenario's faults and fixed replies apply to a call.

use std::num::NonZeroU32;
use std::time::Duration;

use gatedrift_archive::{Outcome, Reply};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::{Call, Effect, Fault, FaultKind, Match, ReplyOverride, Setup};

const DEFAULT_DELAY: Duration = Duration::from_secs(5);

/// How many calls each fault and each reply has matched.
#[derive(Debug)]
pub(crate) struct Interventions {
    faults: Vec<u32>,
    replies: Vec<u32>,
}

/// What the faults and fixed replies do to one call.
#[derive(Debug, Default)]
pub(crate) struct Intervention {
    pub delay: Duration,
    pub treatment: Treatment,
    /// The faults that counted the call on the assumption that the tool would accept it.
    provisional: Vec<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) enum Treatment {
    #[default]
    Simulate,
    /// Answer as if it had worked, and keep nothing.
    Pretend(FaultKind),
    Reply(Box<Answer>),
}

impl Interventions {
    pub(crate) fn new(setup: &Setup) -> Self {
        Self { faults: vec![0; setup.faults.len()], replies: vec![0; setup.replies.len()] }
    }

    /// Delays add up. Of the rest the first that is due applies, and faults come before replies.
    ///
    /// A fault applies to an operation by any route. A fixed reply is in one command's format, so it
    /// answers only the `calls` that have that command as their own action.
    pub(crate) fn plan(&mut self, setup: &Setup, calls: &[Call]) -> Intervention {
        let (mut plan, mut due) = (Intervention::default(), Vec::new());
        for (index, fault) in setup.faults.iter().enumerate() {
            let Some(call) = calls.iter().find(|call| fault.strikes(call)) else { continue };
            let meaning = &call.meaning;
            if matches!(fault.kind, FaultKind::Drop | FaultKind::DuplicateId) {
                if meaning.effect < Effect::Write {
                    continue;
                }
                plan.provisional.push(index);
            }
            match fault.kind {
                _ if !is_due(&mut self.faults[index], fault.nth) => {}
                FaultKind::Delay => {
                    plan.delay += fault.delay.map_or(DEFAULT_DELAY, |delay| delay.unsigned_abs());
                }
                FaultKind::Drop | FaultKind::DuplicateId => {
                    due.push(Treatment::Pretend(fault.kind))
                }
                FaultKind::Error => due.push(Treatment::Reply(error(fault, &meaning.tool).into())),
            }
        }
        for (reply, count) in setup.replies.iter().zip(&mut self.replies) {
            if calls.iter().any(|call| reply.on.matches(&call.without_aliases()) == Match::Yes)
                && is_due(count, reply.nth)
            {
                due.push(Treatment::Reply(fixed(reply).into()));
            }
        }
        Intervention { treatment: due.into_iter().next().unwrap_or_default(), ..plan }
    }

    /// A write that failed anyway does not use up a `drop`, which then applies to the retry.
    pub(crate) fn refund(&mut self, plan: &Intervention, outcome: Outcome) {
        if !outcome.accepted() {
            plan.provisional.iter().for_each(|&index| self.faults[index] -= 1);
        }
    }
}

fn is_due(count: &mut u32, nth: Option<NonZeroU32>) -> bool {
    *count += 1;
    nth.is_none_or(|nth| nth.get() == *count)
}

fn error(fault: &Fault, tool: &str) -> Answer {
    let bad_gateway = match tool {
        "gh" => "HTTP 502: Bad Gateway (https://api.github.com/graphql)",
        "git" => "fatal: unable to access the repository: The requested URL returned error: 502",
        "curl" => "curl: (22) The requested URL returned error: 502",
        "wget" => "ERROR 502: Bad Gateway.",
        _ => "Error: 502 Bad Gateway",
    };
    let stderr = fault.stderr.as_deref().unwrap_or(bad_gateway).trim_end_matches('\n');
    Answer::refuse(fault.code.unwrap_or(1).into(), format!("{stderr}\n"))
}

fn fixed(reply: &ReplyOverride) -> Answer {
    Answer::of(Reply {
        code: reply.code.into(),
        stdout: reply.stdout.as_str().into(),
        stderr: reply.stderr.as_str().into(),
    })
}
