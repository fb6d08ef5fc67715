//! Adds up sessions' results. A session counts once, with its forks and copies.

use std::collections::HashMap;

use itertools::Itertools;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::find::SessionLogs;
use crate::result::{CheckCount, Depth, Finding, Loaded, Share};
use crate::rules::AuditRule;
use crate::session::SessionResult;

/// A session with its forks and copies, the earliest first.
pub(crate) type Family<'a> = Vec<&'a SessionResult>;

/// Two logs are kin if one's first call is among the other's calls, or if one names the other.
pub(crate) fn families<'a>(results: &'a [SessionResult], logs: &[SessionLogs]) -> Vec<Family<'a>> {
    let header = |result: &SessionResult| &logs[result.index].own;
    let numbered = || results.iter().enumerate();
    let by_first_call: HashMap<u64, usize> =
        numbered().filter_map(|(at, it)| Some((*it.calls.first()?, at))).collect();
    let by_id: HashMap<&str, usize> = numbered().map(|(at, it)| (&*header(it).id, at)).collect();

    // Each result points towards the one that stands for its family.
    let mut towards = Vec::from_iter(0..results.len());
    let head = |towards: &mut [usize], mut at: usize| {
        while towards[at] != at {
            (towards[at], at) = (towards[towards[at]], towards[at]);
        }
        at
    };
    for (at, result) in numbered() {
        let named = header(result).forked_from.as_deref().and_then(|id| by_id.get(id));
        for &kin in result.calls.iter().filter_map(|key| by_first_call.get(key)).chain(named) {
            let (own, other) = (head(&mut towards, at), head(&mut towards, kin));
            towards[own] = other;
        }
    }
    let order = |it: &SessionResult| (header(it).forked_from.is_some(), it.times, it.index);
    let members = numbered().sorted_by_key(|(_, it)| order(it));
    let families = members.map(|(at, it)| (head(&mut towards, at), it)).into_group_map();
    families.into_values().sorted_by_key(|family| family[0].index).collect()
}

/// `index` is the rule's among all.
pub(crate) fn count(
    rule: &AuditRule,
    index: usize,
    families: &[Family],
    findings: &mut Vec<Finding>,
) -> CheckCount {
    let mut count = CheckCount {
        check: rule.name.clone(),
        description: rule.check.description.clone(),
        advisory: rule.check.advisory,
        ..CheckCount::default()
    };
    for family in families {
        let results =
            family.iter().map(|member| &member.checks[index]).filter(|it| it.had_opportunity);
        let results = Vec::from_iter(results);
        if results.is_empty() {
            continue;
        }
        let found =
            Vec::from_iter(results.iter().flat_map(|it| &it.findings).unique_by(|it| &it.id));
        let is_broken = !found.is_empty();
        count.sessions += 1;
        match results.iter().find_map(|it| it.doubt) {
            _ if is_broken => count.broken += 1,
            Some(gap) => {
                count.unknown += 1;
                *count.unknown_because.entry(gap).or_default() += 1;
            }
            None => count.none_seen += 1,
        }

        let add = |share: &mut Share| {
            *share = Share { broken: share.broken + usize::from(is_broken), of: share.of + 1 };
        };
        if let Some(week) = family[0].times.and_then(|(start, _)| monday(start)) {
            add(count.by_week.entry(week).or_default());
        }
        let deciding = results.iter().filter(|it| !is_broken || !it.findings.is_empty());
        let loaded = match (&rule.skill, family.iter().any(|it| it.shows_instructions)) {
            (Some(_), _) if deciding.clone().any(|it| it.had_skill) => Loaded::Skill,
            (Some(_), _) => Loaded::NoSkill,
            (None, true) => Loaded::Instructions,
            (None, false) => Loaded::InstructionsNotShown,
        };
        add(count.by_loaded.entry(loaded).or_default());
        for (_, depth) in results.iter().flat_map(|it| &it.opportunities).unique_by(|(key, _)| key)
        {
            count.by_depth.entry(*depth).or_default().of += 1;
        }
        for finding in found.iter().filter(|finding| !finding.text.is_empty()) {
            count.by_depth.entry(Depth::after(finding.calls_before)).or_default().broken += 1;
        }
        findings.extend(found.into_iter().cloned());
    }
    count
}

fn monday(time: Timestamp) -> Option<Date> {
    let day = time.to_zoned_datetime(TimeZone::UTC).date();
    day.checked_sub(day.weekday().to_monday_zero_offset().days()).ok()
}
