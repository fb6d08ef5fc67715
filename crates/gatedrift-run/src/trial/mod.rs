//! One trial: what it starts from, its conversation, and its record.

mod assignment;
pub(crate) mod attempt;
mod conversation;
mod full_disk;
mod metered;
mod off_record;
pub(crate) mod prelude;
mod session;
pub(crate) mod setup;
pub(crate) mod stage;
pub(crate) mod start;
mod turn_setup;
mod user;
pub(crate) mod world;
