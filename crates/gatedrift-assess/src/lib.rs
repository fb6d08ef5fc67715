//! Turns a gatedrift archive into verdicts and rates.

mod assessment;
mod assessor;
mod attempt;
mod bar;
pub mod calibration;
pub mod compare;
mod current;
mod judge;
mod measure;
mod pairing;
mod rules;
pub mod stats;
mod tally;
mod text;
mod timeline;
mod transcript;
mod validity;

pub use assessment::{
    Assessment, Cell, CheckKind, Conclusion, Cost, Counts, Gap, Gate, GateState, Grade, Graded,
    Measured, Scorecard, Status, TierTotals, Trial, Verdict, Warning, WarningKind,
};
pub use assessor::{Assessor, Options, assess};
pub use current::CurrentError;
pub use judge::{Judgement, Question, ScriptJob, ScriptRun, Vote, Wanted};
pub use rules::Finding;
pub use tally::{Standing, Tally};
pub use timeline::{CheckNote, Mark, Moment, Timeline, What};
pub use transcript::Transcript;
pub use validity::Next;
