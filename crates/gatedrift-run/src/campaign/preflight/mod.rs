//! What is found out for free before the first trial, by looking at this machine and by running each
//! host on a scripted model.

mod phrases;
mod prices;
mod programs;
mod reach;

pub(super) use prices::live_prices;
pub(super) use programs::check_programs;
pub(super) use reach::prove_reach;
