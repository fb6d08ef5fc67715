//! Names with short digests.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Digest;

/// The files or variables of an input, each with a short digest, so that a change can be named.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing(pub BTreeMap<String, String>);

impl Listing {
    pub fn insert(&mut self, name: impl Into<String>, content: &Digest) {
        self.0.insert(name.into(), content.short().into());
    }

    /// The names that only one of the two has, or that differ in content.
    pub fn changed(&self, after: &Self) -> Vec<String> {
        let edited = self.0.iter().filter(|(name, content)| after.0.get(*name) != Some(content));
        let added = after.0.iter().filter(|(name, _)| !self.0.contains_key(*name));
        edited.chain(added).map(|(name, _)| name.clone()).collect()
    }
}
