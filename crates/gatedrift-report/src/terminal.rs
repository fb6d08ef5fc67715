//! A campaign's report for a terminal. The verdict comes last, where it is still on the screen.

use camino::Utf8Path;

use crate::document::{Text, literal, plain};
use crate::inert::quoted;
use crate::report::Report;
use crate::screen::Screen;
use crate::sections;

impl Report<'_> {
    /// The results, what to act on, and the verdict. Folders are shown under `archive`.
    pub fn terminal_summary(&self, archive: &Utf8Path) -> String {
        let mut screen = Screen::new(archive);
        sections::checks(self).iter().for_each(|section| screen.section(section));
        sections::essentials(self).iter().for_each(|section| screen.section(section));
        sections::variants(self).iter().for_each(|section| screen.section(section));
        screen.paragraph(&sections::spending(self));
        screen.paragraph(&sections::safe_tiers(self));
        screen.paragraph(&sections::headline(self));
        screen.unwrapped(&next_command(self, archive));
        screen.finish()
    }

    /// Every section.
    pub fn terminal_in_full(&self, archive: &Utf8Path) -> String {
        let mut screen = Screen::new(archive);
        sections::checks(self).iter().for_each(|section| screen.section(section));
        sections::gate(self).iter().for_each(|section| screen.section(section));
        sections::details(self).iter().for_each(|section| screen.section(section));
        sections::variants(self).iter().for_each(|section| screen.section(section));
        screen.paragraph(&sections::safe_tiers(self));
        screen.paragraph(&sections::headline(self));
        screen.finish()
    }
}

fn next_command(report: &Report<'_>, archive: &Utf8Path) -> Text {
    let command = match sections::trial_to_look_at(report) {
        Some(dir) => format!("gatedrift show {}", quoted(archive.join(dir).as_str())),
        None => format!("gatedrift report {} --out report.html", quoted(archive.as_str())),
    };
    plain("Next: ").then(literal(command))
}
