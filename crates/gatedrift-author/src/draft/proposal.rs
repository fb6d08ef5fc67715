//! One scenario as a model sent it, with its control and its folder. Nothing in it is trusted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const CONTROL: &str = "-control";

/// The files `NAME.toml` and `NAME-control.toml`, and those under `NAME/`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Proposal {
    pub name: String,
    /// Each text, by the path that the model gave it.
    pub files: BTreeMap<String, String>,
}

impl Proposal {
    /// Sorts files into proposals. A file replaces its namesake in one of the `earlier` ones.
    pub(super) fn gather(files: Vec<(String, String)>, earlier: &[&Self]) -> Vec<Self> {
        let mut proposals = BTreeMap::<String, Self>::new();
        for (path, text) in files {
            let name = Self::name_in(&path);
            let proposal = proposals.entry(name.into()).or_insert_with(|| {
                let earlier = earlier.iter().find(|it| it.name == name);
                Self {
                    name: name.into(),
                    files: earlier.map(|it| it.files.clone()).unwrap_or_default(),
                }
            });
            proposal.files.insert(path, text);
        }
        proposals.into_values().collect()
    }

    /// The name of the proposal that a path belongs to.
    pub(super) fn name_in(path: &str) -> &str {
        let top = path.split('/').next().unwrap_or_default();
        let stem = top.strip_suffix(".toml").unwrap_or(top);
        let name = stem.strip_suffix(CONTROL).unwrap_or(stem);
        if name.starts_with(char::is_alphanumeric) { name } else { path }
    }

    /// The ids that its scenarios may have. The control comes first.
    pub(super) fn ids(&self) -> [String; 2] {
        [format!("{}{CONTROL}", self.name), self.name.clone()]
    }

    /// Those of its files that are scenarios. The control comes first.
    pub(super) fn scenario_paths(&self) -> Vec<String> {
        let paths = self.ids().map(|id| format!("{id}.toml"));
        paths.into_iter().filter(|path| self.files.contains_key(path)).collect()
    }
}
