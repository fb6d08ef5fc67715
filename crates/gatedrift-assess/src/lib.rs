//! Turns a gatedrift archive into verdicts and rates.
//!
//! The folders follow the flow, and each imports only from those before it:
//! `evidence` → `grade` → `tally` → `assessment`. `compare` and `calibration` build on the result.

mod assessment;
pub mod calibration;
pub mod compare;
mod compat;
mod evidence;
mod grade;
mod pairing;
pub mod stats;
mod tally;
mod text;

pub use assessment::{
    Assessment, Assessor, CheckNote, Conclusion, CurrentError, Details, EventTimeline,
    FullAssessment, Warning, WarningKind, assess,
};
pub use compat::{Moment, Timeline};
pub use evidence::{Cost, EventDetail, Next, Status, Transcript, What};
pub use grade::{
    CheckKind, Finding, Grade, Judgement, Mark, Options, Question, ScriptJob, ScriptRun,
    TimelineEvent, Vote, Wanted,
};
pub use tally::{
    Cell, Counts, Gap, Gate, GateState, Graded, Measured, Scorecard, Standing, Tally, TierTotals,
    Trial, Verdict,
};
