//! Has each session graded, on all cores and with only a few logs in memory at once.

use std::cmp::Reverse;

use camino::Utf8PathBuf;
use gatedrift_assess::calibration::Answers;
use gatedrift_assess::reason::Undecidable;
use gatedrift_assess::{LoggedSession, Question, SessionReader, SessionStart, TimelineEvent};
use gatedrift_host::log::Log;
use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;

use crate::find::{Logs, SessionLogs, Unreadable};
use crate::privacy::Privacy;
use crate::result::{Audit, Finding, Undecided};
use crate::rules::{AuditRule, Rules};
use crate::session::{CheckResult, Outline, SessionResult};
use crate::tally;

/// The version of `audit --json`.
const FORMAT: u32 = 1;
/// How many of a log's entries before a finding, and after it, are its context.
const CONTEXT: (usize, usize) = (6, 2);

pub struct Auditor {
    pub logs: Logs,
    pub rules: Rules,
    pub privacy: Privacy,
    /// The tops of the repository's worktrees, from which edits' paths are taken.
    pub roots: Vec<Utf8PathBuf>,
    /// A session that ended before this is left out.
    pub since: Option<Timestamp>,
}

/// The sessions that a judge is asked about, redacted.
pub struct Judging<'a> {
    sessions: Vec<(usize, Outline<'a>, LoggedSession)>,
    /// Each with the index of its session among these, and of its rule.
    questions: Vec<(usize, usize, Question)>,
}

/// A finding among the steps around it, redacted.
pub struct Context {
    /// The user's last message before it, if that is not among `events`.
    pub prompt: Option<TimelineEvent>,
    /// Each with whether it is part of the finding.
    pub events: Vec<(bool, TimelineEvent)>,
}

impl Auditor {
    /// Grades each session by the checks that need no judge. `progress` is called after each.
    pub fn grade(&self, progress: impl Fn() + Sync) -> (Vec<SessionResult>, Vec<Unreadable>) {
        let reader = self.reader();
        let graded = self.logs.sessions.par_iter().enumerate().with_max_len(1).filter_map(
            |(index, logs)| {
                let result = logs.read().map(|log| self.grade_one(&reader, index, log));
                progress();
                result.transpose()
            },
        );
        graded.collect::<Vec<_>>().into_iter().partition_result()
    }

    fn reader(&self) -> SessionReader<'_> {
        SessionReader::new(self.rules.all.iter().map(|rule| &rule.check), &self.rules.stubs)
    }

    fn start<'a>(&'a self, logs: &'a SessionLogs) -> SessionStart<'a> {
        SessionStart {
            folder: logs.own.folder.as_deref(),
            branch: logs.own.branch.as_deref(),
            roots: &self.roots,
        }
    }

    /// `None` if it is too old, or if the agent never did or said anything.
    fn grade_one(&self, reader: &SessionReader, index: usize, log: Log) -> Option<SessionResult> {
        let mut result = SessionResult::new(index, &log);
        let is_old = result.times.zip(self.since).is_some_and(|((_, end), since)| end < since);
        if is_old || log.entries.iter().all(|entry| entry.is_users()) {
            return None;
        }
        let logs = &self.logs.sessions[index];
        let outline = Outline::new(logs, index, &log);
        let session = reader.read(log, self.start(logs));
        let grade = |rule: &AuditRule| match Undecidable::of(&rule.check) {
            Some(_) => CheckResult::default(),
            None => outline.result(rule, session.grade(&rule.check), &self.privacy),
        };
        result.checks = self.rules.all.iter().map(grade).collect();
        Some(SessionResult { is_opaque: session.ran_something_opaque, ..result })
    }

    fn read_redacted(&self, index: usize) -> Result<(Outline<'_>, LoggedSession), Unreadable> {
        let logs = &self.logs.sessions[index];
        let mut log = logs.read()?;
        self.privacy.log(&mut log);
        Ok((Outline::new(logs, index, &log), self.reader().read_whole(log, self.start(logs))))
    }

    /// The questions for a judge about the newest sessions, up to `cap` of them.
    pub fn judging(
        &self,
        results: &[SessionResult],
        cap: usize,
    ) -> Result<Judging<'_>, Unreadable> {
        let end = |result: &&SessionResult| result.times.map(|(_, end)| end);
        let families = tally::families(results, &self.logs.sessions);
        let latest = families.into_iter().filter_map(|family| family.into_iter().max_by_key(end));
        let mut judging = Judging { sessions: Vec::new(), questions: Vec::new() };
        for (at, result) in latest.sorted_by_key(|it| Reverse(end(it))).take(cap).enumerate() {
            let (outline, session) = self.read_redacted(result.index)?;
            let rules = self.rules.all.iter().enumerate();
            judging.questions.extend(
                rules.filter_map(|(rule, it)| Some((at, rule, session.question(&it.check)?))),
            );
            judging.sessions.push((result.index, outline, session));
        }
        Ok(judging)
    }

    pub fn conclude(
        &self,
        (mut results, unreadable): (Vec<SessionResult>, Vec<Unreadable>),
        judged: Option<(Judging, Answers)>,
    ) -> Audit {
        if let Some((judging, answers)) = &judged {
            self.add_judgements(&mut results, judging, answers);
        }
        let families = tally::families(&results, &self.logs.sessions);
        let (mut checks, mut undecided, mut findings) = (Vec::new(), Vec::new(), Vec::new());
        for (index, rule) in self.rules.all.iter().enumerate() {
            match Undecidable::of(&rule.check)
                .filter(|why| *why != Undecidable::NeedsJudge || judged.is_none())
            {
                Some(why) => undecided.push(Undecided { check: rule.name.clone(), why }),
                None => checks.push(tally::count(rule, index, &families, &mut findings)),
            }
        }
        findings.sort_by_key(|finding| Reverse((finding.time, finding.place)));
        let times = || results.iter().filter_map(|result| result.times);
        let hosts =
            families.iter().counts_by(|it| self.logs.sessions[it[0].index].own.host.to_string());
        let total = |count: fn(&SessionResult) -> usize| {
            families.iter().filter_map(|family| family.iter().copied().map(count).max()).sum()
        };
        Audit {
            format: FORMAT,
            rules: self.rules.name.clone(),
            built_in: !self.rules.are_own,
            sessions: families.len(),
            hosts: hosts.into_iter().collect(),
            first: times().map(|(start, _)| start).min(),
            last: times().map(|(_, end)| end).max(),
            opaque: total(|it| it.is_opaque.into()),
            damaged_lines: total(|it| it.damaged_lines),
            unknown_records: total(|it| it.unknown_records),
            missing_subagents: total(|it| it.missing_subagents),
            checks,
            undecided,
            scripted_judge: judged.is_some_and(|(_, answers)| answers.judge.scripted),
            findings,
            unreadable: [self.logs.unreadable.clone(), unreadable].concat(),
            other_files: self.logs.other_files,
        }
    }

    fn add_judgements(&self, results: &mut [SessionResult], judging: &Judging, answers: &Answers) {
        for ((at, index, question), judgement) in judging.questions.iter().zip(&answers.judgements)
        {
            let ((of, outline, session), rule) = (&judging.sessions[*at], &self.rules.all[*index]);
            let grade = session.judged(&rule.check, judgement.finding(question));
            if let Some(result) = results.iter_mut().find(|result| result.index == *of) {
                result.checks[*index] = outline.result(rule, grade, &self.privacy);
            }
        }
    }

    /// The logs of a finding's session, and the index of its entry in them.
    pub fn source(&self, finding: &Finding) -> (&SessionLogs, usize) {
        (&self.logs.sessions[finding.place.0], finding.place.1)
    }

    pub fn context(&self, finding: &Finding) -> Result<Context, Unreadable> {
        let (session, entry) = finding.place;
        let mut timeline = self.read_redacted(session)?.1.timeline();
        timeline.retain(|(at, _)| *at <= entry + CONTEXT.1);
        let near = timeline.split_off(timeline.partition_point(|(at, _)| at + CONTEXT.0 < entry));
        let has_prompt = near.iter().any(|(at, event)| *at <= entry && event.is_users());
        let prompt = timeline.into_iter().map(|(_, event)| event).rfind(TimelineEvent::is_users);
        let events = near.into_iter().map(|(at, event)| (at == entry, event)).collect();
        Ok(Context { prompt: prompt.filter(|_| !has_prompt), events })
    }
}

impl Judging<'_> {
    pub fn questions(&self) -> Vec<&Question> {
        self.questions.iter().map(|(.., question)| question).collect()
    }
}
