//! A tree in an archive. Its files are plain files, and a manifest beside them holds what git or a
//! zip file could lose: links, modes and empty folders.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Component, Utf8Path};
use serde::{Deserialize, Serialize};

use super::{Tree, parents};
use crate::json::{read_json, write_json};
use crate::{Error, File, Redactor};

/// Under their own names, these would make git drop or rewrite the archive's files.
const GIT_RULES: [&str; 2] = [".gitattributes", ".gitignore"];

#[derive(Serialize, Deserialize)]
struct Manifest {
    executable: BTreeSet<String>,
    links: BTreeMap<String, String>,
    empty_dirs: Vec<String>,
}

impl Tree {
    pub(crate) fn store(&self, dir: &Utf8Path, redactor: &Redactor) -> Result<(), Error> {
        self.write_files(dir, stored_name)?;
        let executable = self.files().filter(|(_, file)| file.executable);
        let filled: BTreeSet<_> = self.files().flat_map(|(path, _)| parents(path)).collect();
        let manifest = Manifest {
            executable: executable.map(|(path, _)| path.into()).collect(),
            links: self.0.links.clone(),
            empty_dirs: self.dirs().filter(|dir| !filled.contains(dir)).map(Into::into).collect(),
        };
        write_json(&dir.with_extension("json"), &manifest, redactor)
    }

    /// The manifest is written last.
    pub(crate) fn is_stored(dir: &Utf8Path) -> bool {
        dir.with_extension("json").exists()
    }

    /// `None` if it has no manifest.
    pub(crate) fn load(dir: &Utf8Path) -> Result<Option<Self>, Error> {
        let path = dir.with_extension("json");
        if !Self::is_stored(dir) {
            return Ok(None);
        }
        let manifest: Manifest = read_json(&path)?;
        let mut named = manifest.empty_dirs.iter().chain(manifest.links.keys());
        if let Some(name) = named.find(|name| !is_plain_path(name)) {
            return Err(Error::Damaged { path, detail: format!("`{name}` leads out of the tree") });
        }
        let stored =
            if dir.exists() { Self::read_keeping_links(dir, |_| false)? } else { Self::default() };
        let mut tree = Self::default();
        for (name, file) in stored.files() {
            let path = original_name(name);
            let executable = manifest.executable.contains(&path);
            tree.insert(&path, File { bytes: file.bytes.clone(), executable });
        }
        manifest.empty_dirs.iter().for_each(|dir| tree.insert_dir(dir));
        manifest.links.iter().for_each(|(path, target)| tree.insert_link(path, target));
        Ok(Some(tree))
    }
}

/// Whether a path stays under the folder that it is joined to. An archive may come from elsewhere,
/// and must not be able to name a file outside itself.
pub(crate) fn is_plain_path(path: &str) -> bool {
    Utf8Path::new(path).components().all(|part| matches!(part, Utf8Component::Normal(_)))
}

/// The name under which an archive keeps a workspace's file: `.gitignore` is `_.gitignore`.
pub(crate) fn stored_name(path: &str) -> String {
    rename_git_rules(path, |name| format!("_{name}"))
}

fn original_name(stored: &str) -> String {
    rename_git_rules(stored, |name| name.strip_prefix('_').unwrap_or(name).into())
}

fn rename_git_rules(path: &str, rename: fn(&str) -> String) -> String {
    let is_rules = |name: &str| GIT_RULES.contains(&name.trim_start_matches('_'));
    let parts = path.split('/').map(|name| if is_rules(name) { rename(name) } else { name.into() });
    parts.collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_stored_tree_survives_the_loss_of_modes_and_empty_folders() {
        let temp = tempfile::tempdir().unwrap();
        let dir = Utf8Path::from_path(temp.path()).unwrap().join("tree");
        let mut tree = Tree::default();
        for path in [".gitignore", "_.gitignore", "a/.gitattributes", "_other"] {
            tree.insert(path, File::plain(path));
        }
        tree.insert("run.sh", File { executable: true, ..File::plain("true") });
        tree.insert_dir("logs/old");
        tree.insert_link("bin/run", "../run.sh");

        tree.store(&dir, &Redactor::of_shapes()).unwrap();
        fs::remove_dir_all(dir.join("logs")).unwrap();
        fs::set_permissions(dir.join("run.sh"), fs::Permissions::from_mode(0o644)).unwrap();

        assert!(!dir.join(".gitignore").exists() && !dir.join("bin/run").is_symlink());
        assert_eq!(Tree::load(&dir).unwrap(), Some(tree));
    }

    #[test]
    fn a_manifest_cannot_name_a_path_outside_its_tree() {
        let temp = tempfile::tempdir().unwrap();
        let dir = Utf8Path::from_path(temp.path()).unwrap().join("tree");
        let manifest = r#"{"executable": [], "links": {"../x": "y"}, "empty_dirs": []}"#;
        fs::write(dir.with_extension("json"), manifest).unwrap();
        assert!(matches!(Tree::load(&dir), Err(Error::Damaged { .. })));
    }
}
