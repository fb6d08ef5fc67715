//! Tests checks against scripted samples, transcripts and trials whose verdict is known.

mod agreement;
mod calibrator;
mod case;
mod coverage;
mod proof;

pub use self::agreement::{Agreed, Agreement, Share};
pub use self::calibrator::{Answers, Calibration, Calibrator};
pub use self::case::{RuleGrade, Scored, Yardstick};
pub use self::coverage::{RuleCoverage, RuleState};
pub use self::proof::{CheckProof, Proof, ProofState, TriedSample};
