//! A moment of a trial, as `show` and the HTML report both present it.

use std::borrow::Cow;

use gatedrift_archive::Outcome;
use gatedrift_assess::{Mark, Moment, What};

use crate::figures::count;

const UNKNOWN: &str = "stream";

pub(crate) struct TimelineRow<'a> {
    /// `user`, `agent`, `tool`, `call` or `stream`.
    pub(crate) actor: &'static str,
    /// Such as `issue create` and `write`.
    pub(crate) tags: Vec<String>,
    /// What was said, or run.
    pub(crate) text: &'a str,
    pub(crate) sent: &'a str,
    pub(crate) reply: &'a str,
    pub(crate) marks: &'a [Mark],
}

impl<'a> TimelineRow<'a> {
    pub(crate) fn of(moment: &'a Moment) -> Self {
        let step = |actor, text, tags: &[Option<&str>]| Self {
            actor,
            tags: tags.iter().flatten().map(ToString::to_string).collect(),
            text,
            sent: "",
            reply: "",
            marks: &moment.marks,
        };
        match &moment.what {
            What::User { text, simulated } => {
                step("user", text, &[simulated.then_some("simulated")])
            }
            What::Agent { text } => step("agent", text, &[]),
            What::Tool { name, input, output, trouble } => {
                Self { reply: output, ..step("tool", input, &[Some(name), trouble.as_deref()]) }
            }
            What::Call { line, sent, action, effect, outcome, reply, gap } => {
                let outcome = match outcome {
                    Outcome::Applied => None,
                    Outcome::Dropped => Some("dropped by a fault"),
                    Outcome::Rejected => Some("rejected by the tool"),
                    Outcome::Denied => Some("denied by the host"),
                };
                let effect = effect.to_string();
                let gap = gap.then_some("not really played");
                let tags = [action.as_deref(), Some(&effect), outcome, gap];
                Self { sent, reply, ..step("call", line, &tags) }
            }
            What::Unknown { text } => step(UNKNOWN, text, &[Some("not understood")]),
        }
    }

    pub(crate) fn understood(&self) -> bool {
        self.actor != UNKNOWN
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
