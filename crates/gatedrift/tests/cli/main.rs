//! gatedrift's behaviour, through the real binary.

#![allow(clippy::unwrap_used)]

mod support;

mod usage;
