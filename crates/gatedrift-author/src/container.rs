//! `init --container`: a Containerfile with the tiers' hosts, and the key that names it.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_spec::Diagnostic;
use gatedrift_spec::path::{absolute, relative, shown};
use toml::{Table, Value};
use walkdir::WalkDir;

use crate::emit::quoted;

const TEMPLATE: &str = include_str!("../templates/Containerfile");

/// Each host's npm package, at the version that gatedrift is tested with.
const PACKAGES: [(&str, &str); 5] = [
    ("claude", "@anthropic-ai/claude-code@2.1.358"),
    ("codex", "@openai/codex@0.177.3"),
    ("copilot", "@github/copilot@1.0.102"),
    ("gemini", "@google/gemini-cli@0.72.0"),
    ("opencode", "opencode-ai@1.19.5"),
];

const INSTALL: &str = r#"
# The tiers' hosts. gatedrift sets EXTRA_CA to your proxy's certificate, if you have one.
ARG EXTRA_CA=""

RUN echo "$EXTRA_CA" > /tmp/ca.pem \
 && NODE_EXTRA_CA_CERTS=/tmp/ca.pem npm install --global"#;

struct MatrixText {
    path: Utf8PathBuf,
    text: String,
    keys: Table,
}

/// Whether the folder, or one directly in it, holds a matrix.
pub fn has_matrices(dir: &Utf8Path) -> bool {
    !matrices(dir).is_empty()
}

/// Gives those matrices a container, unless they have one. Says what it did, a line each.
pub fn add_container(dir: &Utf8Path) -> Result<String, Diagnostic> {
    let (served, lacking): (Vec<_>, Vec<_>) =
        matrices(dir).into_iter().partition(|matrix| matrix.keys.contains_key("container"));
    let kept =
        |it: &MatrixText| format!("kept  {}, which has a container already", shown(&it.path));
    let mut lines = Vec::from_iter(served.iter().map(kept));
    let file = containerfile(dir);
    if file.exists() {
        lines.push(format!("kept  {}, which exists already", shown(&file)));
    } else if !lacking.is_empty() {
        write(&file, &TEMPLATE.replace("{{HOSTS}}", &installation(&lacking)))?;
        lines.push(format!("wrote {}", shown(&file)));
    }
    for MatrixText { path, text, .. } in &lacking {
        let name = relative(path.parent().unwrap_or(dir), &file);
        write(
            path,
            &with_key(text, &format!("container = {{ file = {} }}", quoted(name.as_str()))),
        )?;
        lines.push(format!("added the container to {}", shown(path)));
    }
    Ok(lines.join("\n") + "\n")
}

fn matrices(dir: &Utf8Path) -> Vec<MatrixText> {
    let read = |entry: walkdir::DirEntry| {
        let path = Utf8Path::from_path(entry.path()).filter(|it| it.extension() == Some("toml"))?;
        let text = fs::read_to_string(path).ok()?;
        let keys: Table = text.trim_start_matches('\u{feff}').parse().ok()?;
        let is_matrix = keys.contains_key("scenarios") && keys.contains_key("tier");
        is_matrix.then(|| MatrixText { path: absolute(path), text, keys })
    };
    WalkDir::new(dir)
        .max_depth(2)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter_map(read)
        .collect()
}

/// The usual name, unless the project's own file has it.
fn containerfile(dir: &Utf8Path) -> Utf8PathBuf {
    let usual = absolute(&dir.join("Containerfile"));
    let is_taken = fs::read_to_string(&usual).is_ok_and(|text| !text.contains("bubblewrap"));
    if is_taken { usual.with_file_name("gatedrift.Containerfile") } else { usual }
}

/// The instructions that install the matrices' hosts; none if they use no agent CLI.
fn installation(matrices: &[MatrixText]) -> String {
    let tables = matrices.iter().flat_map(|MatrixText { keys, .. }| {
        let tiers = keys.get("tier").and_then(Value::as_array).into_iter().flatten();
        tiers.chain(keys.get("judge")).chain(keys.get("user"))
    });
    let hosts = BTreeSet::from_iter(tables.filter_map(|table| table.get("host")?.as_str()));
    let packages = PACKAGES.iter().filter(|(host, _)| hosts.contains(host));
    let packages: String = packages.map(|(_, package)| format!(" \\\n    {package}")).collect();
    if packages.is_empty() { packages } else { format!("{INSTALL}{packages}\n") }
}

/// Puts a line before the file's first key, where it cannot fall into a table.
fn with_key(text: &str, line: &str) -> String {
    let body = text.trim_start_matches('\u{feff}');
    let is_preamble = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let preamble: usize = body.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let (before, after) = text.split_at(text.len() - body.len() + preamble);
    format!("{before}{line}{}{after}", if text.contains("\r\n") { "\r\n" } else { "\n" })
}

fn write(path: &Utf8Path, text: &str) -> Result<(), Diagnostic> {
    fs::write(path, text)
        .map_err(|error| Diagnostic::about(path, format!("cannot write it: {error}")))
}
