//! Grades, added up over trials: the gate, cells, measures and totals.

mod bar;
mod cell;
mod cells;
mod facts;
mod gate;
mod live;
mod not_run;
mod settled;
mod summary;
mod table;
mod totals;
mod trial;

pub(crate) use self::bar::trials_needed;
pub use self::cell::{Cell, Counts, GateResult, GateState, Graded, Measured, Scorecard, Verdict};
pub use self::cells::mean;
pub(crate) use self::cells::{measures, scorecards};
pub use self::live::{GradedTrial, Standing, Tally};
pub(crate) use self::not_run::NotRunReasons;
pub(crate) use self::summary::Summary;
pub(crate) use self::table::{Group, SummaryTable};
pub(crate) use self::totals::{gaps, tiers, trial};
pub use self::trial::{Conduct, Gap, TierTotals, Trial};
