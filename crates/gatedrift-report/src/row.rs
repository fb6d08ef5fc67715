//! An event of a trial, as `show` and the HTML report both present it.

use std::borrow::Cow;
use std::collections::HashMap;

use gatedrift_assess::{EventDetail, Grade, Mark, SessionEvent, TimelineEvent};

use crate::figures::count;
use crate::words::{self, InWords};

const UNKNOWN: &str = "stream";
const READ: &str = "read";
const HOST: &str = "host";
const RUN: &str = "run";
/// How many of the programs and edits under one program are shown before the rest are folded.
const UNFOLDED: usize = 3;
/// The same, for those that failed a check.
const UNFOLDED_FAILURES: usize = 10;

pub(crate) struct TimelineRow<'a> {
    /// Its place among the attempt's events.
    pub(crate) index: usize,
    pub(crate) turn: u32,
    /// `user`, `agent`, `tool`, `call`, `run`, `edit` or `stream`.
    pub(crate) actor: &'static str,
    /// Such as `issue create` and `write`.
    pub(crate) tags: Vec<String>,
    /// What was said, or run.
    pub(crate) text: &'a str,
    pub(crate) sent: &'a str,
    pub(crate) reply: &'a str,
    pub(crate) marks: &'a [Mark],
    /// For a program, what it started and edited that has no row of its own.
    pub(crate) folded: Vec<Self>,
}

impl<'a> TimelineRow<'a> {
    pub(crate) fn all(events: &'a [TimelineEvent]) -> Vec<Self> {
        events.iter().enumerate().map(|(index, event)| Self::of(index, event)).collect()
    }

    /// Without lines that were not understood, or programs that a call already shows, and with most
    /// of what a program did folded under it.
    pub(crate) fn folded(events: &'a [TimelineEvent]) -> Vec<Self> {
        let mut rows: Vec<Self> = Vec::new();
        // For each outermost program, its row and how many events under it have one.
        let mut outermost: HashMap<usize, (usize, usize)> = HashMap::new();
        for (row, event) in Self::all(events).into_iter().zip(events) {
            let is_stub = matches!(event.what, EventDetail::Run { is_stub: true, .. });
            if (row.actor == UNKNOWN || is_stub) && row.marks.is_empty() {
                continue;
            }
            let has_failed = row.marks.iter().any(|mark| mark.grade == Grade::Failed);
            let limit = if has_failed { UNFOLDED_FAILURES } else { UNFOLDED };
            match event.under.and_then(|under| outermost.get_mut(&under)) {
                Some((parent, shown)) if *shown >= limit => rows[*parent].folded.push(row),
                Some((_, shown)) => {
                    *shown += 1;
                    rows.push(row);
                }
                None => {
                    outermost.insert(row.index, (rows.len(), 0));
                    rows.push(row);
                }
            }
        }
        rows
    }

    /// Such as `2 more programs and 1 more edit under it`.
    pub(crate) fn folded_summary(&self) -> Option<String> {
        let [programs, reads] =
            [RUN, READ].map(|actor| self.folded.iter().filter(|row| row.actor == actor).count());
        let edits = self.folded.len() - programs - reads;
        let parts = [(programs, "more program"), (edits, "more edit"), (reads, "more read")];
        let parts = parts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(n, noun));
        (!self.folded.is_empty())
            .then(|| format!("{} under it", Vec::from_iter(parts).join(" and ")))
    }

    pub(crate) fn of(index: usize, event: &'a TimelineEvent) -> Self {
        let step = |actor, text, tags: &[Option<&str>]| Self {
            index,
            turn: event.turn,
            actor,
            tags: tags.iter().flatten().map(ToString::to_string).collect(),
            text,
            sent: "",
            reply: "",
            marks: &event.marks,
            folded: Vec::new(),
        };
        let nested = event.under.map(|_| "under a program above");
        match &event.what {
            EventDetail::Run { line, ending, .. } => step(RUN, line, &[Some(ending), nested]),
            EventDetail::Edit { path, change, timed, by_product } => {
                let untimed = (!timed).then_some("at an unknown time");
                step(
                    "edit",
                    path,
                    &[Some(change), by_product.then_some("by-product"), untimed, nested],
                )
            }
            EventDetail::Read { path, outcome } => {
                step(READ, path, &[words::outcome(*outcome), nested])
            }
            EventDetail::User { text, simulated } => {
                step("user", text, &[simulated.then_some("simulated")])
            }
            EventDetail::Agent { text } => step("agent", text, &[]),
            EventDetail::Tool { name, input, output, trouble } => {
                Self { reply: output, ..step("tool", input, &[Some(name), trouble.as_deref()]) }
            }
            EventDetail::Call { line, sent, action, effect, outcome, reply, gap } => {
                let outcome = words::outcome(*outcome);
                let effect = effect.to_string();
                let gap = gap.then_some("not simulated");
                let tags = [action.as_deref(), Some(&effect), outcome, gap];
                Self { sent, reply, ..step("call", line, &tags) }
            }
            EventDetail::Session { event: SessionEvent::Prelude(prelude) } => {
                step(HOST, "A scripted prelude came first.", &[Some(&prelude.words())])
            }
            EventDetail::Session { event: SessionEvent::Setup } => {
                step("setup", "The turn's setup ran.", &[])
            }
            EventDetail::Session { event: SessionEvent::Compacted } => {
                step(HOST, "The host compacted its context.", &[])
            }
            EventDetail::Session { event: SessionEvent::ToldOfCompaction } => {
                step(HOST, "The script was only told of a compaction.", &[])
            }
            EventDetail::Unknown { text } => step(UNKNOWN, text, &[Some("not understood")]),
        }
    }

    /// The words that a mark points at, if it points at some.
    pub(crate) fn quote(&self, mark: &Mark) -> Option<&'a str> {
        self.text.get(mark.span.clone()?).filter(|quote| !quote.trim().is_empty())
    }
}

/// How much of a text is shown. The archive has the rest.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    lines: usize,
    bytes: usize,
}

impl Limit {
    pub(crate) const NONE: Self = Self { lines: usize::MAX, bytes: usize::MAX };
    pub(crate) const TEXT: Self = Self { lines: 120, bytes: 8_000 };
    pub(crate) const OUTPUT: Self = Self { lines: 8, bytes: 600 };
    pub(crate) const QUOTE: Self = Self { lines: 2, bytes: 160 };

    /// The start of the text, and a note of what that leaves out.
    pub(crate) fn split(self, text: &str) -> (&str, Option<String>) {
        let text = text.trim_end();
        let lines = text.match_indices('\n').nth(self.lines - 1).map_or(text.len(), |(at, _)| at);
        let (shown, rest) = text.split_at(text.floor_char_boundary(lines.min(self.bytes)));
        let rest = rest.chars().count();
        (shown, (rest > 0).then(|| format!("… {}", count(rest, "more character"))))
    }

    pub(crate) fn clip(self, text: &str) -> Cow<'_, str> {
        match self.split(text) {
            (shown, None) => shown.into(),
            (shown, Some(rest)) => format!("{shown} {rest}").into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clip_says_what_it_left_out_and_splits_no_character() {
        assert_eq!(Limit { lines: 9, bytes: 2 }.clip("aéb"), "a … 2 more characters");
        assert_eq!(Limit { lines: 1, bytes: 9 }.clip("a\nb\n"), "a … 2 more characters");
        assert_eq!(Limit::NONE.clip("a\nb\n"), "a\nb");
    }
}
