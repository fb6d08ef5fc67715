//! How much may be spent, and how fast.

mod budget;
mod metering;
mod pace;

pub(crate) use budget::Budget;
pub(crate) use metering::{Allowance, Metering};
pub(crate) use pace::{Pace, backoff};
