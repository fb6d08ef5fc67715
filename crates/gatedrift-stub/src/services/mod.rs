//! The fakes that answer calls, and the faults and fixed replies that a scenario puts before them.

mod dispatch;
mod intervention;
mod refusal;
mod service;
mod store;
mod web;

pub use self::dispatch::Services;
pub(crate) use self::intervention::{Intervention, Interventions, Treatment};
