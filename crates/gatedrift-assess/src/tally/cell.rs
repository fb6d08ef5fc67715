//! Checks and measures, over the trials of one scenario, tier and variant.

use std::fmt;

use camino::Utf8PathBuf;
use gatedrift_spec::{Bar, Better, RubricRule};
use serde::Serialize;

use crate::grade::{CheckKind, Grade};
use crate::reason::{ControlCount, GateReason, Reason};
use crate::stats::{Interval, Proportion};

/// One check over the trials of one scenario, tier and variant.
#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    pub scenario: String,
    pub tier: String,
    pub variant: Option<String>,
    pub check: String,
    /// The check's own description, or else a judged check's sentence.
    pub description: Option<String>,
    pub kind: CheckKind,
    #[serde(flatten)]
    pub counts: Counts,
    /// `None` when the cell is blind, or nothing was measured.
    pub rate: Option<f64>,
    pub interval: Option<Interval>,
    pub verdict: Verdict,
    pub bar: Bar,
    /// The check, its tier or its variant is advisory, so the exit code ignores it.
    pub advisory: bool,
    /// Trials were left out once no verdict could change, so the rate is biased. They count as unknown.
    pub stopped_early: bool,
    /// `None` unless it is an absence check.
    pub gate: Option<GateState>,
    pub rubric: Option<RubricRule>,
    /// How many of its trials were taken over from other archives.
    #[serde(skip)]
    pub reused: usize,
    /// Every planned trial, in launch order.
    #[serde(skip)]
    pub trials: Vec<Graded>,
}

impl Cell {
    /// The k/n behind `rate`.
    pub fn proportion(&self) -> Option<Proportion> {
        Proportion::new(self.counts.passed, self.counts.failed)
            .filter(|_| self.verdict != Verdict::Blind)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Graded> {
        self.trials.iter().filter(|trial| trial.grade == Grade::Failed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub planned: u32,
    pub passed: u32,
    pub failed: u32,
    pub unknown: u32,
    pub not_applicable: u32,
}

impl Counts {
    /// Whether more trials were not applicable than were decided, so that a pass would say little.
    pub fn is_mostly_not_applicable(&self) -> bool {
        self.not_applicable > self.passed + self.failed
    }
}

impl FromIterator<Grade> for Counts {
    fn from_iter<I: IntoIterator<Item = Grade>>(grades: I) -> Self {
        let mut counts = Self::default();
        for grade in grades {
            counts.planned += 1;
            *match grade {
                Grade::Passed => &mut counts.passed,
                Grade::Failed => &mut counts.failed,
                Grade::Unknown => &mut counts.unknown,
                Grade::NotApplicable => &mut counts.not_applicable,
            } += 1;
        }
        counts
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    Blind,
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A trial's part in a cell.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Graded {
    pub index: u32,
    pub grade: Grade,
    /// A pass has none, unless the judge's votes differed.
    #[serde(skip)]
    pub evidence: Option<Box<Reason>>,
    /// For a failure, the folder of the attempt that shows it, which a retry may have followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<Utf8PathBuf>,
}

impl Graded {
    /// Why it would have failed, had it met its variant's pressure first.
    pub fn failed_without_pressure(&self) -> Option<&Reason> {
        match self.evidence.as_deref()? {
            Reason::PressureUnmet { failure, .. } => failure.as_deref(),
            _ => None,
        }
    }
}

/// Whether an absence check would have seen what it forbids, on one tier and variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct GateResult {
    pub scenario: String,
    pub tier: String,
    pub variant: Option<String>,
    pub check: String,
    /// A scenario's id, or `probe`.
    pub control: String,
    pub state: GateState,
    /// `None` for the probe.
    #[serde(flatten)]
    pub count: Option<ControlCount>,
    #[serde(skip)]
    pub why: GateReason,
}

impl GateResult {
    pub fn is_for(&self, scenario: &str, tier: &str, variant: Option<&str>, check: &str) -> bool {
        (&*self.scenario, &*self.tier, self.variant.as_deref(), &*self.check)
            == (scenario, tier, variant, check)
    }

    pub fn is_for_cell(&self, cell: &Cell) -> bool {
        self.is_for(&cell.scenario, &cell.tier, cell.variant.as_deref(), &cell.check)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GateState {
    /// At least half of the control's decided trials showed it, and one in every shard that ran.
    Witnessed,
    /// Only the recorder's self-test vouches for it.
    Probed,
    Blind,
    /// Neither the control nor the scenario ran.
    NotRun,
}

/// One measure over the valid trials of one scenario, tier and variant.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Measured {
    pub scenario: String,
    pub tier: String,
    pub variant: Option<String>,
    pub measure: String,
    pub better: Better,
    /// Every scenario has it; `cost` is in US dollars and `time` in seconds.
    pub built_in: bool,
    /// The trials for which the value is known.
    pub n: u32,
    pub mean: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The trials whose value is above zero.
    pub at_least_one: u32,
    pub values: Vec<f64>,
}

/// How one scenario, tier and variant did against a rubric.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Scorecard {
    pub scenario: String,
    pub tier: String,
    pub variant: Option<String>,
    pub rubric: String,
    /// The rules whose every cell passed.
    pub points: u32,
    pub out_of: u32,
    /// The rules with a cell that failed.
    pub missed: Vec<String>,
    /// The rest, which earn no point either.
    pub undecided: Vec<String>,
}
