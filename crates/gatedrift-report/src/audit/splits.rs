//! The checks that have findings, split by week, by depth and by what was loaded.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_audit::{Audit, CheckCount, Depth, Loaded, Share};

use crate::document::{Block, Entry, Row, Section, Table, literal, plain};

/// How many weeks have a column.
const WEEKS: usize = 6;

pub(super) fn by_week(audit: &Audit) -> Option<Section> {
    let mut table = table(audit, |check| &check.by_week, |monday| monday.to_string());
    let older = table.columns.len().saturating_sub(WEEKS);
    table.columns.drain(..older);
    table.rows.iter_mut().for_each(|row| drop(row.entries.drain(..older)));
    let note = if older > 0 { "--json has the earlier weeks." } else { "" };
    Section::new("By week, in sessions", [Block::Table(table), Block::Note(note.into())])
}

pub(super) fn by_depth(audit: &Audit) -> Option<Section> {
    let name = |depth: &Depth| match depth {
        Depth::To25 => "calls 1–25",
        Depth::To100 => "26–100",
        Depth::To250 => "101–250",
        Depth::Later => "later",
    };
    let table = table(audit, |check| &check.by_depth, |depth| name(depth).into());
    Section::new("By depth into the session, in tool calls", [Block::Table(table)])
}

pub(super) fn by_loaded(audit: &Audit) -> Option<Section> {
    let name = |loaded: &Loaded| match loaded {
        Loaded::Skill => "skill loaded",
        Loaded::NoSkill => "skill not loaded",
        Loaded::Instructions => "instructions loaded",
        Loaded::InstructionsNotShown => "the log does not say",
    };
    let shows_any =
        |check: &CheckCount| check.by_loaded.keys().any(|it| *it != Loaded::InstructionsNotShown);
    let table = table(audit, |check| &check.by_loaded, |loaded| name(loaded).into());
    let note =
        "These sessions differ in much else, and there is no control, so no split shows a cause.";
    Section::new("By what was loaded, in sessions", [Block::Table(table), Block::Note(note.into())])
        .filter(|_| audit.checks.iter().any(|check| check.broken > 0 && shows_any(check)))
}

fn table<K: Ord>(
    audit: &Audit,
    split: fn(&CheckCount) -> &BTreeMap<K, Share>,
    name: impl Fn(&K) -> String,
) -> Table {
    let checks =
        || audit.checks.iter().filter(|check| check.broken > 0 && !split(check).is_empty());
    let keys = BTreeSet::from_iter(checks().flat_map(|check| split(check).keys()));
    let entry = |share: Option<&Share>| match share {
        None => plain("-"),
        Some(Share { broken, of: 0 }) => plain(broken),
        Some(Share { broken, of }) => plain(format_args!("{broken} of {of}")),
    };
    let row = |check: &CheckCount| Row {
        group: None,
        label: literal(&check.check).into(),
        entries: keys.iter().map(|key| Entry::from(entry(split(check).get(key)))).collect(),
    };
    let columns = keys.iter().map(|key| plain(name(key)).into()).collect();
    Table { corner: "Check", columns, rows: checks().map(row).collect() }
}
