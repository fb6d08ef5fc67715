//! How much may be spent, and how fast.

mod budget;
mod pace;

pub(crate) use budget::Budget;
pub(crate) use pace::{Pace, backoff};
