//! Lists the workspace's sources, so that the program carries them. On a Mac it builds its own
//! Linux binary from them, for `--fence container`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let root = variable("CARGO_MANIFEST_DIR").join("../..");
    let mut files = Vec::new();
    // A crate that was packaged alone has no workspace around it.
    if root.join("crates/gatedrift/build.rs").exists() {
        let mut inputs = vec![root.join("Cargo.lock"), root.join("Cargo.toml")];
        for member in entries(&root.join("crates"))?.iter().filter(|it| it.is_dir()) {
            let is_needed =
                |path: &PathBuf| !path.ends_with("tests") && !path.ends_with("README.md");
            inputs.extend(entries(member)?.into_iter().filter(is_needed));
        }
        for input in inputs {
            println!("cargo::rerun-if-changed={}", input.display());
            add_files(input, &mut files)?;
        }
    }
    let entry = |file: &PathBuf| {
        format!("({:?}, include_bytes!({file:?})),\n", file.strip_prefix(&root).unwrap_or(file))
    };
    let list = format!("&[{}]", files.iter().map(entry).collect::<String>());
    fs::write(variable("OUT_DIR").join("sources.rs"), list)
}

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_default().into()
}

fn add_files(path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        return entries(&path)?.into_iter().try_for_each(|entry| add_files(entry, files));
    }
    files.push(path);
    Ok(())
}

/// In order, and without hidden files such as `.DS_Store`.
fn entries(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(dir)?.collect::<io::Result<Vec<_>>>()?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries.iter().map(fs::DirEntry::path).collect())
}
