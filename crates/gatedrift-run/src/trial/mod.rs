//! One trial: what it starts from, its conversation, and its record.

mod assignment;
pub(crate) mod attempt;
mod conversation;
mod full_disk;
mod metered;
pub(crate) mod setup;
pub(crate) mod stage;
mod start;
mod user;
pub(crate) mod world;
