//! The assertion pass, on archives that the tests write themselves.

#![allow(clippy::unwrap_used)]

mod bench;
mod observed;
mod play;

mod calls;
mod doubt;
mod events;
mod gate;
mod judged;
mod lost_evidence;
mod notes;
mod outcomes;
mod reconciling;
mod streams;
mod tally;
mod time;
mod timeline;
mod validity;
mod words;
