//! The operating system: processes, signals, temp folders and the real git.

pub(crate) mod git;
mod lookup;
pub(crate) mod monitor;
pub mod open_files;
pub(crate) mod process;
pub mod scratch;
pub(crate) mod stop;
mod threads;

pub(crate) use gatedrift_host::Env;
pub use lookup::user_env;
pub(crate) use lookup::{find_program, search_path};
pub use threads::blocking;
