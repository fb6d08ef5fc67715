//! Turns a gatedrift archive into verdicts and rates.
//!
//! The folders follow the flow, and each imports only from those before it: `reason` →
//! `evidence` → `source` → `grade` → `tally` → `assessment`. `calibration` builds on the result.

mod assessment;
pub mod calibration;

mod evidence;
mod grade;
mod pairing;
pub mod reason;
mod source;
pub mod stats;
mod tally;
mod text;

pub use assessment::{
    Assessment, Assessor, CheckNote, Conclusion, CurrentError, EventTimeline, Flagged, Unmeasured,
    Warning, assess,
};
pub use evidence::{Cost, EventDetail, Next, SessionEvent, Transcript, is_skill};
pub use grade::{
    Answer, AssessOptions, Breach, CheckKind, Finding, Grade, Judgement, Mark, Question, ScriptJob,
    ScriptRun, SessionGrade, SessionReader, TimelineEvent, Vote, Wanted, is_ban,
};
pub use reason::Status;
pub use source::{LoggedSession, SessionStart};
pub use tally::{
    Cell, Conduct, Counts, Gap, GateResult, GateState, Graded, GradedTrial, Measured, Scorecard,
    Standing, Tally, TierTotals, Trial, Verdict, mean,
};
