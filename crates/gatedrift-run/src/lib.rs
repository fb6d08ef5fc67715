//! Runs gatedrift campaigns: staging, containment, supervision and scheduling.
