//! A campaign: planning it, deciding which trial is next, and running it.

mod fingerprint;
mod plan;
mod run;
mod schedule;

pub use fingerprint::current_fingerprint;
pub use plan::{Options, Plan};
pub use run::{End, Event, Ran};
