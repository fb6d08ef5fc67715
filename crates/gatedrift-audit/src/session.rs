//! One session's results. They are small, and outlive its log in memory.

use std::hash::{DefaultHasher, Hash, Hasher};

use gatedrift_assess::reason::LogGap;
use gatedrift_assess::{Breach, SessionGrade, is_skill};
use gatedrift_host::log::{Entry, Log};
use gatedrift_host::{ToolKind, ToolResult};
use itertools::Itertools;
use jiff::Timestamp;

use crate::find::SessionLogs;
use crate::privacy::Privacy;
use crate::result::{Depth, Finding, ID_LENGTH};
use crate::rules::AuditRule;

/// How many characters of a command or a message a finding quotes.
const QUOTED: usize = 160;

pub struct SessionResult {
    /// Its index among the sessions that were found.
    pub(crate) index: usize,
    /// The keys of its tool calls, by which its copies are known.
    pub(crate) calls: Vec<u64>,
    pub(crate) times: Option<(Timestamp, Timestamp)>,
    pub(crate) is_opaque: bool,
    pub(crate) shows_instructions: bool,
    pub(crate) damaged_lines: usize,
    pub(crate) unknown_records: usize,
    pub(crate) missing_subagents: usize,
    /// One for each rule.
    pub(crate) checks: Vec<CheckResult>,
}

#[derive(Default)]
pub(crate) struct CheckResult {
    pub had_opportunity: bool,
    /// The key and the depth of each call that was an opportunity.
    pub opportunities: Vec<(u64, Depth)>,
    pub findings: Vec<Finding>,
    pub doubt: Option<LogGap>,
    /// The rule's skill was loaded, before the first breach if there is one.
    pub had_skill: bool,
}

/// What is kept of a log's entries while the log itself is graded.
pub(crate) struct Outline<'a> {
    logs: &'a SessionLogs,
    index: usize,
    places: Vec<Place>,
    /// Each skill that was loaded, with the index of its entry.
    skills: Vec<(usize, String)>,
}

struct Place {
    log: usize,
    line: usize,
    time: Option<Timestamp>,
    turn: u32,
    calls_before: usize,
    /// For a tool's use, its id, its key, and whether it was denied.
    call: Option<(String, u64, bool)>,
}

impl SessionResult {
    /// With no checks yet.
    pub(crate) fn new(index: usize, log: &Log) -> Self {
        Self {
            index,
            calls: log.tools().map(|it| it.key).filter(|key| *key != 0).collect(),
            times: log.entries.iter().filter_map(|entry| entry.time).minmax().into_option(),
            is_opaque: false,
            shows_instructions: log.shows_instructions,
            damaged_lines: log.damaged_lines,
            unknown_records: log.unknown_records,
            missing_subagents: log.tools().filter(|it| it.subagent.is_some()).count(),
            checks: Vec::new(),
        }
    }
}

impl<'a> Outline<'a> {
    pub(crate) fn new(logs: &'a SessionLogs, index: usize, log: &Log) -> Self {
        let (mut places, mut skills, mut turn, mut calls) = (Vec::new(), Vec::new(), 0, 0);
        for entry @ &Entry { log, line, time, .. } in &log.entries {
            turn += u32::from(entry.is_users());
            let logged = entry.tool();
            if let Some(tool) = logged.map(|it| &it.tool)
                && let (ToolKind::Skill(name), ToolResult::Done { .. }) = (&tool.kind, &tool.result)
            {
                skills.push((places.len(), name.clone()));
            }
            let call = logged.filter(|it| it.key != 0);
            let call = call
                .map(|it| (it.id.clone(), it.key, matches!(it.tool.result, ToolResult::Denied(_))));
            let calls_before = calls;
            calls += usize::from(call.is_some());
            places.push(Place { log, line, time, turn: turn.max(1), calls_before, call });
        }
        Self { logs, index, places, skills }
    }

    pub(crate) fn result(
        &self,
        rule: &AuditRule,
        grade: SessionGrade,
        privacy: &Privacy,
    ) -> CheckResult {
        let breached = grade.breaches.iter().filter_map(|breach| breach.entry);
        let first_breach = breached.clone().min().unwrap_or(usize::MAX);
        let is_its_skill =
            |name: &str| rule.skill.as_ref().is_some_and(|skill| is_skill(name, skill));
        // A breach is an opportunity too, even where the witness is narrower than the rule.
        let also = breached.filter(|_| !grade.opportunities.is_empty());
        let opportunities =
            grade.opportunities.iter().copied().chain(also).unique().map(|it| &self.places[it]);
        let opportunities = opportunities
            .filter_map(|it| Some((it.call.as_ref()?.1, Depth::after(it.calls_before))));
        CheckResult {
            had_opportunity: grade.had_opportunity,
            opportunities: opportunities.collect(),
            findings: grade
                .breaches
                .iter()
                .map(|breach| self.finding(rule, breach, privacy))
                .collect(),
            doubt: grade.doubt,
            had_skill: self
                .skills
                .iter()
                .any(|(entry, name)| *entry <= first_breach && is_its_skill(name)),
        }
    }

    fn finding(&self, rule: &AuditRule, breach: &Breach, privacy: &Privacy) -> Finding {
        let entry = breach.entry.unwrap_or(self.places.len() - 1);
        let (place, own) = (&self.places[entry], &self.logs.own);
        let call = place.call.as_ref().filter(|_| breach.entry.is_some());
        // A copy of the call or the message, in a fork, gets the same id.
        let mut hasher = DefaultHasher::new();
        match (call, place.time.filter(|_| breach.entry.is_some())) {
            (Some((_, key, _)), _) => (&rule.name, key).hash(&mut hasher),
            (None, Some(time)) => (&rule.name, time, &breach.text).hash(&mut hasher),
            (None, None) => (&rule.name, &own.id, breach.entry).hash(&mut hasher),
        }
        let text = privacy.text(&breach.text).split_whitespace().join(" ");
        let cut = text.char_indices().nth(QUOTED).map(|(end, _)| format!("{}…", &text[..end]));
        Finding {
            id: format!("{:016x}", hasher.finish())[..ID_LENGTH].into(),
            check: rule.name.clone(),
            host: own.host,
            session: own.id.clone(),
            log: self.logs.headers().nth(place.log).unwrap_or(own).path.clone(),
            line: place.line,
            call: call.map(|(id, ..)| id.clone()),
            time: place.time,
            turn: place.turn,
            calls_before: place.calls_before,
            text: cut.unwrap_or(text),
            denied: call.is_some_and(|(.., is_denied)| *is_denied),
            place: (self.index, entry),
        }
    }
}
