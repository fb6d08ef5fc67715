//! Format 1 kept each file under its own name, and had no manifests.

use camino::Utf8Path;

use crate::{Digest, Error, Tree};

/// A tree with no manifest. An empty one has no folder either, once git or zip has copied it.
pub(crate) fn tree(dir: &Utf8Path, digest: &Digest) -> Result<Tree, Error> {
    match *digest == Tree::default().digest() {
        true => Ok(Tree::default()),
        false => Tree::read_keeping_links(dir, |_| false),
    }
}

/// The name of a changed file in its attempt's folder.
pub(crate) fn stored_name(path: &str) -> String {
    path.into()
}
