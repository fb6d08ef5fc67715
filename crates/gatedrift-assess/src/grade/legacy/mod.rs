//! Finds the verdicts that archives of formats 1 and 2 stored. They were paid for, so their keys
//! must never change.

pub(super) mod first_record;
pub(super) mod keys;
pub(super) mod second_record;
pub(super) mod vote;
