//! The mechanical rules, one file for each family.

pub(super) mod calls;
pub(super) mod file;
pub(super) mod hits;
pub(super) mod read_back;
pub(super) mod skill;
pub(super) mod tracker;
pub(super) mod words;
