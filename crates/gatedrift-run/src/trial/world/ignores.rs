//! Which of the user's files git would ignore.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// A name that only a rule for everything in a folder would match.
const ANY_NAME: &str = "gatedrift-any-name";

/// The rules that apply in and around one folder that a scenario names. Paths are absolute, with
/// their links resolved.
pub(super) struct Ignores {
    /// The top of the project, above which no `.gitignore` is read.
    top: Utf8PathBuf,
    /// Set if the named folder is ignored itself. It is staged all the same.
    ignored_root: Option<Utf8PathBuf>,
    by_folder: RefCell<HashMap<Utf8PathBuf, Gitignore>>,
    /// The repository's `info/exclude`, and then the user's own list.
    outer: [Gitignore; 2],
}

impl Ignores {
    pub(super) fn new(top: &Utf8Path, root: &Utf8Path) -> Self {
        let outer = [Gitignore::empty(), GitignoreBuilder::new(top).build_global().0];
        let mut ignores =
            Self { top: top.into(), ignored_root: None, by_folder: RefCell::default(), outer };
        let exclude = top.join(".git/info/exclude");
        ignores.outer[0] = ignores.read(top, &exclude);
        if ignores.ignore_with_parents(root) {
            ignores.ignored_root = Some(root.into());
            ignores.by_folder.take();
            ignores.outer[0] = ignores.read(top, &exclude);
        }
        ignores
    }

    /// Whether a rule names the path itself. The caller knows about the folders above it.
    pub(super) fn ignore(&self, path: &Utf8Path, is_dir: bool) -> bool {
        let mut by_folder = self.by_folder.borrow_mut();
        for dir in path.ancestors().skip(1).take_while(|dir| dir.starts_with(&self.top)) {
            if !by_folder.contains_key(dir) {
                by_folder.insert(dir.into(), self.read(dir, &dir.join(".gitignore")));
            }
            match by_folder[dir].matched(path, is_dir) {
                found if found.is_none() => {}
                found => return found.is_ignore(),
            }
        }
        let mut verdicts = self.outer.iter().map(|rules| rules.matched(path, is_dir));
        verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }

    pub(super) fn ignore_with_parents(&self, path: &Utf8Path) -> bool {
        let is_named =
            |it: &Utf8Path| self.ignored_root.as_ref().is_some_and(|root| root.starts_with(it));
        let mut paths = path.ancestors().take_while(|it| *it != self.top && !is_named(it));
        paths.any(|it| self.ignore(it, it.is_dir()))
    }

    /// Whether all in a folder is ignored, as by the `.gitignore` that Python puts in a venv.
    pub(super) fn ignore_all_in(&self, dir: &Utf8Path) -> bool {
        self.ignore(&dir.join(ANY_NAME), false)
    }

    fn read(&self, dir: &Utf8Path, file: &Utf8Path) -> Gitignore {
        let bytes = fs::read(file).unwrap_or_default();
        let build = |lines: &[&str]| {
            let mut rules = GitignoreBuilder::new(dir);
            // Git passes over a malformed line too.
            lines.iter().for_each(|line| _ = rules.add_line(None, line));
            rules.build().unwrap_or_else(|_| Gitignore::empty())
        };
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = Vec::from_iter(text.trim_start_matches('\u{feff}').lines());
        if let Some(root) =
            self.ignored_root.as_ref().filter(|root| *root != dir && root.starts_with(dir))
        {
            // The rule that hides the named folder must not empty it, but a rule for `.env` holds.
            lines.retain(|line| !build(&[line]).matched(root.join(ANY_NAME), false).is_ignore());
        }
        build(&lines)
    }
}
