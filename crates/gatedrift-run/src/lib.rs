//! Runs gatedrift campaigns: staging, containment, supervision and scheduling.

pub mod mock;
