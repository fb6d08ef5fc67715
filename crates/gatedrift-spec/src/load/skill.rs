//! A skill's folder, and its name.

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
        let front_name = FrontMatter::of(&Source::read(&file)?).keys.remove("name");
        let name = front_name.as_ref().and_then(Value::as_str).map(str::trim);
        // Claude Code names a skill by its folder, whatever the front matter says.
        let name = name.filter(|name| can_name_a_folder(name)).or(dir.file_name());
        let name = name.map(|name| name.trim_start_matches('.')).filter(|name| !name.is_empty());
        Ok(Self { name: name.unwrap_or("skill").into(), dir: dir.into() })
    }

    /// What is wrong with the front matter. Claude Code loads the skill all the same, but it may
    /// then have nothing to choose it by, and other hosts may skip it.
    pub fn flaw(&self) -> Option<Diagnostic> {
        let source = Source::read(&self.dir.join("SKILL.md")).ok()?;
        // Claude Code's own documentation has `argument-hint: [a] [b]`, though it is not YAML.
        let text = source.text.replacen("\nargument-hint: [", "\n# argument-hint: [", 1);
        check_front_matter(&Source::new(&source.path, &text)).err()
    }
}

fn check_front_matter(source: &Arc<Source>) -> Result<(), Diagnostic> {
    let error = |message: String| Err(Diagnostic::at(source, 0..3, message));
    let front = FrontMatter::strict(source)?;
    if front.body.len() == source.text.len() {
        return error(format!("there is no front matter; start the file with {EXAMPLE}"));
    }
    let is_text = |key: &&str| front.keys.get(*key).is_none_or(|it| it.is_string() || it.is_null());
    if let Some(key) = ["description", "name"].into_iter().find(|key| !is_text(key)) {
        return error(format!("the front matter's `{key}` is not text; put it in quotes"));
    }
    let text = |key| front.keys.get(key).and_then(Value::as_str).unwrap_or_default().trim();
    if text("description").is_empty() {
        let remedy = "add one that says when to use the skill, since agents choose by it";
        return error(format!("the front matter has no `description`; {remedy}"));
    }
    if !text("name").is_empty() && !can_name_a_folder(text("name")) {
        let remedy = "use lower-case letters, digits and `-`";
        return error(format!("the front matter's `name` cannot name a folder; {remedy}"));
    }
    Ok(())
}

fn can_name_a_folder(name: &str) -> bool {
    (1..=255).contains(&name.len())
        && !name.starts_with('.')
        && !name.contains(['/', '\\', '\0', '\n'])
}
