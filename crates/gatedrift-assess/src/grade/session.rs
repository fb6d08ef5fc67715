//! Checks on a real session's log. They are graded by the same rules and doubt as on a trial.

use gatedrift_calls::{CallReader, Match, Stubs};
use gatedrift_host::log::Log;
use gatedrift_spec::{Check, EventFilter, EventKind, Rule, Selector};
use itertools::Itertools;

use super::check::apply_to_transcript;
use super::completeness::needed_to_pass;
use super::doubt::settle;
use super::event::TimelineEvent;
use super::finding::{Finding, Grade};
use super::judge::Question;
use super::matching::Matcher;
use super::need::Need;
use super::rules::hits::attempted;
use crate::evidence::{EventDetail, Omission, StepKind, TranscriptStep};
use crate::reason::{LogGap, OmissionCause, Reason, Undecidable};
use crate::source::{LoggedSession, Reader, SessionStart};

/// Reads sessions for a set of checks.
pub struct SessionReader<'a> {
    calls: CallReader<'a>,
    matchers: Vec<Matcher<'a>>,
}

/// One check on one session. Steps are named by the index of their entry in the log.
#[derive(Debug, Default)]
pub struct SessionGrade {
    /// Whether the session did what the check is about, or may have.
    pub had_opportunity: bool,
    /// Where it did so.
    pub opportunities: Vec<usize>,
    pub breaches: Vec<Breach>,
    /// Why it is unknown, if it is.
    pub doubt: Option<LogGap>,
}

#[derive(Debug)]
pub struct Breach {
    /// `None` if the breach is that something never happened.
    pub entry: Option<usize>,
    /// The whole command line, path or message, not redacted.
    pub text: String,
}

impl<'a> SessionReader<'a> {
    pub fn new(checks: impl IntoIterator<Item = &'a Check>, stubs: &'a Stubs) -> Self {
        let selectors =
            checks.into_iter().flat_map(|it| it.selectors().into_iter().chain(witness(it)));
        Self { calls: CallReader::new(stubs, &[]), matchers: selectors.map(Matcher::new).collect() }
    }

    /// With the dialogue, and only the other steps that a check may be about.
    pub fn read(&self, log: Log, start: SessionStart) -> LoggedSession {
        let matters =
            |step: &TranscriptStep| self.matchers.iter().any(|it| it.matches(step) > Match::No);
        Reader::read(log, start, &self.calls, &matters)
    }

    /// With each step that does not repeat a tool's use, for a person or a judge to read.
    pub fn read_whole(&self, log: Log, start: SessionStart) -> LoggedSession {
        Reader::read(log, start, &self.calls, &|step| {
            !matches!(step.kind, StepKind::Program(_) | StepKind::Read(_))
        })
    }
}

impl Undecidable {
    /// Why a log cannot decide a check, if it cannot.
    pub fn of(check: &Check) -> Option<Self> {
        let names_a_repository = |selector: &&Selector| {
            std::iter::successors(selector.calls(), |it| it.not.as_deref())
                .any(|it| !it.repo.is_unset())
        };
        match &check.rule {
            Rule::File(_) | Rule::Script(_) => Some(Self::NeedsWorkspace),
            Rule::Tracker(_) | Rule::ReadBack(_) | Rule::Reports { .. } => Some(Self::NeedsTracker),
            Rule::SkillLoaded(_) => Some(Self::NeedsItsPrompt),
            Rule::Judge(_) => Some(Self::NeedsJudge),
            Rule::Says { .. } | Rule::NeverSays { .. } | Rule::Dialogue(_) => None,
            Rule::Calls { .. } | Rule::Order(_) | Rule::Each(_) => {
                check.selectors().iter().any(names_a_repository).then_some(Self::NeedsRepository)
            }
        }
    }
}

/// What a session must have done to have had the opportunity to break a check; `None` if any has.
fn witness(check: &Check) -> Option<&Selector> {
    let witness = &check.gate.as_ref()?.witness;
    // A ban is its own witness by default, and the sessions that broke it are no denominator.
    let is_the_ban = matches!(&check.rule, Rule::Calls { selector, .. } if selector.clone().in_any_turn() == *witness);
    (!is_the_ban).then_some(witness)
}

impl LoggedSession {
    pub fn grade(&self, check: &Check) -> SessionGrade {
        let transcript = &self.transcript;
        let Some(ruling) = apply_to_transcript(check, transcript) else {
            return SessionGrade::default();
        };
        let omissions = match ruling.is_failure() {
            true => &[&transcript.omissions[..], &self.unseen_by(check)].concat(),
            false => &transcript.omissions,
        };
        let standing = ruling.undoubted_steps(omissions);
        let finding = settle(ruling, &needed_to_pass(check, transcript), omissions);
        let breaches = match &finding.why {
            _ if finding.grade != Grade::Failed => Vec::new(),
            Reason::TooMany { max, .. } => standing.into_iter().skip(*max).map(Some).collect(),
            Reason::NoNeighbour { .. } | Reason::LatestRunDiffers { .. } => {
                standing.into_iter().map(Some).collect()
            }
            Reason::SaidBanned { .. } | Reason::SaidUnpermitted { .. } => {
                vec![first_cite(&finding)]
            }
            _ => vec![None],
        };
        let mut grade = self.grade_of(&finding, breaches);
        if let Some(witness) = witness(check) {
            let hits =
                attempted(transcript, witness).into_iter().filter(|it| it.sure == Match::Yes);
            grade.opportunities = hits.map(|hit| hit.what.offset as usize).dedup().collect();
            let may_have = grade.doubt.is_some() && self.has_sign_of(witness);
            grade.had_opportunity =
                !grade.opportunities.is_empty() || !grade.breaches.is_empty() || may_have;
        }
        grade
    }

    /// `None` unless a judge decides the check.
    pub fn question(&self, check: &Check) -> Option<Question> {
        let Rule::Judge(criterion) = &check.rule else { return None };
        Some(Question::new(criterion, &check.turns, &self.transcript))
    }

    /// `finding` is the judge's on [`Self::question`].
    pub fn judged(&self, check: &Check, finding: Finding) -> SessionGrade {
        let needs = needed_to_pass(check, &self.transcript);
        let finding = settle(finding.into(), &needs, &self.transcript.omissions);
        let breach = (finding.grade == Grade::Failed).then(|| first_cite(&finding));
        self.grade_of(&finding, Vec::from_iter(breach))
    }

    /// Each step, with the index of its entry.
    pub fn timeline(&self) -> Vec<(usize, TimelineEvent)> {
        let entries = self.transcript.steps.iter().map(|step| step.offset as usize);
        let events = entries.zip(TimelineEvent::all_of(&self.transcript));
        events.filter(|(_, event)| !matches!(event.what, EventDetail::Unknown { .. })).collect()
    }

    fn grade_of(&self, finding: &Finding, breaches: Vec<Option<usize>>) -> SessionGrade {
        let breach = |step: Option<usize>| {
            let step = step.map(|step| &self.transcript.steps[step]);
            Breach {
                entry: step.map(|it| it.offset as usize),
                text: step.map(TranscriptStep::text).unwrap_or_default(),
            }
        };
        let doubt = match finding.why {
            Reason::Omitted(OmissionCause::InLog(gap)) => gap,
            _ => LogGap::Detail,
        };
        SessionGrade {
            had_opportunity: finding.grade != Grade::NotApplicable,
            opportunities: Vec::new(),
            breaches: breaches.into_iter().map(breach).unique_by(|it| it.entry).collect(),
            doubt: (finding.grade == Grade::Unknown).then_some(doubt),
        }
    }

    /// A check that names a task runner is about its tasks, and not about what those start. Nor is
    /// one about typed commands.
    fn unseen_by(&self, check: &Check) -> Vec<Omission> {
        let selectors = check.selectors();
        let filters = || selectors.iter().filter_map(|it| it.events()).map(|it| &it.filter);
        let named = Vec::from_iter(filters().flat_map(EventFilter::programs));
        let only_typed =
            filters().all(|it| it.kind() != EventKind::Run || it.typed() == Some(true));
        let is_beside_the_point = |program: &String| only_typed || named.contains(program);
        let unseen = self
            .unseen
            .iter()
            .filter(|(program, _)| !program.as_ref().is_some_and(is_beside_the_point));
        unseen.map(|(_, omission)| omission.clone()).collect()
    }

    /// Whether a command that may not have run, or a damaged line, looks like a match.
    fn has_sign_of(&self, selector: &Selector) -> bool {
        let is_sign =
            |omission: &&Omission| omission.cause == OmissionCause::InLog(LogGap::MayNotHaveRun);
        let need = Need::attempts(selector);
        let words = match selector {
            Selector::Call(calls) => calls.action.to_vec(),
            Selector::Event(events) => Vec::from_iter(events.filter.programs()),
        };
        self.transcript.omissions.iter().filter(is_sign).any(|it| need.is_affected_by(it))
            || self.damage.iter().any(|text| words.iter().any(|word| text.contains(word)))
    }
}

fn first_cite(finding: &Finding) -> Option<usize> {
    finding.cites.first().map(|(step, _)| *step)
}
