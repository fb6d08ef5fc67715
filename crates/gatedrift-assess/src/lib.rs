//! Turns a gatedrift archive into verdicts and rates.

mod assessment;
pub mod compare;
pub mod stats;
mod timeline;

pub use assessment::{
    Assessment, Cell, CheckKind, Conclusion, Cost, Counts, Gap, Gate, GateState, Grade, Graded,
    Measured, Scorecard, Status, TierTotals, Trial, Verdict, Warning, WarningKind,
};
pub use timeline::{CheckNote, Mark, Moment, Timeline, What};
