//! One trial, for a terminal.

use camino::Utf8Path;
use gatedrift_archive::Campaign;
use gatedrift_assess::{EventTimeline, GateResult};

use crate::attempt::AttemptContext;
use crate::document::{Block, Section, Style, Text, literal, plain, toned};
use crate::inert::inert;
use crate::row::{Limit, TimelineRow};
use crate::screen::Screen;

pub(crate) const MARGIN: &str = "         ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Long texts are cut, what a program started is folded, and lines of the stream that were not understood are left out.
    Short,
    Full,
}

/// A trial's attempts, oldest first. Folders are shown under `archive`.
pub fn trial_timeline(
    campaign: &Campaign,
    blind_gates: &[GateResult],
    attempts: &[EventTimeline],
    archive: &Utf8Path,
    length: Length,
) -> String {
    let report = AttemptContext { campaign, gates: blind_gates };
    let mut screen = Screen::new(archive);
    for attempt in attempts {
        screen.paragraph(
            &Text::default().styled(Style::Strong, &attempt.trial).then(report.status(attempt)),
        );
        screen.paragraph(&Text::default().styled(Style::Folder, &attempt.dir));
        let mut turn = 0;
        let rows = match length {
            Length::Short => TimelineRow::folded(&attempt.events),
            Length::Full => TimelineRow::all(&attempt.events),
        };
        for step in rows {
            screen.blank();
            if step.turn > turn {
                turn = step.turn;
                screen
                    .paragraph(&Text::default().styled(Style::Strong, format_args!("Turn {turn}")));
            }
            show(&mut screen, &step, length);
        }
        screen.blank();
        let stderr = attempt.stderr.iter().flat_map(|stderr| stderr.lines()).map(literal);
        let sections = [
            Section::new("The host's stderr", [Block::list(stderr)]),
            Section::new("Checks", [Block::list(report.grades(attempt))]),
        ];
        sections.iter().flatten().for_each(|section| screen.section(section));
    }
    screen.finish().trim_end().to_owned() + "\n"
}

/// Every line of another's text has a bar before it, so none can pass for a line of ours.
pub(crate) fn show(screen: &mut Screen<'_>, step: &TimelineRow<'_>, length: Length) {
    let (text, output) = match length {
        Length::Short => (Limit::TEXT, Limit::OUTPUT),
        Length::Full => (Limit::NONE, Limit::NONE),
    };
    let mut margin = format!("  {:<7}", step.actor);
    if !step.tags.is_empty() {
        screen.wrapped(&Text::default().faint(step.tags.join(", ")), &margin, MARGIN);
        margin = MARGIN.into();
    }
    let parts = [
        (text.clip(step.text), '│', Style::Plain),
        (output.clip(step.sent), '<', Style::Plain),
        (output.clip(step.reply), '>', Style::Faint),
    ];
    for (text, bar, style) in parts {
        for line in inert(&text).lines() {
            let first = format!("{}{bar} ", std::mem::replace(&mut margin, MARGIN.into()));
            let line = Text::default().styled(style, if line.is_empty() { " " } else { line });
            screen.wrapped(&line, &first, &format!("{MARGIN}{bar} "));
        }
    }
    if let Some(summary) = step.folded_summary() {
        screen.wrapped(
            &Text::default().faint(format_args!("{summary}; see --full")),
            MARGIN,
            MARGIN,
        );
    }
    for mark in step.marks {
        let quote = step.quote(mark).map(|quote| plain(": ").literal(Limit::QUOTE.clip(quote)));
        let text = toned(mark.grade, format_args!("▲ {} {}", mark.check, mark.grade));
        screen.wrapped(&text.then(quote.unwrap_or_default()), MARGIN, &format!("{MARGIN}  "));
    }
}
