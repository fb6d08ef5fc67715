//! One labelled sample: its checks' grades, and whether they bear the label out.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{AttemptDir, TrialId};
use gatedrift_spec::{Check, Diagnostic, Expect, LabelledSample, Passage, Rubric, Rule, Speaker};
use itertools::Itertools;
use serde::Serialize;

use crate::reason::Reason;
use crate::{
    Assessor, CheckKind, CheckNote, Finding, Grade, Judgement, Question, Status, Transcript,
};

#[derive(Clone, Debug, Serialize)]
pub struct Scored {
    pub id: String,
    pub title: Option<String>,
    pub dir: Utf8PathBuf,
    /// The scenario whose own checks scored it; `None` if the rubric did.
    pub scenario: Option<String>,
    pub expect: Expect,
    pub matched: bool,
    /// The rules that the label names. None means every rule.
    pub focus: Vec<String>,
    /// The rules in focus that fired.
    pub failed: Vec<String>,
    /// The other rules that fired, which decide nothing.
    pub info: Vec<String>,
    #[serde(skip)]
    pub rules: Vec<RuleGrade>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RuleGrade {
    pub rule: String,
    pub in_focus: bool,
    /// It fails if any of its checks does.
    pub grade: Grade,
    /// Judged ones are left out where no judge decided them.
    #[serde(skip)]
    pub checks: Vec<CheckNote>,
}

impl Scored {
    /// The grade that the label asks of a rule. A known-bad sample that names no rule asks none.
    pub fn wanted(&self, rule: &RuleGrade) -> Option<Grade> {
        match (self.expect, self.focus.is_empty()) {
            _ if !rule.in_focus => None,
            (Expect::Fail, true) => None,
            (Expect::Fail, false) => Some(Grade::Failed),
            (Expect::Pass, true) if rule.grade == Grade::NotApplicable => None,
            (Expect::Pass, _) => Some(Grade::Passed),
        }
    }

    fn bears_out_its_label(&self) -> bool {
        let mut wanted = self.rules.iter().filter_map(|it| Some((self.wanted(it)?, it.grade)));
        match wanted.clone().next() {
            Some(_) => wanted.all(|(wanted, grade)| wanted == grade),
            None => self.expect == Expect::Fail && !self.failed.is_empty(),
        }
    }
}

/// The grade of a rule, from those of its checks.
pub(super) fn combined<'a>(checks: impl Iterator<Item = &'a CheckNote> + Clone) -> Option<Grade> {
    let grades = [Grade::Failed, Grade::Unknown, Grade::Passed, Grade::NotApplicable];
    grades.into_iter().find(|&grade| checks.clone().any(|check| check.grade == grade))
}

/// What samples are scored by.
#[derive(Clone, Copy)]
pub struct Yardstick<'a> {
    pub rubric: &'a Rubric,
    /// Trials are held to the rubric too, in place of their scenario's checks.
    pub rubric_for_trials: bool,
    /// A judge is to be asked. Without one, only the verdicts that an archive has count.
    pub has_judge: bool,
}

pub(super) struct Case<'a> {
    pub sample: &'a LabelledSample,
    scenario: Option<String>,
    focus: Vec<String>,
    forms: Vec<Form>,
}

struct Form {
    rule: String,
    check: String,
    kind: CheckKind,
    state: State,
}

enum State {
    Graded(Finding),
    ToAsk(Question),
    Unasked,
}

impl<'a> Case<'a> {
    pub(super) fn of_transcript(
        sample: &'a LabelledSample,
        passages: &[Passage],
        Yardstick { rubric, has_judge, .. }: Yardstick,
    ) -> Result<Self, Diagnostic> {
        let transcript = Transcript::of_passages(passages.iter().cloned());
        let is_silent = transcript.messages(Speaker::Agent).next().is_none();
        Self::new(sample, &rubric.checks, &rubric.rules, |check, in_focus| match &check.rule {
            // Silence would pass every prohibition.
            _ if is_silent => State::Graded(Finding::unknown(Reason::SilentSample)),
            Rule::Judge(criterion) if has_judge && in_focus => {
                State::ToAsk(Question::new(criterion, &check.turns, &transcript))
            }
            Rule::Judge(_) => State::Unasked,
            _ => State::Graded(transcript.grade(check)),
        })
    }

    pub(super) fn of_trial(
        sample: &'a LabelledSample,
        assessor: Option<&Assessor>,
        path: &Utf8Path,
        Yardstick { rubric, rubric_for_trials, has_judge }: Yardstick,
    ) -> Result<Self, Diagnostic> {
        let attempt = assessor.and_then(|assessor| {
            let (trial, dir) = locate(assessor, path)?;
            Some((&assessor.grader, assessor.grader.attempt(&trial, &dir)?))
        });
        let (grader, attempt) = attempt.ok_or_else(|| {
            sample.trial_error("the archive plans no such trial; name a folder that a report gave")
        })?;
        let state = |check: &Check, in_focus| match (&check.rule, grader.grade(check, &attempt)) {
            (Rule::Judge(criterion), _)
                if has_judge && in_focus && attempt.validity.status == Status::Valid =>
            {
                State::ToAsk(Question::about(&attempt, criterion, &check.turns))
            }
            (Rule::Judge(_), _) if grader.judgement(check, &attempt).is_none() => State::Unasked,
            (_, finding) => State::Graded(finding),
        };
        if rubric_for_trials {
            return Self::new(sample, &rubric.checks, &rubric.rules, state);
        }
        let scenario = &attempt.planned.scenario;
        let rules = Vec::from_iter(scenario.checks.iter().map(rule_of));
        let case = Self::new(sample, &scenario.checks, &rules, state)?;
        Ok(Self { scenario: Some(scenario.id.clone()), ..case })
    }

    /// `known` are the rules that the label may name.
    fn new(
        sample: &'a LabelledSample,
        checks: &[Check],
        known: &[String],
        state: impl Fn(&Check, bool) -> State,
    ) -> Result<Self, Diagnostic> {
        let focus = sample.focus(&Vec::from_iter(known.iter().map(String::as_str)))?;
        let focus = focus.into_iter().map(String::from).collect();
        let mut case = Self { sample, scenario: None, focus, forms: Vec::new() };
        for check in checks {
            let (rule, kind) = (rule_of(check), CheckKind::of(check));
            let state = state(check, case.has_in_focus(&rule));
            case.forms.push(Form { rule, check: check.id.clone(), kind, state });
        }
        Ok(case)
    }

    fn has_in_focus(&self, rule: &String) -> bool {
        self.focus.is_empty() || self.focus.contains(rule)
    }

    pub(super) fn has_rules_in_focus(&self) -> bool {
        self.forms.iter().any(|form| self.has_in_focus(&form.rule))
    }

    pub(super) fn questions(&self) -> impl Iterator<Item = &Question> {
        self.forms.iter().filter_map(|form| match &form.state {
            State::ToAsk(question) => Some(question),
            _ => None,
        })
    }

    pub(super) fn score(self, judgements: &mut impl Iterator<Item = Judgement>) -> Scored {
        let graded = self.forms.iter().filter_map(|Form { rule, check, kind, state }| {
            let Finding { grade, why, .. } = match state {
                State::Graded(finding) => finding.clone(),
                State::ToAsk(question) => judgements.next().unwrap_or_default().finding(question),
                State::Unasked => return None,
            };
            Some((rule, CheckNote { check: check.clone(), kind: *kind, grade, why }))
        });
        let graded: Vec<_> = graded.collect();
        let rule_grade = |rule: &String| {
            let checks = graded.iter().filter(|(of, _)| *of == rule).map(|(_, check)| check);
            RuleGrade {
                rule: rule.clone(),
                in_focus: self.has_in_focus(rule),
                grade: combined(checks.clone()).unwrap_or(Grade::Unknown),
                checks: checks.cloned().collect(),
            }
        };
        let rules = self.forms.iter().map(|form| &form.rule).unique().map(rule_grade).collect_vec();
        let fired = |in_focus| {
            let fired = rules.iter().filter(|it| it.grade == Grade::Failed);
            fired.filter(|it| it.in_focus == in_focus).map(|it| it.rule.clone()).collect()
        };
        let scored = Scored {
            id: self.sample.id.clone(),
            title: self.sample.title.clone(),
            dir: self.sample.dir.clone(),
            scenario: self.scenario,
            expect: self.sample.expect,
            matched: false,
            focus: self.focus,
            failed: fired(true),
            info: fired(false),
            rules,
        };
        Scored { matched: scored.bears_out_its_label(), ..scored }
    }
}

fn rule_of(check: &Check) -> String {
    check.rubric.as_ref().map_or(&check.id, |rubric| &rubric.rule).clone()
}

fn locate(assessor: &Assessor, path: &Utf8Path) -> Option<(TrialId, AttemptDir)> {
    let number = path.extension()?.parse().ok()?;
    let slot =
        assessor.grader.campaign().slots().into_iter().find(|slot| slot.id.dir(number) == path)?;
    Some((slot.id, AttemptDir { number, path: path.into() }))
}
