//! What an import did, and what it leaves to the user.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};

use super::case::{Case, EvalSet, Notes};
use gatedrift_spec::InputRole;
use gatedrift_spec::path::shown;

/// More cases than this are counted, not named.
const NAMED: usize = 3;

pub(super) struct ImportSummary {
    heading: String,
    dir: Utf8PathBuf,
    counts: Vec<(usize, &'static str)>,
    to_fill_in: Vec<String>,
    left_out: Vec<String>,
}

impl ImportSummary {
    pub(super) fn of(suite: &EvalSet, dir: &Utf8Path) -> Self {
        let total = |count: &dyn Fn(&Case) -> usize| suite.cases.iter().map(count).sum();
        let inputs =
            |role| total(&|case| case.inputs.iter().filter(|input| input.role == role).count());
        let judged = total(&|case| {
            case.checks.iter().filter(|check| check.keys.starts_with("judge")).count()
        });
        let mut counts = vec![
            (suite.cases.len(), "scenario"),
            (total(&|case| case.opening.iter().count()), "opening prompt"),
            (total(&|case| case.turns.len()), "user turn"),
            (judged, "judged check"),
            (total(&|case| case.checks.len()) - judged, "mechanical check"),
            (inputs(InputRole::Staged), "staged input"),
            (inputs(InputRole::Attached), "attached input"),
            (inputs(InputRole::Expected), "expected output"),
        ];
        counts.retain(|(count, _)| *count > 0);
        Self {
            heading: format!("{} ({})", shown(&suite.path), suite.format),
            dir: dir.into(),
            counts,
            to_fill_in: gathered(suite, |notes| notes.to_fill_in.iter().collect()),
            left_out: gathered(suite, |notes| {
                notes.left_out.iter().map(|(what, _)| what).collect()
            }),
        }
    }
}

/// Each note once, with the cases that it applies to.
fn gathered(suite: &EvalSet, statements: impl Fn(&Notes) -> Vec<&String>) -> Vec<String> {
    let mut cases_of: Vec<(&String, Vec<&str>)> = Vec::new();
    for case in &suite.cases {
        for what in statements(&case.notes) {
            match cases_of.iter_mut().find(|(known, _)| *known == what) {
                Some((_, cases)) if cases.contains(&&*case.name) => {}
                Some((_, cases)) => cases.push(&case.name),
                None => cases_of.push((what, vec![&case.name])),
            }
        }
    }
    let of_cases = cases_of.into_iter().map(|(what, cases)| match cases.len() {
        ..=NAMED => format!("{what} ({})", cases.join(", ")),
        many => format!("{what} ({many} scenarios)"),
    });
    statements(&suite.notes).into_iter().cloned().chain(of_cases).collect()
}

impl fmt::Display for ImportSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted =
            |&(n, noun): &(usize, &str)| format!("{n} {noun}{}", if n == 1 { "" } else { "s" });
        writeln!(f, "Imported {} into {}:", self.heading, self.dir)?;
        writeln!(f, "  {}", Vec::from_iter(self.counts.iter().map(counted)).join(", "))?;
        let lists = [
            ("Left to fill in:", &self.to_fill_in),
            ("Not carried over, but kept as comments:", &self.left_out),
        ];
        for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
            writeln!(f, "{title}")?;
            items.iter().try_for_each(|item| writeln!(f, "  - {item}"))?;
        }
        Ok(())
    }
}
