//! What happened in an attempt, as far as the archive shows. Nothing here grades a check.

mod attempt;
mod background;
mod by_products;
mod completeness;
mod cost;
mod detail;
mod edits;
mod fate;
mod file_step;
mod files;
mod lookup;
mod omission;
mod operation;
mod parse;
mod paths;
mod program;
mod reads;
mod reconcile;
mod scenario;
mod scripts;
mod shell_uses;
mod staging;
mod time;
mod transcript;
mod unlogged;
mod validity;

mod workspace;

pub(crate) use self::attempt::AttemptEvidence;
pub(crate) use self::by_products::{CACHES, GENERATED};
pub use self::cost::Cost;
pub use self::detail::EventDetail;
pub(crate) use self::edits::edited_by;
pub(crate) use self::file_step::{EditStep, ReadStep};
pub(crate) use self::lookup::{attempts_of, slots_at, slots_of};
pub(crate) use self::omission::{Missing, Omission};
pub(crate) use self::operation::{CallStep, outside_request};
pub(crate) use self::program::{Origin, ProgramStep};
pub(crate) use self::reads::PRINTERS;
pub(crate) use self::scenario::PlannedScenario;
pub(crate) use self::time::Time;
pub(crate) use self::transcript::{AgentMessage, Message, StepKind, TranscriptStep, has_run};
pub use self::transcript::{Transcript, is_skill};
pub use self::validity::Next;
pub(crate) use self::validity::Validity;
pub(crate) use self::workspace::Workspace;
