//! An instructions file under test, with what it imports, placed where a host would find it.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree};
use gatedrift_host::Adapter;
use gatedrift_spec::front_matter::FrontMatter;
use gatedrift_spec::imports::{IMPORT_DEPTH, import_at, imports};
use gatedrift_spec::path::{absolute, inside_workspace, relative};
use gatedrift_spec::{Scenario, Source, Staging};
use globset::Glob;

use serde_json::Value;

use super::project::Project;

/// Each host's folder of rules, the end of a rule's name, and the key that limits it to some files.
const RULES: [(&str, &str, &str); 2] =
    [(".claude/rules", ".md", "paths"), (".github/instructions", ".instructions.md", "applyTo")];

/// Codex reads this in place of the `AGENTS.md` beside it.
const OVERRIDE: &str = "AGENTS.override.md";

/// Stands for the workspace while paths are worked out. It must not exist, so that it has no links.
const WORKSPACE: &str = "/nonexistent/workspace";

#[derive(Clone, Debug)]
pub(crate) struct Instructions {
    /// The file under test, and then those that it imports, each with its path in the project.
    pub(crate) files: Vec<(Utf8PathBuf, File)>,
    /// Its path in the fixture, if it lies there.
    in_fixture: Option<Utf8PathBuf>,
}

/// What a host loads the file for.
#[derive(Debug, PartialEq)]
pub(crate) enum Scope {
    /// One folder of the workspace; the empty path is the whole project.
    Folder(Utf8PathBuf),
    /// A file in a host's folder of rules. Without globs it always applies.
    Rule { path: Utf8PathBuf, globs: Vec<String> },
}

impl Instructions {
    /// `None` if the scenario tests none. `read` gives a file as one variant has it.
    pub(super) fn read(
        scenario: &Scenario,
        project: &Project,
        read: impl Fn(&Utf8Path) -> Result<File, String>,
    ) -> Result<Option<Self>, String> {
        let Some(path) = &scenario.staging.instructions else { return Ok(None) };
        let (mut files, mut done) = (vec![(path.clone(), read(path)?)], 0);
        let dir = path.parent().unwrap_or(path);
        for _ in 0..IMPORT_DEPTH {
            let named = files[done..].iter().flat_map(|(path, file)| imports(path, &text(file)));
            let named = Vec::from_iter(named.map(|(_, target)| target));
            done = files.len();
            for target in named {
                if files.iter().all(|(known, _)| *known != target)
                    && project.ships(&target, dir, &scenario.staging.include)
                {
                    files.extend(read(&target).ok().map(|file| (target, file)));
                }
            }
        }
        let in_fixture = scenario.fixture.as_ref().and_then(|dir| path.strip_prefix(dir).ok());
        Ok(Some(Self { files, in_fixture: in_fixture.map(Into::into) }))
    }

    pub(crate) fn scope(&self, fixture: &Tree) -> Scope {
        let (path, file) = &self.files[0];
        let source = Source::new(path.clone(), &text(file));
        let keys = FrontMatter::of(&source).keys;
        for (folder, suffix, key) in RULES {
            let in_folder = path.as_str().rsplit_once(&format!("/{folder}/"));
            let name = match (in_folder, path.file_stem()) {
                (Some((_, name)), _) => name.to_owned(),
                (None, Some(stem)) if keys.contains_key(key) => {
                    format!("{}{suffix}", stem.trim_end_matches(".instructions"))
                }
                _ => continue,
            };
            let globs = keys.get(key).map(globs).unwrap_or_default();
            return Scope::Rule { path: Utf8Path::new(folder).join(name), globs };
        }
        let own = self.in_fixture.as_ref().filter(|path| is_instructions(path));
        let folder = own.and_then(|path| path.parent()).filter(|folder| {
            !folder.as_str().starts_with('.') && files_in(fixture, folder).next().is_some()
        });
        Scope::Folder(folder.unwrap_or("".into()).into())
    }

    /// Takes out of the fixture the file itself, and whatever a host would read in its place.
    pub(super) fn make_way(&self, fixture: &mut Tree) {
        if let Scope::Folder(folder) = self.scope(fixture) {
            let names = Staging::INSTRUCTIONS.into_iter().chain([OVERRIDE]);
            names.for_each(|name| fixture.remove(folder.join(name).as_str()));
        }
        self.in_fixture.iter().for_each(|path| fixture.remove(path.as_str()));
    }

    /// Where the file under test goes in the workspace.
    pub(crate) fn path(&self, fixture: &Tree, host: &Adapter) -> Utf8PathBuf {
        match self.scope(fixture) {
            Scope::Folder(folder) => folder.join(host.instructions_file),
            Scope::Rule { path, .. } => path,
        }
    }

    /// Adds the files, and gives the paths that are new. An import keeps its place relative to the
    /// file under test. If that is outside the workspace it moves, and its `@path` is rewritten.
    pub(super) fn add_to(&self, workspace: &mut Tree, host: &Adapter) -> Vec<String> {
        let main = Utf8Path::new(WORKSPACE).join(self.path(workspace, host));
        let place = |index: usize| {
            let source = &self.files[index].0;
            let usual =
                absolute(&folder_of(&main).join(relative(folder_of(&self.files[0].0), source)));
            match usual.strip_prefix(WORKSPACE).ok().and_then(|it| inside_workspace(it.as_str())) {
                _ if index == 0 => main.clone(),
                Some(_) => usual,
                None => {
                    format!("{WORKSPACE}/.imports/{index}-{}", source.file_name().unwrap_or(""))
                        .into()
                }
            }
        };
        let rewritten = |index: usize| {
            let (source, file) = &self.files[index];
            let mut content = text(file);
            for (start, target) in imports(source, &content).into_iter().rev() {
                let Some(other) = self.files.iter().position(|(it, _)| *it == target) else {
                    continue;
                };
                let written = import_at(&content[start..]);
                if absolute(&folder_of(&place(index)).join(written)) != place(other) {
                    let path = relative(folder_of(&place(index)), &place(other));
                    content.replace_range(start..start + written.len(), &format!("./{path}"));
                }
            }
            if content == text(file) { file.clone() } else { File::plain(content) }
        };
        let mut added = Vec::new();
        for index in 0..self.files.len() {
            let (path, mut file) = (place(index), rewritten(index));
            let inside = path.strip_prefix(WORKSPACE).unwrap_or(&path).as_str();
            // A CLAUDE.md often imports AGENTS.md, which is the very name that this host reads.
            if let Some(first) = workspace.get(inside).filter(|_| index > 0 && path == main) {
                let own_name = format!("@{}", host.instructions_file);
                let first = text(first).replace("@./", "@").replace(&own_name, "");
                file = File::plain(format!("{}\n{first}", text(&file)));
            }
            added.extend(workspace.get(inside).is_none().then(|| inside.to_owned()));
            workspace.insert(inside, file);
        }
        added
    }

    /// The files as the archive keeps them, with the first under this name.
    pub(super) fn archived(&self, name: &str) -> Tree {
        let mut tree = Tree::default();
        for (index, (path, file)) in self.files.iter().enumerate() {
            let import = format!("imports/{index}-{}", path.file_name().unwrap_or_default());
            tree.insert(if index == 0 { name } else { &import }, file.clone());
        }
        tree
    }
}

impl Scope {
    /// A path whose reading makes a host load the file; `None` if it is always loaded. If the
    /// fixture has no such file, the path is made up from a glob.
    pub(crate) fn trigger(&self, fixture: &Tree) -> Option<String> {
        match self {
            Self::Folder(folder) if folder == "" => None,
            Self::Folder(folder) => files_in(fixture, folder).next().map(Into::into),
            Self::Rule { globs, .. } => {
                let glob = globs.first()?;
                let matcher = Glob::new(glob).ok()?.compile_matcher();
                let found = fixture.files().map(|(path, _)| path).find(|it| matcher.is_match(it));
                let first_choice = |part: &str| {
                    let (choices, rest) = part.split_once('}').unwrap_or((part, ""));
                    format!("{}{rest}", choices.split(',').next().unwrap_or_default())
                };
                let made_up = glob.split('{').map(first_choice).collect::<String>();
                Some(found.map_or(made_up.replace("**", "*").replace(['*', '?'], "a"), Into::into))
            }
        }
    }
}

fn text(file: &File) -> String {
    String::from_utf8_lossy(&file.bytes).trim_start_matches('\u{feff}').into()
}

fn folder_of(path: &Utf8Path) -> &Utf8Path {
    path.parent().unwrap_or(path)
}

fn is_instructions(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| name == OVERRIDE || Staging::INSTRUCTIONS.contains(&name))
}

fn files_in<'a>(fixture: &'a Tree, folder: &'a Utf8Path) -> impl Iterator<Item = &'a str> {
    let paths = fixture.files().map(|(path, _)| Utf8Path::new(path));
    paths.filter(move |it| it.starts_with(folder) && !is_instructions(it)).map(Utf8Path::as_str)
}

/// A list, or one text with commas outside its braces.
fn globs(value: &Value) -> Vec<String> {
    let mut depth = 0;
    let mut is_separator = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    match value {
        Value::Array(list) => list.iter().flat_map(globs).collect(),
        _ => value
            .as_str()
            .iter()
            .flat_map(|it| Vec::from_iter(it.split(&mut is_separator)))
            .map(|it| it.trim().into())
            .collect(),
    }
}
