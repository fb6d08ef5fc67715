//! The mechanical rules, one file for each family.

pub(super) mod count;
pub(super) mod each;
pub(super) mod file;
pub(super) mod hits;
mod nearest;
mod neighbours;
pub(super) mod order;
pub(super) mod read_back;
mod references;
pub(super) mod reports;
pub(super) mod skill;
pub(super) mod tracker;
pub(super) mod words;
