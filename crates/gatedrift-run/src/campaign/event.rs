//! What a run tells its caller, as it goes and at its end.

use gatedrift_archive::{Archive, Lock, TrialId};
use gatedrift_assess::Standing;
use gatedrift_sandbox::Interruption;

/// What the user may want to know while a campaign runs.
#[derive(Debug)]
pub enum RunEvent<'a> {
    /// `kept` trials are in the archive already. It comes again if reused trials turn out to be of
    /// another model, and are no longer kept.
    Began {
        planned: usize,
        kept: usize,
    },
    Launched,
    /// An attempt has ended. If `again`, its trial will get another.
    Landed {
        trial: &'a TrialId,
        standing: &'a Standing,
        again: bool,
    },
    /// This many trials will not be run.
    Skipped {
        trials: usize,
        why: String,
    },
    /// A signal has come, and the trials in flight are being ended.
    Stopping,
}

/// How a run ended. If several apply, the last one here is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    /// Every planned trial is archived, except those that early stopping made needless.
    Complete,
    /// The budget ran out, or a tier was stopped.
    Limited,
    /// Dependents of a control that saw nothing were left out.
    Blind,
    Interrupted(Interruption),
}

pub struct Ran {
    pub archive: Archive,
    pub end: End,
    /// What is left of `--max-usd`.
    pub usd_left: Option<f64>,
    /// No other run may write to the archive while this is held.
    pub lock: Lock,
}
