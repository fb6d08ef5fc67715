//! The files that a user's command can be expected to read.
//!
//! A command is shown its script's whole folder. But that is often the project's root, where a new
//! log or an edited scenario must not count as another agent. So a file beside the script counts if
//! the script names it, directly or through another such file. In a folder that the script has to
//! itself, every data file counts too.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, Digest, File, Listing};
use regex::Regex;
use walkdir::WalkDir;

use crate::model::UserCommand;
use crate::source::is_scenario_or_matrix;
use crate::source::path::relative;

/// Code names files of these kinds without their extensions.
const MODULES: [&str; 17] = [
    "bash", "cjs", "go", "java", "jl", "js", "jsx", "lua", "mjs", "php", "pl", "pm", "py", "rb",
    "sh", "ts", "tsx",
];

/// What a language reads when it is given a folder's name.
const ENTRY_POINTS: [&str; 4] = ["__init__", "__main__", "index", "init"];

/// Caches and packages, which are not the user's own files.
const GENERATED: [&str; 4] = ["__pycache__", "node_modules", "target", "venv"];

/// A folder with more entries than this is a project, and not a script's own.
const OWN_FOLDER_LIMIT: usize = 2_000;

impl UserCommand {
    /// By their paths from the first file's folder.
    pub(crate) fn listing(&self) -> Listing {
        let mut search = Search::default();
        self.argv.iter().filter(|word| !word.starts_with('/')).for_each(|it| search.note_words(it));
        for path in &self.files {
            match path.parent().filter(|_| path.is_file()) {
                Some(dir) => {
                    search.take(path.clone());
                    search.open(dir);
                }
                None => files_under(path).for_each(|file| search.take(file)),
            }
        }
        while let Some(path) = search.candidates.iter().find(|it| search.names(it)).cloned() {
            search.candidates.remove(&path);
            if path.is_dir() { search.open(&path) } else { search.take(path) }
        }
        let Some(top) = self.files.first().and_then(|file| file.parent()) else {
            return Listing::default();
        };
        let mut listing = Listing::default();
        search
            .found
            .iter()
            .for_each(|(path, content)| listing.insert(relative(top, path), content));
        listing
    }
}

#[derive(Default)]
struct Search {
    found: Vec<(Utf8PathBuf, Digest)>,
    /// Every word of the files found so far, with and without what follows a dot.
    words: HashSet<String>,
    /// Those of them that stand in a path or alone in quotes, and so may name a folder.
    path_words: HashSet<String>,
    /// Files and folders that count once they are named.
    candidates: BTreeSet<Utf8PathBuf>,
    seen: HashSet<Utf8PathBuf>,
}

impl Search {
    fn take(&mut self, path: Utf8PathBuf) {
        if self.seen.insert(path.clone())
            && let Ok(file) = File::read(&path)
        {
            self.note_words(str::from_utf8(&file.bytes).unwrap_or_default());
            self.found.push((path, Digest::of_bytes(&file.bytes)));
        }
    }

    fn note_words(&mut self, text: &str) {
        // A path such as `/usr/bin/env` names nothing beside the script.
        static WORD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[\s!=:>]/[\w./-]*|([\w.-]+)").expect("the pattern is valid")
        });
        for word in WORD.captures_iter(text).filter_map(|found| found.get(1)) {
            let (before, after) = (&text[..word.start()], &text[word.end()..]);
            let parts = || word.as_str().split('.').chain([word.as_str()]).map(String::from);
            self.words.extend(parts());
            let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
            let is_dotted = word.as_str().trim_matches('.').contains('.');
            if is_quoted || is_dotted || before.ends_with('/') || after.starts_with('/') {
                self.path_words.extend(parts());
            }
        }
    }

    fn open(&mut self, dir: &Utf8Path) {
        if !self.seen.insert(dir.into()) {
            return;
        }
        if is_own_folder(dir) {
            let (code, data): (Vec<_>, Vec<_>) = files_under(dir).partition(|it| is_module(it));
            data.into_iter().for_each(|file| self.take(file));
            self.candidates.extend(code);
        } else {
            // Beside the user's logs and reports, only code and files with an extension are meant.
            let is_input = |path: &Utf8PathBuf| match path.is_dir() {
                true => {
                    !Archive::exists(path)
                        && files_under(path).take(OWN_FOLDER_LIMIT).any(|it| is_module(&it))
                        || is_own_folder(path)
                }
                false => path.extension().is_some() && !holds_checks(path),
            };
            let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
            let shown = entries.filter(|it| is_users(it.file_name())).map(|it| it.into_path());
            self.candidates.extend(shown.filter(is_input));
        }
    }

    fn names(&self, path: &Utf8Path) -> bool {
        if path.is_dir() && !path.join("__init__.py").exists() {
            return path.file_name().is_some_and(|name| self.path_words.contains(name));
        }
        let stem = path.file_stem().filter(|_| is_module(path));
        stem.is_some_and(|stem| ENTRY_POINTS.contains(&stem))
            || stem.into_iter().chain(path.file_name()).any(|name| self.words.contains(name))
    }
}

fn is_users(name: &str) -> bool {
    !name.starts_with('.') && !GENERATED.contains(&name)
}

fn is_module(path: &Utf8Path) -> bool {
    path.extension().is_some_and(|it| MODULES.contains(&it))
}

fn holds_checks(path: &Utf8Path) -> bool {
    path.extension() == Some("toml") && fs::read(path).is_ok_and(|it| is_scenario_or_matrix(&it))
}

/// Whether a folder holds nothing of the suite, the skill or their results.
fn is_own_folder(dir: &Utf8Path) -> bool {
    let is_foreign = |(count, file): (usize, Utf8PathBuf)| {
        count == OWN_FOLDER_LIMIT
            || ["SKILL.md", "campaign.lock", "campaign.json"].iter().any(|it| file.ends_with(it))
            || holds_checks(&file)
    };
    !dir.join(".git").exists() && !files_under(dir).enumerate().any(is_foreign)
}

fn files_under(dir: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let walk = WalkDir::new(dir).min_depth(1).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|it| it.file_name().to_str().is_some_and(is_users)).flatten();
    entries.filter_map(|it| Utf8PathBuf::try_from(it.into_path()).ok()).filter(|it| it.is_file())
}

#[cfg(test)]
mod tests {
    use gatedrift_archive::Tree;

    use super::*;

    /// The files that count for the first one.
    fn counted(files: &[(&str, &str)]) -> String {
        let temp = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temp.path()).unwrap().canonicalize_utf8().unwrap();
        let mut tree = Tree::default();
        files.iter().for_each(|(path, text)| tree.insert(path, File::plain(text)));
        tree.write(&root).unwrap();
        let script = root.join(files[0].0);
        let command = UserCommand { argv: vec![script.to_string()], files: vec![script] };
        Vec::from_iter(command.listing().0.into_keys()).join(" ")
    }

    #[test]
    fn beside_a_matrix_only_what_the_script_names_counts() {
        let files = [
            (
                "agent.py",
                "#!/usr/bin/python\nimport policy.rules; open('data.json'); print('out', 'the tests ran')",
            ),
            ("bin/tool", ""),
            ("tests/data", ""),
            ("policy/__init__.py", ""),
            ("policy/rules.py", "from shared import x"),
            ("shared.py", ""),
            ("data.json", ""),
            ("other.py", ""),
            ("report.html", ""),
            ("out", ""),
            ("m.toml", "scenarios = []\n[[tier]]"),
        ];
        let expected = "agent.py data.json policy/__init__.py policy/rules.py shared.py";
        assert_eq!(counted(&files), expected);
    }

    #[test]
    fn in_its_own_folder_data_counts_but_caches_secrets_and_other_scripts_do_not() {
        let files = ["careful.sh", "hasty.sh", "replies/1.txt", ".env", "__pycache__/a.pyc"];
        assert_eq!(counted(&files.map(|it| (it, ""))), "careful.sh replies/1.txt");
    }
}
