//! What a campaign showed: the one result that every report renders.

mod cell;
mod trial;

use gatedrift_archive::Campaign;
use serde::{Serialize, Serializer};

pub use self::cell::{
    Cell, CheckKind, Counts, Gate, GateState, Grade, Graded, Measured, Scorecard, Verdict,
};
pub use self::trial::{Cost, Status, TierTotals, Trial};

/// It serialises as `check --json`. Lists are in the order of the plan: by scenario, tier, variant,
/// and then check, measure or index.
#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub format: u32,
    #[serde(rename = "exit_code")]
    pub conclusion: Conclusion,
    pub campaign: Campaign,
    /// The checks came from the source files, and not from the archive.
    pub current: bool,
    pub cells: Vec<Cell>,
    pub measures: Vec<Measured>,
    /// One for each absence check and tier.
    pub gates: Vec<Gate>,
    pub scorecards: Vec<Scorecard>,
    /// One for each tier and variant.
    pub tiers: Vec<TierTotals>,
    /// What the verdicts that were used cost; `None` if no judge gave any.
    pub judge_cost: Option<Cost>,
    pub gaps: Vec<Gap>,
    pub warnings: Vec<Warning>,
    /// What the numbers leave out, a sentence each.
    pub not_measured: Vec<String>,
    #[serde(flatten, serialize_with = "attempted_and_not")]
    pub trials: Vec<Trial>,
}

/// Two lists, so that every entry of `trials` has an attempt and a folder.
fn attempted_and_not<S: Serializer>(trials: &[Trial], serializer: S) -> Result<S::Ok, S::Error> {
    let (attempted, not_run): (Vec<_>, Vec<_>) =
        trials.iter().partition(|trial| trial.status != Status::NotRun);
    serializer.collect_map([("trials", attempted), ("not_run", not_run)])
}

impl Assessment {
    pub fn exit_code(&self) -> u8 {
        self.conclusion.into()
    }

    /// Every attempt of every tier, and the judge.
    pub fn cost(&self) -> Cost {
        self.tiers.iter().map(|tier| tier.cost).chain(self.judge_cost).sum()
    }
}

/// The campaign's verdict as a whole. In JSON it is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "u8")]
pub enum Conclusion {
    Pass = 0,
    Fail = 1,
    Blind = 3,
    /// Also when a limit stopped the campaign, or every cell is advisory.
    Inconclusive = 4,
}

impl From<Conclusion> for u8 {
    fn from(conclusion: Conclusion) -> Self {
        conclusion as Self
    }
}

/// A command that a stub answered plausibly, without playing it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// The tool and its action, such as `gh release create`.
    pub command: String,
    pub calls: u32,
    /// One of the command lines.
    pub example: String,
}

/// Something that changes no verdict, and that a reader should know before quoting one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub kind: WarningKind,
    /// What was seen, why it matters, and what to try.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// Another model answered than the tier names.
    ModelMismatch,
    /// The agent opened a file that gives the checks away.
    ReadTheChecks,
    /// The host offered the skill to a variant that must not have it.
    SkillLeaked,
    /// A trial failed no check, but never met a fault that its scenario plants.
    FaultNeverStruck,
    /// The judge's votes on a trial differed.
    JudgeDisagreed,
    /// No result of so few trials could reach a check's bar.
    TooFewTrials,
    /// With `--current`: more than the checks has changed since the trials ran.
    SourceChanged,
}
