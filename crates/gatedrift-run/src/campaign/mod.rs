//! A campaign: planning it, deciding which trial is next, and running it.

mod plan;
mod run;
mod schedule;

pub use plan::{Options, Plan};
pub use run::{End, Event, Ran};
