//! `claude plugin eval` cases: a folder each, with a prompt, graders and mocks.

mod grader;
mod mock;
mod tools;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use self::grader::Graders;
use self::tools::ToolSelectors;
use super::case::{Case, EvalSet, Notes};
use super::enclosing::{enclosing, is_suite};
use super::faults::sift;
use super::files::NamedFile;
use super::keys::Keys;
use super::tested::Tested;
use gatedrift_spec::InputRole;
use gatedrift_spec::Skill;
use gatedrift_spec::front_matter::{FrontMatter, yaml_table};
use gatedrift_spec::path::inside_workspace;
use gatedrift_spec::{Diagnostic, Diagnostics, Source};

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
) -> Result<EvalSet, Diagnostics> {
    let tested = Tested::around(&dirs[0], skill, None);
    let (cases, skipped) = sift(dirs.iter().map(|dir| case(dir, &tested)))?;
    let (format, path, notes) = ("claude plugin eval", root.into(), Notes::default());
    Ok(EvalSet { format, path, tested, has_variables: false, cases, skipped, notes })
}

/// The `evals` folder that a case is in, or else the folder just above it.
pub(super) fn suite_of(case: &Utf8Path) -> Utf8PathBuf {
    let evals = enclosing(case).into_iter().find(|dir| is_suite(dir));
    evals.unwrap_or_else(|| case.parent().unwrap_or(case).into())
}

fn case(dir: &Utf8Path, tested: &Tested) -> Result<Case, Diagnostic> {
    let (mut keys, body) = settings(dir)?;
    let name = keys.text(&["name"])?.unwrap_or_else(|| dir.file_name().unwrap_or_default().into());
    let mut case = Case { name, origin: dir.into(), ..Case::default() };
    case.description = keys.text(&["description"])?;
    case.timeout_seconds =
        keys.number("timeout_seconds")?.map(|seconds| seconds.clamp(1, LONGEST_TIMEOUT));
    let prompt = Some(body).filter(|body| !body.is_empty()).or(keys.text(&["prompt"])?);
    case.say(&prompt.ok_or_else(|| keys.error("it has no prompt; write one in prompt.md"))?);
    context(&mut keys, dir, &mut case)?;

    let servers = mock::servers(dir, &mut case.notes)?;
    let graders = Graders { dir, tools: ToolSelectors { tested, servers: &servers } };
    for (number, item) in (1..).zip(keys.list("graders")) {
        let name = format!("grader {number}");
        graders.add(&name, keys.inner(&name, item).map(|keys| (keys, String::new())), &mut case)?;
    }
    for path in entries(&dir.join("graders")) {
        if path.extension() == Some("md") {
            let grader = markdown(&path, "the grader");
            graders.add(path.file_stem().unwrap_or_default(), grader, &mut case)?;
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

/// What a case sets up before its prompt: files, a script and variables.
fn context(keys: &mut Keys, dir: &Utf8Path, case: &mut Case) -> Result<(), Diagnostic> {
    for item in keys.list("add_dirs") {
        // The case's own folder holds its graders.
        match item.as_str().and_then(inside_workspace).filter(|path| path != "graders") {
            Some(path) => NamedFile { path: &path, role: InputRole::Staged, at: Some(&path) }
                .add_to(case, &[dir.into()], keys)?,
            None => case.notes.fill_in(format!("the `add_dirs` entry {item} was not staged")),
        }
    }
    if let Some(name) = keys.text(&["scaffold_script"])? {
        let script = inside_workspace(&name).map(|path| dir.join(path)).filter(|it| it.is_file());
        let remedy = match script {
            Some(script) => {
                read_beside(&script)?;
                case.setup = Some((script, suite_of(dir)));
                "it is now `setup`, which runs with no network, so read it first"
            }
            None => "it names no file of the case, so write `setup` yourself",
        };
        case.notes.fill_in(format!("the scaffold_script `{}` was not run; {remedy}", name.trim()));
    }
    if let Some(file) = keys.text(&["history_file"])? {
        case.notes.fill_in(format!("the case goes on from `{file}`; write that as earlier turns"));
    }
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let env = keys.take_if(&["env"], Value::is_object).unwrap_or_default();
    for (name, value) in env.as_object().into_iter().flatten() {
        let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
        match is_name(name) {
            true => drop(case.env.insert(name.clone(), text)),
            false => case.notes.leave_out(format!("the variable `{name}`"), text),
        }
    }
    Ok(())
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
    let FrontMatter { keys, body, .. } = FrontMatter::strict(&source)?;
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
