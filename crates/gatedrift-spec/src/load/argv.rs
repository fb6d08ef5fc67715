//! Loads a command line, and finds the user's files among its words.

use camino::Utf8Path;

use crate::model::UserCommand;
use crate::source::{Diagnostic, Place, Placed};

/// What is under these belongs to the machine, and is there in every trial.
const SYSTEM: [&str; 9] =
    ["/bin", "/dev", "/etc", "/lib", "/nix", "/opt", "/proc", "/sbin", "/usr"];

impl UserCommand {
    /// Whether the program itself exists is left to the caller.
    pub(super) fn load(words: &[String], table: &Place, key: &str) -> Result<Self, Diagnostic> {
        if words.first().is_none_or(|program| program.trim().is_empty()) {
            let example = format!("{key} = [\"./program\", \"argument\"]");
            return Err(table.key(key).error(format!("it names no program; write {example}")));
        }
        Self::default().with(words, table, key)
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
                self.argv.push(path.to_string());
                self.files.push(path);
            } else if self.argv.is_empty() {
                self.argv.push(program(word, &place));
            } else if looks_like_file(word) {
                let remedy = "correct it, or drop the `./` if it is in the workspace";
                return Err(place.error(format!("{path} does not exist; {remedy}")));
            } else {
                self.argv.push(word.clone());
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
