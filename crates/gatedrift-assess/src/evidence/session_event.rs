//! Something that happened to a session, and was not the agent's doing.

use gatedrift_archive::PreludeSummary;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SessionEvent {
    Prelude(PreludeSummary),
    /// A turn's `setup` ran.
    Setup,
    /// The host's own record shows it.
    Compacted,
    /// A script has no context, and was only told that it had been compacted.
    ToldOfCompaction,
}
