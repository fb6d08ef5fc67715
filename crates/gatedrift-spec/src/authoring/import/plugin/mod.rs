//! `claude plugin eval` cases: a folder each, with a prompt, graders and mocks.

mod grader;
mod mock;
mod pattern;

use camino::{Utf8Path, Utf8PathBuf};

use self::grader::Graders;
use super::case::{Case, Notes, Suite};
use super::files::enclosing;
use super::keys::Keys;
use crate::model::Skill;
use crate::source::front_matter::{FrontMatter, yaml_table};
use crate::source::{Diagnostic, Diagnostics, Source};

const LONGEST_TIMEOUT: u64 = 24 * 60 * 60;

/// The case's folder, if `file` is what makes it one.
pub(super) fn case_of(file: &Utf8Path) -> Option<&Utf8Path> {
    let is_prompt = |dir: &&Utf8Path| {
        let has_front_matter =
            || Source::read(file).is_ok_and(|source| source.text.starts_with("---"));
        file.ends_with("prompt.md") && (dir.join("graders").is_dir() || has_front_matter())
    };
    file.parent().filter(|dir| file.ends_with("case.yaml") || is_prompt(dir))
}

pub(super) fn read(
    root: &Utf8Path,
    dirs: &[Utf8PathBuf],
    skill: Option<&Skill>,
) -> Result<Suite, Diagnostics> {
    let skill = skill.cloned().or_else(|| only_skill(dirs.first()?));
    let mut faults = Diagnostics::default();
    let cases = dirs.iter().filter_map(|dir| faults.note(case(dir, skill.as_ref()))).collect();
    faults.or(Suite {
        format: "claude plugin eval",
        path: root.into(),
        skill,
        has_variables: false,
        cases,
        notes: Notes::default(),
    })
}

/// The skill that holds the cases, or that of the plugin around them if it has just one.
fn only_skill(case: &Utf8Path) -> Option<Skill> {
    let is_plugin =
        |dir: &Utf8PathBuf| dir.join("SKILL.md").exists() || dir.join("skills").is_dir();
    let plugin = enclosing(case).into_iter().take(3).find(is_plugin)?;
    let dirs = entries(&plugin.join("skills")).into_iter().chain([plugin]);
    let mut skills = dirs.filter_map(|dir| Skill::load(&dir).ok());
    skills.next().filter(|_| skills.next().is_none())
}

fn case(dir: &Utf8Path, skill: Option<&Skill>) -> Result<Case, Diagnostic> {
    let (mut keys, body) = settings(dir)?;
    let name = keys.text(&["name"])?.unwrap_or_else(|| dir.file_name().unwrap_or_default().into());
    let mut case = Case { name, origin: dir.into(), ..Case::default() };
    case.description = keys.text(&["description"])?;
    case.timeout_seconds =
        keys.number("timeout_seconds")?.map(|seconds| seconds.clamp(1, LONGEST_TIMEOUT));
    let prompt = Some(body).filter(|body| !body.is_empty()).or(keys.text(&["prompt"])?);
    case.say(&prompt.ok_or_else(|| keys.error("it has no prompt; write one in prompt.md"))?);
    if let Some(script) = keys.text(&["scaffold_script"])? {
        let remedy = "run it in an empty folder, and name that as `fixture`";
        case.notes.fill_in(format!("the scaffold_script `{script}` was not run; {remedy}"));
    }

    let servers = mock::servers(dir, &mut case.notes)?;
    let graders = Graders { dir, skill, servers: &servers };
    for (number, item) in (1..).zip(keys.list("graders")) {
        let name = format!("grader {number}");
        graders.add(&name, keys.inner(&name, item)?, "", &mut case)?;
    }
    for path in entries(&dir.join("graders")) {
        if path.extension() == Some("md") {
            let (grader, body) = markdown(&path, "the grader")?;
            graders.add(path.file_stem().unwrap_or_default(), grader, &body, &mut case)?;
        } else {
            case.notes.leave_out(
                "a file among the graders that is not Markdown",
                path.file_name().unwrap_or_default(),
            );
        }
    }
    case.servers = servers.iter().map(|server| (server.pack_name(), server.pack())).collect();
    keys.take("schema_version");
    keys.leave_rest("a case's", &mut case.notes);
    Ok(case)
}

/// The keys of `case.yaml`, flattened, with those of `prompt.md` over them; and the latter's body.
fn settings(dir: &Utf8Path) -> Result<(Keys, String), Diagnostic> {
    let (yaml, prompt) = (dir.join("case.yaml"), dir.join("prompt.md"));
    if !yaml.exists() {
        return markdown(&prompt, "the case");
    }
    let source = read_beside(&yaml)?;
    let mut keys =
        Keys::new(&source, "the case", yaml_table(&source, 0..source.text.len(), "the file")?);
    for table in ["execution", "context"] {
        if let Some(inner) = keys.take(table) {
            keys.extend(keys.inner(format!("`{table}`"), inner)?);
        }
    }
    if !prompt.exists() {
        return Ok((keys, String::new()));
    }
    let (over, body) = markdown(&prompt, "the case")?;
    keys.extend(over);
    Ok((keys, body))
}

/// A file's front matter and its body.
fn markdown(path: &Utf8Path, name: &str) -> Result<(Keys, String), Diagnostic> {
    let source = read_beside(path)?;
    let whole = || FrontMatter { keys: serde_json::Map::new(), body: &source.text };
    let FrontMatter { keys, body } = FrontMatter::of(&source)?.unwrap_or_else(whole);
    Ok((Keys::new(&source, name, keys), body.trim().into()))
}

/// Cases may share a file through a link, but not reach outside their project with one.
fn read_beside(path: &Utf8Path) -> Result<std::sync::Arc<Source>, Diagnostic> {
    if let Some(root) = enclosing(path).into_iter().take(4).next_back() {
        super::files::check_within(&root, path)?;
    }
    Source::read(path)
}

/// By name, and without hidden files.
fn entries(dir: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().starts_with('.'));
    let mut paths = Vec::from_iter(shown.map(|entry| entry.into_path()));
    paths.sort();
    paths
}
