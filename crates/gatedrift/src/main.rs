//! The gatedrift command.

fn main() {}
