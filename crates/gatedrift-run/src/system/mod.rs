//! The operating system: processes, signals, temp folders and the real git.

pub(crate) mod git;
mod lookup;
pub(crate) mod monitor;
pub(crate) mod open_files;
pub(crate) mod process;
pub(crate) mod scratch;
pub(crate) mod stop;
mod threads;

pub(crate) use lookup::{Env, find_program};
pub(crate) use threads::blocking;
