//! The copies of skills and fixtures that an archive keeps.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use crate::{Digest, File, Redactor, Tree};

/// Redacts each tree once, however many scenarios stage it.
#[derive(Debug)]
pub struct InputCopies {
    pub(crate) redactor: Arc<Redactor>,
    /// By the digest of the tree as it is staged.
    copies: HashMap<Digest, Tree>,
}

impl InputCopies {
    pub fn new(redactor: Arc<Redactor>) -> Self {
        Self { redactor, copies: HashMap::new() }
    }

    /// Has the archive keep a tree, and gives it as it will be stored.
    pub fn keep(&mut self, tree: &Tree) -> Tree {
        let copy = self.redacted(tree);
        self.copies.entry(tree.digest()).or_insert(copy).clone()
    }

    /// A tree as it would be stored.
    pub fn redacted(&self, tree: &Tree) -> Tree {
        if let Some(copy) = self.copies.get(&tree.digest()) {
            return copy.clone();
        }
        let mut copy = tree.clone();
        for (path, file) in tree.files() {
            if let Cow::Owned(clean) = self.redactor.bytes(&file.bytes) {
                copy.insert(path, File { bytes: clean.into(), executable: file.executable });
            }
        }
        copy
    }

    pub(crate) fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.copies.values()
    }
}
