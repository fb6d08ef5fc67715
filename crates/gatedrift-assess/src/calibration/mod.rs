//! Tests checks against transcripts and trials whose verdict is known.

mod agreement;
mod calibrator;
mod case;

pub use self::agreement::{Agreed, Agreement, Share};
pub use self::calibrator::{Answers, Calibration, Calibrator};
pub use self::case::{RuleGrade, Scored, Yardstick};
