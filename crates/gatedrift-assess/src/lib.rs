//! Turns a gatedrift archive into verdicts and rates.

pub mod stats;
