//! The files that a case names. Evals may be a stranger's, so none is read from outside their tree.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::File;
use walkdir::WalkDir;

use super::case::{Case, ImportedInput};
use super::faults::UNSAFE_PATH;
use super::keys::Keys;
use gatedrift_spec::Diagnostic;
use gatedrift_spec::InputRole;
use gatedrift_spec::path::{inside_workspace, shown};

/// A file or a folder as a case names it.
pub(super) struct NamedFile<'a> {
    pub path: &'a str,
    pub role: InputRole,
    pub at: Option<&'a str>,
}

impl NamedFile<'_> {
    /// Adds it to the case's inputs, from the first of `roots` that has it.
    pub(super) fn add_to(
        &self,
        case: &mut Case,
        roots: &[Utf8PathBuf],
        keys: &Keys,
    ) -> Result<(), Diagnostic> {
        let inside = |path: &str, what: &str| {
            let message =
                format!("`{path}` would leave {what}; give a relative path without `..` or `.git`");
            inside_workspace(&path.replace('\\', "/"))
                .ok_or_else(|| keys.error_at(path, message).found_by(UNSAFE_PATH))
        };
        let at = self.at.map(|at| inside(at, "the workspace")).transpose()?;
        let relative = inside(self.path, "the evals' own folders")?;
        let input = |path: &Utf8Path, file, at| {
            let name = path.file_name().unwrap_or_default().into();
            ImportedInput { name, file, role: self.role, at }
        };
        let Some(root) = roots.iter().find(|root| root.join(&relative).exists()) else {
            case.add_input(input(relative.as_str().into(), None, at));
            case.notes.fill_in(format!("`{relative}` was not found; copy it into files/"));
            return Ok(());
        };
        let start = root.join(&relative);
        let walk = WalkDir::new(&start).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
            let path = entry.map_err(|error| keys.error(error))?.into_path();
            let path = Utf8PathBuf::try_from(path).map_err(|error| keys.error(error))?;
            if path.is_file() {
                let inner = path.strip_prefix(&start).ok().filter(|inner| *inner != "");
                let at = at.as_ref().map(|at| {
                    inside(
                        &inner.map_or(at.clone(), |inner| format!("{at}/{inner}")),
                        "the workspace",
                    )
                });
                case.add_input(input(&path, Some(read_within(root, &path)?), at.transpose()?));
            } else if path.is_symlink() || !path.is_dir() {
                case.notes.leave_out("what is not a plain file", shown(&path).as_str());
            }
        }
        Ok(())
    }
}

fn read_within(root: &Utf8Path, path: &Utf8Path) -> Result<File, Diagnostic> {
    check_within(root, path)?;
    File::read(path).map_err(|error| Diagnostic::about(path, error.to_string()))
}

/// Refuses a link that leads out of `root`.
pub(super) fn check_within(root: &Utf8Path, path: &Utf8Path) -> Result<(), Diagnostic> {
    let real =
        |path: &Utf8Path| path.canonicalize().map_err(|error| Diagnostic::unreadable(path, &error));
    if real(path)?.starts_with(real(root)?) {
        return Ok(());
    }
    let message =
        format!("this is a link that leads out of {}; put a copy in its place", shown(root));
    Err(Diagnostic::about(path, message).found_by(UNSAFE_PATH))
}
