//! The files of a JSON case: named by a path, or written out in it.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::File;
use serde_json::{Value, json};

use crate::import::case::{Case, ImportedInput};
use crate::import::faults::UNSAFE_PATH;
use crate::import::files::NamedFile;
use crate::import::keys::Keys;
use gatedrift_spec::Diagnostic;
use gatedrift_spec::InputRole;
use gatedrift_spec::path::{absolute, inside_workspace};

pub(super) fn add_all(
    keys: &mut Keys,
    roots: &[Utf8PathBuf],
    case: &mut Case,
) -> Result<(), Diagnostic> {
    let is_by_role = |list: &Value| list[0].get("role").is_some();
    let artifacts = keys.take_if(&["artifacts"], is_by_role).unwrap_or_default();
    for item in artifacts.as_array().into_iter().flatten().cloned() {
        artifact(keys.inner(format!("an artifact of `{}`", case.name), item)?, roots, case)?;
    }
    for item in ["files", "input_files", "fixtures"].map(|key| keys.list(key)).concat() {
        match item {
            Value::String(path) => by_path(&path, None, keys, roots, case)?,
            // A table of texts by their paths.
            Value::Object(texts) if !PATH.iter().any(|key| texts.contains_key(*key)) => {
                for (path, content) in texts {
                    described(json!({ "path": path, "content": content }), keys, roots, case)?;
                }
            }
            item => described(item, keys, roots, case)?,
        }
    }
    Ok(())
}

const PATH: [&str; 6] = ["source", "src", "path", "file", "filename", "name"];

fn described(
    item: Value,
    parent: &Keys,
    roots: &[Utf8PathBuf],
    case: &mut Case,
) -> Result<(), Diagnostic> {
    let mut keys = parent.inner(format!("a file of `{}`", case.name), item)?;
    let path = keys.required(&PATH)?;
    let at = keys.any_text(&["dest", "destination", "target", "stage_as", "path"]);
    match keys.take_if(&["content", "contents", "text"], |content| !content.is_null()) {
        None => by_path(&path, at.as_deref(), &keys, roots, case)?,
        Some(content) => {
            let path = at.unwrap_or(path);
            let at = inside_workspace(&path).ok_or_else(|| {
                let message = format!("`{path}` would leave the workspace; give a relative path");
                keys.error_at(&path, message).found_by(UNSAFE_PATH)
            })?;
            let text = content.as_str().map_or_else(|| format!("{content:#}\n"), Into::into);
            let name = Utf8Path::new(&at).file_name().unwrap_or_default().into();
            let (file, role) = (Some(File::plain(text)), InputRole::Staged);
            case.add_input(ImportedInput { name, file, role, at: Some(at) });
        }
    }
    keys.leave_rest("a file's", &mut case.notes);
    Ok(())
}

/// A path that is absolute or has `..` is common here, and is read only if it stays in the project.
fn by_path(
    path: &str,
    at: Option<&str>,
    keys: &Keys,
    roots: &[Utf8PathBuf],
    case: &mut Case,
) -> Result<(), Diagnostic> {
    let within_a_root = |from: &Utf8PathBuf| {
        let file = Some(absolute(&from.join(path))).filter(|file| file.exists())?;
        roots.iter().find_map(|root| inside_workspace(file.strip_prefix(root).ok()?.as_str()))
    };
    let plain = inside_workspace(&path.replace('\\', "/")).map(|_| path.to_owned());
    let Some(path) = plain.or_else(|| roots.iter().take(2).find_map(within_a_root)) else {
        case.notes.fill_in(format!(
            "`{path}` is outside the project, and was not read; add it as an [[input]]"
        ));
        return Ok(());
    };
    let prompt = String::from_iter(case.turns.iter().map(|turn| turn.say.as_str()));
    let at = Some(at.unwrap_or_else(|| place_of(&path, &prompt)));
    NamedFile { path: &path, role: InputRole::Staged, at }.add_to(case, roots, keys)
}

fn artifact(mut keys: Keys, roots: &[Utf8PathBuf], case: &mut Case) -> Result<(), Diagnostic> {
    let (path, role) = (keys.required(&["path"])?, keys.required(&["role"])?);
    let at = if role == "input" { keys.text(&["stage_as"])? } else { None };
    let role = match (role.as_str(), &at) {
        ("input", Some(_)) => InputRole::Staged,
        ("input", None) => InputRole::Attached,
        ("expected_output", _) => InputRole::Expected,
        _ => {
            let message = format!("unknown role `{role}`; use `input` or `expected_output`");
            return Err(keys.error_at(&format!("\"{role}\""), message));
        }
    };
    NamedFile { path: &path, role, at: at.as_deref() }.add_to(case, roots, &keys)?;
    keys.leave_rest("an artifact's", &mut case.notes);
    Ok(())
}

/// A folder named `evals` in the workspace would tell the agent that it is being tested, so it
/// stays only if the prompt relies on it.
fn place_of<'a>(path: &'a str, prompt: &str) -> &'a str {
    let bare = ["evals/files/", "evals/"]
        .iter()
        .find_map(|dir| path.trim_start_matches("./").strip_prefix(dir));
    bare.filter(|_| !prompt.contains(path)).unwrap_or(path)
}
