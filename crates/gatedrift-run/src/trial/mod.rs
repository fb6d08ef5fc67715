//! One trial: what it starts from, its conversation, and its record.

pub(crate) mod attempt;
mod full_disk;
mod user;
pub(crate) mod world;
