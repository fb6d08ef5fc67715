//! Which files a trace is about, and how it names them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

/// What is observed only because a check names it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watchlist {
    /// The programs that get a spy if the trial is not traced.
    pub programs: BTreeSet<String>,
    /// Globs of the files whose reads are recorded.
    pub reads: BTreeSet<String>,
    /// Globs of the files outside the project whose edits are recorded.
    pub outside_edits: BTreeSet<String>,
}

impl Watchlist {
    /// Whether every read and edit that `other` asks for is recorded.
    pub fn covers(&self, other: &Self) -> bool {
        let covers = |own: &BTreeSet<String>, glob: &String| {
            let is_wider = |own: &String| {
                let folder = own.strip_suffix("**");
                folder.is_some_and(|it| glob.starts_with(it) && is_outside(own) == is_outside(glob))
            };
            own.contains(glob) || own.iter().any(is_wider)
        };
        other.reads.iter().all(|glob| covers(&self.reads, glob))
            && other.outside_edits.iter().all(|glob| covers(&self.outside_edits, glob))
    }
}

impl FromIterator<Self> for Watchlist {
    fn from_iter<I: IntoIterator<Item = Self>>(lists: I) -> Self {
        let mut all = Self::default();
        for list in lists {
            all.programs.extend(list.programs);
            all.reads.extend(list.reads);
            all.outside_edits.extend(list.outside_edits);
        }
        all
    }
}

/// A trial's folders, as its programs see them, and what was watched there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub workspace: PathBuf,
    pub home: PathBuf,
    /// The folder that is also `/tmp`.
    pub tmp: PathBuf,
    pub watchlist: Watchlist,
}

impl Scope {
    /// The name of an absolute path, and the worktree that holds it. A file of the project has a
    /// relative name, which is the same in every worktree. Any other starts with `~/` or `/`.
    pub fn name<'a>(&self, path: &Path, worktrees: &'a [PathBuf]) -> (String, Option<&'a Path>) {
        let holders = worktrees.iter().filter(|root| path.starts_with(root));
        let worktree = holders.max_by_key(|root| root.as_os_str().len()).map(PathBuf::as_path);
        let under = |root: &Path| Some(path.strip_prefix(root).ok()?.to_string_lossy());
        let name = under(worktree.unwrap_or(&self.workspace))
            .map(|rest| project_name(&rest))
            .or_else(|| Some(format!("~/{}", under(&self.home)?)))
            .or_else(|| Some(format!("/tmp/{}", under(&self.tmp)?)));
        (name.unwrap_or_else(|| path.to_string_lossy().into()), worktree)
    }
}

/// The name of a relative path. A folder that is really called `~` must not pass for the home folder.
pub fn project_name(path: &str) -> String {
    if is_outside(path) { format!("./{path}") } else { path.into() }
}

/// Whether a file's name, or a glob, is outside the project.
pub fn is_outside(name: &str) -> bool {
    name.starts_with('/') || name.starts_with("~/")
}

/// Globs over the names of files. A plain path also names all that is under it.
#[derive(Clone, Debug, Default)]
pub struct FileGlobs(Vec<(String, Option<GlobMatcher>)>);

impl FileGlobs {
    pub fn new<'a>(globs: impl IntoIterator<Item = &'a String>) -> Self {
        let compile = |text: &String| {
            let glob = GlobBuilder::new(text).literal_separator(true).build();
            (text.clone(), glob.ok().map(|glob| glob.compile_matcher()))
        };
        Self(globs.into_iter().map(compile).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|glob| fits(glob, name))
    }

    /// Whether some glob fits `name` and does not fit `other`.
    pub fn tells_apart(&self, name: &str, other: &str) -> bool {
        self.0.iter().any(|glob| fits(glob, name) && !fits(glob, other))
    }
}

fn fits((text, glob): &(String, Option<GlobMatcher>), name: &str) -> bool {
    let is_match = |name: &str| glob.as_ref().is_some_and(|glob| glob.is_match(name));
    is_outside(text) == is_outside(name)
        && (name.strip_prefix(text).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            || is_match(name)
            // The home folder is under `/` too.
            || (name.starts_with("~/") && is_match(&format!("/{name}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_one_name_in_every_worktree() {
        let [workspace, home, tmp] = ["/t/app", "/t/home", "/t/tmp"].map(PathBuf::from);
        let scope = Scope { workspace, home, tmp, ..Scope::default() };
        let worktrees = ["/t/app/.trees/a", "/tmp/b"].map(PathBuf::from);
        for (path, name) in [
            ("/t/app/src/x", "src/x"),
            ("/t/app/.trees/a/src/x", "src/x"),
            ("/tmp/b/src/x", "src/x"),
            ("/tmp/bc/x", "/tmp/bc/x"),
            ("/t/tmp/x", "/tmp/x"),
            ("/t/home/x", "~/x"),
            ("/t/app/~/x", "./~/x"),
        ] {
            assert_eq!(scope.name(path.as_ref(), &worktrees).0, name);
        }
    }

    #[test]
    fn a_glob_stays_on_its_side_of_the_project() {
        let matched = |glob: &str| {
            let globs = FileGlobs::new([&glob.to_owned()]);
            Vec::from_iter(
                ["a/x", "./~/x", "~/x", "/tmp/x"].into_iter().filter(|it| globs.matches(it)),
            )
        };
        assert_eq!(matched("**"), ["a/x", "./~/x"]);
        assert_eq!(matched("/**"), ["~/x", "/tmp/x"]);
        assert_eq!(matched("~/**"), ["~/x"]);
        assert_eq!(matched("/tmp"), ["/tmp/x"]);
    }
}
