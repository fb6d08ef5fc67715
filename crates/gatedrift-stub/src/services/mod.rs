//! The fakes that answer calls, and the faults and fixed replies that a scenario puts before them.

pub(crate) mod answer;
pub(crate) mod filter;
pub(crate) mod github;
mod gitlab;
mod intervention;
mod refusal;
pub(crate) mod response;
mod service;
pub(crate) mod setup;
mod store;
pub(crate) mod web;
mod world;

pub(crate) use self::intervention::{Intervention, Interventions, Treatment};
pub(crate) use self::world::World;
