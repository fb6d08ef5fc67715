//! A campaign: planning it, deciding which trial is next, and running it.

mod event;
mod fingerprint;
mod models;
mod observation;
mod plan;
mod preflight;
mod resume;
mod reuse;
mod run;
mod schedule;
mod staging;
mod warm_up;

pub use event::{End, Ran, RunEvent};
pub use fingerprint::{current_fingerprint, current_judge};
pub use plan::{Options, Plan};
pub(crate) use preflight::live_prices;
