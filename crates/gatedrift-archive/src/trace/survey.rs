//! What git held at the end of a turn, against its start. It is the second witness of edits.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::event::EditKind;

/// Paths are relative to the workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Survey {
    /// Why the repository could not be read. The other fields are then empty.
    pub failure: Option<String>,
    /// The files that the agent's new commits change.
    pub committed: BTreeMap<String, EditKind>,
    /// Those of them that were committed only as the workspace has them now.
    pub as_on_disk: BTreeSet<String>,
    /// The files that differ because the workspace moved to other commits.
    pub inherited: BTreeSet<String>,
    /// The files that differ because the workspace's own history was taken back.
    pub rewound: BTreeSet<String>,
    /// The worktrees that are inside the workspace.
    pub worktrees: BTreeSet<String>,
    /// The files that any worktree has changed and not committed, from that worktree's root.
    pub uncommitted: BTreeMap<String, EditKind>,
    /// The ids of the latest commits, whoever made them.
    pub commits: Vec<String>,
}
