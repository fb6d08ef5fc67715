//! A skill's folder, and the front matter without which hosts do not offer it.

use std::sync::Arc;

use camino::Utf8Path;
use serde_json::Value;

use crate::model::Skill;
use crate::source::front_matter::FrontMatter;
use crate::source::path::{absolute, shown};
use crate::source::{Diagnostic, Source};

const EXAMPLE: &str =
    "`---`, then `name: …` and `description: …`, then `---`, each on its own line";

impl Skill {
    /// Reads the skill in a folder, or that of a `SKILL.md`.
    pub fn load(path: &Utf8Path) -> Result<Self, Diagnostic> {
        Self::find(&absolute(path), |message| Diagnostic::about(path, message))
    }

    /// `missing` places the fault of a path that leads to no skill.
    pub(super) fn find(
        path: &Utf8Path,
        missing: impl Fn(String) -> Diagnostic,
    ) -> Result<Self, Diagnostic> {
        let is_named = path.file_name() == Some("SKILL.md");
        let dir = path.parent().filter(|_| is_named).unwrap_or(path);
        let file = dir.join("SKILL.md");
        if !file.is_file() {
            let file = shown(&file);
            let remedy = "name the skill's folder, or the SKILL.md in it";
            return Err(missing(format!("there is no skill: {file} does not exist; {remedy}")));
        }
        // Claude Code takes `argument-hint: [a] [b]`, and skills have it, though it is not YAML.
        let text =
            Source::read(&file)?.text.replacen("\nargument-hint: [", "\n# argument-hint: [", 1);
        let name = name(&Source::new(file, &text), dir.file_name().unwrap_or_default())?;
        Ok(Self { name, dir: dir.into() })
    }
}

/// Hosts fall back on the folder's name.
fn name(source: &Arc<Source>, folder: &str) -> Result<String, Diagnostic> {
    let error = |message: String| Diagnostic::at(source, 0..3, message);
    let Some(front) = FrontMatter::of(source)? else {
        return Err(error(format!("there is no front matter; start the file with {EXAMPLE}")));
    };
    let text = |key: &str| match front.keys.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.trim()).filter(|text| !text.is_empty())),
        Some(_) => Err(error(format!("the front matter's `{key}` is not text; put it in quotes"))),
    };
    if text("description")?.is_none() {
        let remedy = "add one that says when to use the skill, since agents choose by it";
        return Err(error(format!("the front matter has no `description`; {remedy}")));
    }
    let name = text("name")?.unwrap_or(folder);
    if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\', '\0', '\n']) {
        let remedy = "use lower-case letters, digits and `-`";
        return Err(error(format!("the front matter's `name` cannot name a folder; {remedy}")));
    }
    Ok(name.into())
}
