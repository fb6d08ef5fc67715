//! A tier's choices, as far as they concern the host.

use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// Added to the host's command line.
    pub args: Vec<String>,
    /// A cap on the model's steps in one turn, where the host has one.
    pub max_steps: Option<u32>,
}
