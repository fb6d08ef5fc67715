//! Reads what formats 1 and 2 stored differently. Nothing is ever written in those formats.

pub(crate) mod attempt;
pub(crate) mod calls;
pub(crate) mod files;
pub(crate) mod fingerprint;
pub(crate) mod plan;
pub(crate) mod setup;

/// The last format that needs this module.
pub(crate) const LAST_FORMAT: u32 = 2;
