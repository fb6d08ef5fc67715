//! The workspace as a trial finds it, apart from what `setup` does.

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};

use super::scenario::Scenario;

impl Scenario {
    /// What cannot be read is left out here, and reported by `run`.
    pub fn workspace(&self) -> Tree {
        let mut tree = Tree::default();
        self.fixture.iter().for_each(|fixture| add_to_tree(&mut tree, "", fixture));
        self.staged.iter().for_each(|(at, path)| add_to_tree(&mut tree, at, path));
        for edit in self.git.commit.iter().chain(&self.git.uncommitted) {
            edit.from.iter().for_each(|from| add_to_tree(&mut tree, "", from));
            edit.files.iter().for_each(|(path, text)| tree.insert(path, File::plain(text)));
            edit.remove.iter().for_each(|path| tree.remove(path));
        }
        tree
    }
}

pub(crate) fn add_to_tree(tree: &mut Tree, at: &str, path: &Utf8Path) {
    if path.is_dir() {
        tree.graft(
            at,
            &Tree::read_keeping_links(path, |inner| inner == ".git").unwrap_or_default(),
        );
    } else if let Ok(file) = File::read(path) {
        tree.insert(at, file);
    }
}
