//! A command line in a user's file, which will run in another folder than the file's.

use camino::{Utf8Path, Utf8PathBuf};

use crate::source::{Diagnostic, Place, Placed};

/// What is under these belongs to the machine, and is there in every trial.
const SYSTEM: [&str; 9] =
    ["/bin", "/dev", "/etc", "/lib", "/nix", "/opt", "/proc", "/sbin", "/usr"];

pub(super) struct Argv {
    /// Never empty. Words that name the user's files are absolute.
    pub words: Vec<String>,
    pub files: Vec<Utf8PathBuf>,
}

impl Argv {
    /// Whether the program itself exists is left to the caller.
    pub(super) fn load(words: &[String], table: &Place, key: &str) -> Result<Self, Diagnostic> {
        if words.first().is_none_or(|program| program.trim().is_empty()) {
            let example = format!("{key} = [\"./program\", \"argument\"]");
            return Err(table.key(key).error(format!("it names no program; write {example}")));
        }
        Self { words: Vec::new(), files: Vec::new() }.with(words, table, key)
    }

    pub(super) fn with(
        mut self,
        words: &[String],
        table: &Place,
        key: &str,
    ) -> Result<Self, Diagnostic> {
        for Placed { value: word, place } in Placed::each(words, table, key) {
            let path = place.resolve(word);
            let is_absolute = Utf8Path::new(word).is_absolute();
            let is_system = is_absolute && SYSTEM.iter().any(|dir| path.starts_with(dir));
            // A bare word that names a folder is more likely a subcommand, as in `go test`.
            let is_folder = path.is_dir() && word.trim_start_matches("./").len() > 1;
            if !is_system && (path.is_file() || (is_folder && !is_absolute && word.contains('/'))) {
                self.words.push(path.to_string());
                self.files.push(path);
            } else if self.words.is_empty() {
                self.words.push(program(word, &place));
            } else if looks_like_file(word) {
                let remedy = "correct it, or drop the `./` if it is in the workspace";
                return Err(place.error(format!("{path} does not exist; {remedy}")));
            } else {
                self.words.push(word.clone());
            }
        }
        Ok(self)
    }
}

/// An absolute path, or a name to find on PATH.
pub(super) fn program(word: &str, place: &Place) -> String {
    let is_relative = word.contains('/') && !word.starts_with('/');
    if is_relative { place.resolve(word).into() } else { word.into() }
}

fn looks_like_file(word: &str) -> bool {
    let extension = Utf8Path::new(word).extension().unwrap_or_default();
    (word.starts_with("./") || word.starts_with("../"))
        && !extension.is_empty()
        && !word.contains([' ', '*'])
}
