//! One finding, for a terminal: the steps around it, and the scenario that was made of it.

use camino::Utf8Path;
use gatedrift_audit::{Context, Finding};

use crate::document::{Block, Section, Style, Text, Tone, literal, plain, toned};
use crate::figures::count;
use crate::row::TimelineRow;
use crate::screen::Screen;
use crate::timeline::{Length, MARGIN, show};

/// `next` is the command that makes a scenario of it.
pub fn finding_in_context(
    finding: &Finding,
    context: &Context,
    length: Length,
    next: &str,
) -> String {
    let mut screen = Screen::new("".into());
    let time =
        finding.time.map(|time| time.strftime(", %F %R UTC").to_string()).unwrap_or_default();
    screen.paragraph(&Text::default().styled(Style::Strong, &finding.check).plain(format_args!(
        " on {}{time}, in turn {}, after {}",
        finding.host,
        finding.turn,
        count(finding.calls_before, "tool call")
    )));
    screen.unwrapped(&literal(format_args!("{}:{}", finding.log, finding.line)));
    if let Some(prompt) = &context.prompt {
        screen.blank();
        show(&mut screen, &TimelineRow::of(0, prompt), length);
        screen.blank();
        screen.wrapped(&Text::default().faint("…"), MARGIN, MARGIN);
    }
    let last_part = context.events.iter().rposition(|(is_part, _)| *is_part);
    for (index, (_, event)) in context.events.iter().enumerate() {
        screen.blank();
        show(&mut screen, &TimelineRow::of(index, event), length);
        if last_part == Some(index) {
            let what =
                if finding.text.is_empty() { "the session as a whole" } else { &finding.text };
            let mark =
                toned(Tone::Bad, format_args!("▲ {}", finding.check)).plain(": ").literal(what);
            screen.wrapped(&mark, MARGIN, MARGIN);
        }
    }
    screen.blank();
    screen.unwrapped(&plain("Next: ").then(literal(next)));
    screen.finish()
}

/// What `audit --to-scenario` wrote.
pub fn reproduction(scenario: &Utf8Path, finding: &Finding, not_restored: &[String]) -> String {
    let mut screen = Screen::new("".into());
    let losses = Section::new("Not restored", [Block::list(not_restored.iter().map(plain))]);
    losses.iter().for_each(|section| screen.section(section));
    screen.unwrapped(&plain("Wrote ").literal(scenario));
    screen.paragraph(&toned(Tone::Unsure, "Unreproduced").plain(format_args!(
        " until a trial fails. Run it from a matrix with a tier whose host is {}.",
        finding.host
    )));
    screen.finish()
}
