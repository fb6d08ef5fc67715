//! Obtains the verdicts that an archive lacks, from the judge and from the user's scripts.

mod borrowed;
mod examiner;
mod questions;
mod read_watch;
mod script;
mod vote;

pub use examiner::{Examiner, Obtained};
