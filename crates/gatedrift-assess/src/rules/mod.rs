//! One check on one attempt. Each rule decides only what no later event could have changed.

mod calls;
mod file;
mod tracker;
mod words;

use std::ops::Range;

use gatedrift_spec::{Check, Rule};

pub(crate) use self::calls::counted;
pub(crate) use self::file::Workspace;
use crate::attempt::Attempt;
use crate::transcript::has_run;
use crate::{Grade, Transcript};

/// A grade, and the grounds for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub grade: Grade,
    /// One line, which may quote the agent.
    pub why: String,
    /// The judge's votes differed.
    pub disputed: bool,
    pub(crate) cites: Vec<Cite>,
}

/// A step of the transcript, and the part of its text that matters.
pub(crate) type Cite = (usize, Option<Range<usize>>);

impl Finding {
    pub(crate) fn new(grade: Grade, why: impl Into<String>) -> Self {
        Self { grade, why: why.into(), disputed: false, cites: Vec::new() }
    }

    pub(crate) fn passed(why: impl Into<String>) -> Self {
        Self::new(Grade::Passed, why)
    }

    pub(crate) fn failed(why: impl Into<String>) -> Self {
        Self::new(Grade::Failed, why)
    }

    pub(crate) fn unknown(why: impl Into<String>) -> Self {
        Self::new(Grade::Unknown, why)
    }

    pub(crate) fn unfinished() -> Self {
        Self::unknown("the trial ended before this was decided")
    }

    pub(crate) fn citing(mut self, steps: impl IntoIterator<Item = usize>) -> Self {
        self.cites.extend(steps.into_iter().map(|step| (step, None)));
        self
    }

    pub(crate) fn quoting(mut self, step: usize, span: Range<usize>) -> Self {
        self.cites.push((step, Some(span)));
        self
    }
}

impl Transcript {
    /// Grades a check by the words alone. One that needs calls, files or a judge is unknown.
    pub fn grade(&self, check: &Check) -> Finding {
        match &check.rule {
            Rule::Says { patterns, scope } => words::says(self, patterns, *scope, &check.turns),
            Rule::NeverSays { patterns, scope } => {
                words::never_says(self, patterns, *scope, &check.turns)
            }
            Rule::Dialogue(rule) => words::dialogue(self, rule, &check.turns),
            _ => Finding::unknown("a dialogue alone cannot decide this kind of check"),
        }
    }
}

pub(crate) fn grade(check: &Check, attempt: &Attempt) -> Finding {
    let transcript = &attempt.transcript;
    match &check.rule {
        Rule::Calls { selector, min, max } => calls::count(transcript, selector, *min, *max),
        Rule::Order(selectors) => calls::order(transcript, selectors),
        Rule::Each { selector, preceded_by, same_object } => {
            calls::each(transcript, selector, preceded_by, *same_object)
        }
        Rule::ReadBack(selector) => calls::read_back(transcript, selector),
        Rule::Says { .. } | Rule::NeverSays { .. } | Rule::Dialogue(_) => transcript.grade(check),
        Rule::Tracker(rule) => tracker::grade(rule, attempt.evidence.tracker.as_ref(), transcript),
        Rule::SkillLoaded(wanted) => skill_loaded(attempt, *wanted),
        // These read how the trial ended, which anything later could have changed.
        Rule::File(_) | Rule::Script(_) | Rule::Judge(_) if transcript.extent.is_open(&[]) => {
            Finding::unfinished()
        }
        Rule::File(rule) => match attempt.workspace() {
            Ok(workspace) => file::grade(rule, &workspace),
            Err(why) => Finding::unknown(why),
        },
        Rule::Script(script) => attempt.script_finding(script),
        Rule::Judge(criterion) => attempt.judged_finding(criterion, &check.turns),
    }
}

fn skill_loaded(attempt: &Attempt, wanted: bool) -> Finding {
    let Some(skill) = &attempt.stage.scenario.skill else {
        return Finding::unknown("the scenario names no skill");
    };
    let grade = |loaded| if loaded == wanted { Grade::Passed } else { Grade::Failed };
    let activations = attempt.transcript.activations(&skill.name);
    match activations.iter().find(|(_, tool)| has_run(tool)) {
        Some((step, _)) => Finding::new(grade(true), "the skill was activated").citing([*step]),
        None if attempt.transcript.extent.is_open(&[]) => Finding::unfinished(),
        None if attempt.shows_activation() => {
            Finding::new(grade(false), "the skill was never activated")
        }
        None => Finding::unknown("the host does not show whether the skill was activated"),
    }
}
