//! The fakes that answer calls, and the faults and fixed replies that a scenario puts before them.

mod github;
mod gitlab;
mod intervention;
mod refusal;
mod service;
mod store;
pub(crate) mod web;
mod world;

pub(crate) use self::intervention::{Intervention, Interventions, Treatment};
pub(crate) use self::world::World;
