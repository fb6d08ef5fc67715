//! What is in the user's folders but not in a trial, so that the plan can say so.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_spec::path::shown;

/// A longer list is cut.
const SHOWN_PATHS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    Ignored,
    /// A report, or the log of this very run.
    Report,
    /// A fixture's link, which is made to dangle.
    LinkOutOfFixture,
    /// A link in a skill or a plugin.
    LinkOutOfProject,
    Submodule,
}

#[derive(Debug, Default)]
pub(crate) struct LeftOut(BTreeMap<Cause, BTreeSet<Utf8PathBuf>>);

impl LeftOut {
    pub(super) fn note(&mut self, cause: Cause, path: &Utf8Path) {
        self.0.entry(cause).or_default().insert(path.into());
    }

    /// A line for each kind of file that git would not ship either.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(cause, paths)| match cause {
            Cause::Ignored => {
                Some(format!("ignored by git, and not in `include`: {}", list(paths)))
            }
            Cause::Report => Some(format!("gatedrift's own output: {}", list(paths))),
            Cause::LinkOutOfFixture | Cause::LinkOutOfProject | Cause::Submodule => None,
        })
    }

    /// A line for each kind of file that the user may expect in a trial.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(cause, paths)| {
            let (what, problem, place) = match cause {
                Cause::Ignored | Cause::Report => return None,
                Cause::LinkOutOfFixture => ("link", "leads out of its fixture, so it dangles in each trial", "fixture"),
                Cause::LinkOutOfProject => ("link", "leads out of the project, so it is not staged", "project"),
                Cause::Submodule => ("submodule", "has no files at `fixture_rev`", "fixture"),
            };
            let more = match paths.len() {
                0 | 1 => String::new(),
                count => format!(" (and {} more)", count - 1),
            };
            let first = paths.first()?;
            Some(format!("the {what} {first}{more} {problem}; if the agent needs what it leads to, copy that into the {place}"))
        })
    }
}

fn list(paths: &BTreeSet<Utf8PathBuf>) -> String {
    let first =
        Vec::from_iter(paths.iter().take(SHOWN_PATHS).map(|path| shown(path).as_str())).join(", ");
    match paths.len().saturating_sub(SHOWN_PATHS) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
