//! What is found out for free before the first trial, by looking at this machine and by running each
//! host on a scripted model.

mod long_sessions;
mod phrases;
mod preludes;
mod prices;
mod programs;
mod reach;

pub(super) use long_sessions::check_long_sessions;
pub(super) use preludes::play_preludes;
pub(crate) use prices::live_prices;
pub(super) use programs::check_programs;
pub(super) use reach::prove_reach;
