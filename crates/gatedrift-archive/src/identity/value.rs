//! The value of one input.

use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::input::Input;
use crate::{Digest, Listing, Redactor, Tree, names_a_secret};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Value {
    /// The value itself if it is short, and otherwise its digest.
    pub(super) text: String,
    /// The text that it has in archives of older formats, if that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    alias: Option<String>,
    #[serde(skip)]
    pub(super) listing: Option<Arc<Listing>>,
}

impl Value {
    pub fn text(text: impl Display) -> Self {
        Self { text: text.to_string(), alias: None, listing: None }
    }

    pub fn digest(digest: &Digest) -> Self {
        Self::text(digest.short())
    }

    /// `None` if there are no names.
    pub fn names<'a>(names: impl IntoIterator<Item = &'a String>) -> Option<Self> {
        let names: Vec<_> = names.into_iter().map(String::as_str).collect();
        (!names.is_empty()).then(|| Self::text(names.join(", ")))
    }

    pub fn tree(tree: &Tree) -> Self {
        Self { listing: Some(tree.listing()), ..Self::digest(&tree.digest()) }
    }

    /// `None` if the listing is empty.
    pub fn listing(listing: Listing) -> Option<Self> {
        (!listing.0.is_empty()).then(|| Self::digest(&Digest::of(&listing)).listed(listing))
    }

    /// Variables count by their values, except that a new secret is no change.
    pub fn variables<'a>(
        variables: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Option<Self> {
        let mut listing = Listing::default();
        for (name, value) in variables {
            let value = if names_a_secret(name) { Redactor::MARK } else { value };
            listing.insert(name, &Digest::of(&Redactor::of_shapes().text(value)));
        }
        Self::listing(listing)
    }

    /// Settings count by the keys that are set, in any order. So a new key changes no value, as
    /// long as it is null or left out while it is unset.
    pub fn settings(mut settings: Json) -> Self {
        drop_unset(&mut settings);
        settings.sort_all_objects();
        Self::digest(&Digest::of(&settings))
    }

    pub fn listed(self, listing: Listing) -> Self {
        Self { listing: Some(Arc::new(listing)), ..self }
    }

    pub fn with_alias(self, alias: &Digest) -> Self {
        Self { alias: Some(alias.short().to_owned()).filter(|it| *it != self.text), ..self }
    }

    /// One digest for several inputs.
    pub fn digest_of(inputs: &[(Input, Option<Self>)]) -> Digest {
        let texts = inputs.iter().filter_map(|(input, value)| Some((input, &value.as_ref()?.text)));
        Digest::of(&Vec::from_iter(texts))
    }

    pub(super) fn matches(&self, other: &Self) -> bool {
        self.text == other.text
            || self.alias.as_ref() == Some(&other.text)
            || other.alias.as_ref() == Some(&self.text)
    }
}

fn drop_unset(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(drop_unset),
        Json::Object(table) => {
            table.retain(|_, it| !it.is_null());
            table.values_mut().for_each(drop_unset);
        }
        _ => {}
    }
}
