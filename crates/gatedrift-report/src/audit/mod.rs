//! An audit of real sessions, in each format. It never says "pass", since a log shows only what was typed.

mod finding;
mod sections;
mod splits;

use gatedrift_audit::Audit;

pub use self::finding::{finding_in_context, reproduction};
use crate::document::{Section, literal, plain};
use crate::screen::Screen;
use crate::{html, markdown};

/// How many of each check's findings the terminal lists.
const LATEST: usize = 3;

/// How much a report says of each finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuditDetail {
    /// Nothing from any log: no command, path or id.
    Counts,
    Latest,
    All,
}

pub struct AuditReport<'a> {
    pub audit: &'a Audit,
    pub detail: AuditDetail,
}

impl AuditReport<'_> {
    /// The results come last, where they are still on the screen. `show` makes the command that
    /// shows a finding.
    pub fn terminal(&self, show: impl Fn(&str) -> String) -> String {
        let mut screen = Screen::new("".into());
        let all = self.details().chain(sections::totals(self.audit, false));
        all.for_each(|section| screen.section(&section));
        screen.paragraph(&sections::scope(self.audit));
        screen.paragraph(&sections::headline(self.audit));
        if let Some(finding) = self.audit.findings.first() {
            screen.unwrapped(&plain("Next: ").then(literal(show(&finding.id))));
        }
        screen.finish()
    }

    pub fn markdown(&self) -> String {
        let lead = [sections::headline(self.audit), sections::scope(self.audit)];
        markdown::document(&format!("gatedrift: {}", self.title()), &lead, &self.sections())
    }

    pub fn html(&self) -> String {
        let (headline, scope) = (sections::headline(self.audit), sections::scope(self.audit));
        html::plain_page(&self.title(), &headline, &scope, &self.sections())
    }

    fn title(&self) -> String {
        format!("audit by {}", self.audit.rules)
    }

    fn sections(&self) -> Vec<Section> {
        sections::totals(self.audit, true).into_iter().chain(self.details()).collect()
    }

    fn details(&self) -> impl Iterator<Item = Section> {
        let audit = self.audit;
        let findings = match self.detail {
            AuditDetail::Counts => None,
            AuditDetail::Latest => sections::findings(audit, LATEST),
            AuditDetail::All => sections::findings(audit, usize::MAX),
        };
        let all = [
            splits::by_week(audit),
            splits::by_depth(audit),
            splits::by_loaded(audit),
            sections::unknown(audit),
            sections::undecided(audit),
            sections::gaps(audit, self.detail),
            findings,
        ];
        all.into_iter().flatten()
    }
}
