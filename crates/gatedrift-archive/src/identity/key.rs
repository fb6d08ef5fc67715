//! The keys under which verdicts are stored, and the identity of what gave them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Digest;

/// The named inputs of one result. Their order does not matter.
#[derive(Debug, Default)]
pub struct Key(BTreeMap<&'static str, Digest>);

impl Key {
    pub fn with(mut self, name: &'static str, input: &impl Serialize) -> Self {
        self.0.insert(name, Digest::of(input));
        self
    }

    pub fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }
}

/// What a tier or a script is, whatever its name and wherever its files lie.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub fingerprint: Digest,
    /// The fingerprint that it has in archives of older formats, which recorded less of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alias: Option<Digest>,
}

impl Identity {
    /// Whether the two are the same, as far as both were recorded.
    pub fn matches(&self, other: &Self) -> bool {
        self.digests().any(|it| *it == other.fingerprint)
            || other.digests().any(|it| *it == self.fingerprint)
    }

    /// The fingerprint, and then the alias.
    pub fn digests(&self) -> impl Iterator<Item = &Digest> {
        [&self.fingerprint].into_iter().chain(&self.alias)
    }
}

impl From<Digest> for Identity {
    fn from(fingerprint: Digest) -> Self {
        Self { fingerprint, alias: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_alias_does_not_make_two_recorded_things_the_same() {
        let old = Identity::from(Digest::of(&"old"));
        let new =
            |name| Identity { alias: Some(old.fingerprint.clone()), ..Digest::of(name).into() };
        assert!(
            new(&"a").matches(&old) && old.matches(&new(&"a")) && new(&"a").matches(&new(&"a"))
        );
        assert!(!new(&"a").matches(&new(&"b")));
    }
}
