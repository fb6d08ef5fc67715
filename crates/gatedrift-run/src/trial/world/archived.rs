//! The copies of skills and fixtures that an archive keeps.

use std::borrow::Cow;
use std::collections::HashMap;

use gatedrift_archive::{Digest, File, Redactor, Tree};

/// Redacts each tree once, however many scenarios stage it.
pub(crate) struct ArchivedInputs<'a> {
    redactor: &'a Redactor,
    /// By the digest of the tree as it is staged.
    copies: HashMap<Digest, Tree>,
}

impl<'a> ArchivedInputs<'a> {
    pub(crate) fn new(redactor: &'a Redactor) -> Self {
        Self { redactor, copies: HashMap::new() }
    }

    /// Gives the digest of the tree's copy.
    pub(super) fn keep(&mut self, tree: &Tree) -> Digest {
        self.copies.entry(tree.digest()).or_insert_with(|| redacted(tree, self.redactor)).digest()
    }

    pub(crate) fn into_trees(self) -> Vec<Tree> {
        self.copies.into_values().collect()
    }
}

fn redacted(tree: &Tree, redactor: &Redactor) -> Tree {
    let mut copy = tree.clone();
    for (path, file) in tree.files() {
        if let Cow::Owned(clean) = redactor.bytes(&file.bytes) {
            copy.insert(path, File { bytes: clean.into(), executable: file.executable });
        }
    }
    copy
}
