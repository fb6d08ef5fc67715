//! What a scenario's `setup` did to the workspace, kept apart from what the agent did. Attempts
//! that began alike share one copy.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use crate::archive::tree_dir;
use crate::tree::{is_gits, is_plain_path};
use crate::{Archive, Digest, Error, Evidence, InputCopies, SetupChanges, Tree, legacy};

impl Archive {
    /// Stores how `after` differs from `before`, unless the archive has that already.
    pub fn keep_setup(&self, before: &Tree, after: &Tree) -> Result<SetupChanges, Error> {
        /// Two attempts may bring the same files at the same time.
        static WRITING: Mutex<()> = Mutex::new(());

        let mut made = Tree::default();
        let files = after.files().filter(|(path, file)| before.get(path) != Some(file));
        files.for_each(|(path, file)| made.insert(path, file.clone()));
        let links = after.links().filter(|(path, target)| before.link(path) != Some(target));
        links.for_each(|(path, target)| made.insert_link(path, target));
        let made = InputCopies::new(self.redactor()).redacted(&made);
        let (dir, _writing) = (tree_dir(self.root(), &made.digest()), WRITING.lock());
        if !Tree::is_stored(&dir) {
            made.store(&dir, &self.redactor())?;
        }

        let [(old_dirs, old), (new_dirs, new)] = [before, after].map(|tree| {
            let entries =
                tree.files().map(|(path, _)| path).chain(tree.links().map(|(path, _)| path));
            (BTreeSet::from_iter(tree.dirs()), BTreeSet::from_iter(entries))
        });
        let removed = old_dirs.difference(&new_dirs).chain(old.difference(&new));
        let filled = BTreeSet::from_iter(made.dirs());
        Ok(SetupChanges {
            files: made.digest(),
            empty_dirs: new_dirs
                .difference(&old_dirs)
                .filter(|it| !filled.contains(*it))
                .map(|it| (*it).into())
                .collect(),
            removed: removed.filter(|path| !is_gits(path)).map(|it| (*it).into()).collect(),
        })
    }

    /// The workspace as the agent found it, in a scenario that has a `setup`. The error says what
    /// is missing or damaged.
    pub fn after_setup(&self, attempt: &Evidence, fixture: &Tree) -> Result<Tree, String> {
        let Some(changes) = attempt.record.as_ref().and_then(|record| record.setup.as_ref()) else {
            return legacy::setup::after(&attempt.dir, fixture);
        };
        let made = self.tree(&changes.files).ok().filter(|made| made.digest() == changes.files);
        let made = made.ok_or("the archive's copy of what the setup made is damaged")?;
        let mut tree = fixture.clone();
        changes.removed.iter().for_each(|path| tree.remove_all(path));
        made.files().for_each(|(path, _)| tree.remove(path));
        tree.graft("", &made);
        changes.empty_dirs.iter().filter(|it| is_plain_path(it)).for_each(|it| tree.insert_dir(it));
        Ok(tree)
    }
}

impl Evidence {
    /// Covers all that the setup did; `None` if there was none.
    pub fn setup_digest(&self) -> Option<Digest> {
        let changes = self.record.as_ref()?.setup.as_ref();
        changes.map(Digest::of).or_else(|| legacy::setup::digest(&self.dir))
    }
}
