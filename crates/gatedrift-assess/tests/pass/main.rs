//! The assertion pass, on archives that the tests write themselves.

#![allow(clippy::unwrap_used)]

mod bench;
mod play;

mod calls;
mod gate;
mod notes;
mod outcomes;
mod reconciling;
mod streams;
mod tally;
mod timeline;
mod validity;
mod words;
