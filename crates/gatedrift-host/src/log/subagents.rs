//! Makes one log of a session's and its subagents'.

use std::collections::HashSet;

use jiff::Timestamp;

use super::entry::{Entry, EntryKind, Log, LogHeader, LoggedTool};

impl Log {
    /// Merges subagents' logs into this one, each after its parent's. Each of their entries gets
    /// its log's number, from 1. A use whose `subagent` is still set afterwards has no log.
    pub fn with_subagents(mut self, subagents: Vec<(&LogHeader, Self)>) -> Self {
        if subagents.is_empty() {
            return self;
        }
        let mut keys: HashSet<u64> = self.tools().map(|it| it.key).collect();
        let own = std::mem::take(&mut self.entries).into_iter().enumerate();
        let mut entries = timed(None, own);
        for (number, (header, mut log)) in (1..).zip(subagents) {
            // A subagent that was given its parent's context repeats its parent's calls.
            log.entries.retain_mut(|entry| {
                entry.log = number;
                entry.tool().is_none_or(|it| it.key == 0 || keys.insert(it.key))
            });
            let (time, place) =
                claim_start(&mut entries, header, &log).unwrap_or((None, usize::MAX));
            entries.extend(timed(time, log.entries.into_iter().map(|entry| (place, entry))));
            self.shows_instructions |= log.shows_instructions;
            self.unknown_records += log.unknown_records;
            self.damaged_lines += log.damaged_lines;
        }
        entries.sort_by_key(|(order, _)| *order);
        Self { entries: entries.into_iter().map(|(_, entry)| entry).collect(), ..self }
    }

    pub fn tools(&self) -> impl Iterator<Item = &LoggedTool> {
        self.entries.iter().filter_map(Entry::tool)
    }
}

/// An entry's time, and then its place in the session's own log.
type Order = (Option<Timestamp>, usize);

/// No entry is given an earlier time than the one before it, so each file keeps its order.
fn timed(
    mut latest: Option<Timestamp>,
    entries: impl Iterator<Item = (usize, Entry)>,
) -> Vec<(Order, Entry)> {
    let order = |(place, entry): (usize, Entry)| {
        latest = latest.max(entry.time);
        ((latest, place), entry)
    };
    entries.map(order).collect()
}

/// Finds the use that started a subagent, by its id or else as the first that names none.
fn claim_start(entries: &mut [(Order, Entry)], header: &LogHeader, log: &Log) -> Option<Order> {
    let find = |fits: &dyn Fn(&LoggedTool, &str) -> bool| {
        entries.iter().position(|(_, entry)| {
            entry.tool().is_some_and(|it| it.subagent.as_ref().is_some_and(|id| fits(it, id)))
        })
    };
    let named = find(&|it, id| id == header.id || Some(&it.id) == header.started_by.as_ref());
    // A host starts idle subagents of its own, to warm its cache.
    let unnamed = || find(&|_, id| id.is_empty()).filter(|_| log.tools().next().is_some());
    let (order, entry) = &mut entries[named.or_else(unnamed)?];
    if let EntryKind::Tool(logged) = &mut entry.kind {
        logged.subagent = None;
    }
    Some(*order)
}
