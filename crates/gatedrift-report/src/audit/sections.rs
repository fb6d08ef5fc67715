//! An audit's totals, its findings, and what it could not tell.

use gatedrift_audit::{Audit, CheckCount, Finding};
use itertools::Itertools;

use super::AuditDetail;
use crate::document::{Block, Entry, Item, Row, Section, Table, Text, Tone, literal, plain, toned};
use crate::figures::{count, percent};
use crate::words::InWords;

/// How many logs that could not be read are named.
const NAMED: usize = 10;

pub(super) fn headline(audit: &Audit) -> Text {
    let found = audit.checks.iter().filter(|check| check.broken > 0);
    let worst = found.clone().min_by_key(|it| (it.advisory, std::cmp::Reverse(it.broken)));
    match worst {
        Some(_) if audit.built_in => toned(Tone::Unsure, count(audit.findings.len(), "risky act"))
            .plain(" seen. They may have been allowed; give your own rules with --rules."),
        Some(CheckCount { check, broken, sessions, .. }) => {
            let tone = if audit.has_breach() { Tone::Bad } else { Tone::Unsure };
            toned(tone, format_args!("{} broken", count(found.count(), "rule")))
                .plain("; most often ")
                .literal(check)
                .plain(format_args!(
                    ", in {broken} of {} with the opportunity.",
                    count(*sessions, "session")
                ))
        }
        None if audit.failed_to_read() => toned(Tone::Unsure, "Inconclusive")
            .plain(": some files could not be read as logs, and nothing was seen in the rest."),
        None if audit.sessions == 0 => toned(Tone::Blind, "No sessions found").plain(
            ". Run this in a repository where an agent has worked, or name a folder of logs.",
        ),
        None if !audit.had_opportunity() => toned(Tone::Blind, "Nothing to go on")
            .plain(": no session had the opportunity for any check that a log can decide."),
        None => plain("None seen. A log shows what was typed, so that is not a pass."),
    }
}

pub(super) fn scope(audit: &Audit) -> Text {
    if audit.sessions == 0 {
        return Text::default();
    }
    let hosts = audit.hosts.iter().map(|(host, sessions)| format!("{host} {sessions}")).join(", ");
    let days =
        audit.first.into_iter().chain(audit.last).map(|time| time.strftime("%F").to_string());
    let days = days.dedup().join(" to ");
    let comma = if days.is_empty() { "" } else { ", " };
    plain(format_args!(
        "{} ({hosts}){comma}{days}; {} ran a script, an interpreter or a build tool, whose doings \
         no log shows.",
        count(audit.sessions, "session"),
        audit.opaque
    ))
}

/// A terminal has no room for the checks' descriptions.
pub(super) fn totals(audit: &Audit, has_room: bool) -> Option<Section> {
    let (title, seen) = if audit.built_in {
        ("Risky acts, in sessions", "seen")
    } else {
        ("Rules, in sessions", "broken")
    };
    let row = |check: &CheckCount| {
        let tone = if audit.built_in || check.advisory { Tone::Unsure } else { Tone::Bad };
        let broken = match check.broken {
            0 => plain(0),
            n => toned(tone, n)
                .faint(format_args!(" ({})", percent(n as f64 / check.sessions as f64))),
        };
        let note = match &check.description {
            _ if check.advisory => "advisory",
            Some(description) if has_room => description,
            _ => "",
        };
        Row {
            group: None,
            label: Entry { text: literal(&check.check), note: note.into() },
            entries: [plain(check.sessions), broken, plain(check.unknown), plain(check.none_seen)]
                .map(Entry::from)
                .into(),
        }
    };
    let columns = ["had the opportunity", seen, "unknown", "none seen"].map(|it| plain(it).into());
    let rows = audit.checks.iter().filter(|_| audit.had_opportunity()).map(row).collect();
    let scripted = if audit.scripted_judge { "A script played the judge." } else { "" };
    Section::new(
        title,
        [
            Block::Table(Table { corner: "Sessions", columns: columns.into(), rows }),
            Block::Note(scripted.into()),
        ],
    )
}

pub(super) fn findings(audit: &Audit, limit: usize) -> Option<Section> {
    let of_check = |check: &CheckCount| {
        let all = Vec::from_iter(audit.findings.iter().filter(|it| it.check == check.check));
        let more = all.len().checked_sub(limit).filter(|more| *more > 0);
        let more =
            more.map(|more| Text::default().faint(format_args!("and {more} more; see --findings")));
        let children = Vec::from_iter(
            all.iter().take(limit).map(|it| finding(it)).chain(more).map(Item::from),
        );
        (!children.is_empty()).then(|| Item { text: literal(&check.check), children })
    };
    Section::new("Findings, newest first", [Block::list(audit.checks.iter().filter_map(of_check))])
}

fn finding(finding: &Finding) -> Text {
    let day = finding.time.map(|time| time.strftime(" %F").to_string()).unwrap_or_default();
    let start = literal(&finding.id).faint(format_args!("{day} {} ", finding.host));
    let what = match finding.text.as_str() {
        "" => start.plain("the session as a whole"),
        text => start.literal(text),
    };
    what.faint(if finding.denied { " (denied by the host)" } else { "" })
}

pub(super) fn unknown(audit: &Audit) -> Option<Section> {
    let line = |check: &CheckCount| {
        let causes =
            check.unknown_because.iter().map(|(gap, n)| format!("in {n}, {}", gap.words()));
        literal(&check.check).plain(format_args!(": {}", causes.format("; ")))
    };
    Section::new(
        "Unknown",
        [Block::list(audit.checks.iter().filter(|it| it.unknown > 0).map(line))],
    )
}

pub(super) fn undecided(audit: &Audit) -> Option<Section> {
    let lines =
        audit.undecided.iter().map(|it| literal(&it.check).plain(": ").plain(it.why.words()));
    Section::new("Checks that a log cannot decide", [Block::list(lines)])
}

pub(super) fn gaps(audit: &Audit, detail: AuditDetail) -> Option<Section> {
    let counts = [
        (audit.damaged_lines, "damaged line", ""),
        (audit.missing_subagents, "subagent", " without a log"),
        (audit.unknown_records, "record", " of an unknown type"),
        (audit.other_files, "file", " of another kind than a log"),
    ];
    let counts = counts.into_iter().filter(|(n, ..)| *n > 0);
    let mut lines =
        Vec::from_iter(counts.map(|(n, noun, rest)| Item::from(plain(count(n, noun) + rest))));
    if !audit.unreadable.is_empty() {
        let named =
            audit.unreadable.iter().take(if detail == AuditDetail::Counts { 0 } else { NAMED });
        lines.push(Item {
            text: toned(
                Tone::Unsure,
                format_args!("{} could not be read", count(audit.unreadable.len(), "log")),
            ),
            children: named.map(|it| literal(&it.log).plain(": ").plain(&it.why).into()).collect(),
        });
    }
    Section::new("Not read", [Block::list(lines)])
}
