//! What a control showed, or did not.

use serde::Serialize;

/// `shard` is `None` in a campaign that has no shards.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GateReason {
    Witnessed { control: String, count: ControlCount },
    Probed,
    NotProbed(Vec<String>),
    NotInCampaign { control: String },
    TooRare { control: String, count: ControlCount },
    NotShownInShard { control: String, shard: u32 },
    ControlNotRun { control: String, shard: Option<u32> },
    NeitherRan { control: String, scenario: String },
}

/// A control's trials on one tier and variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct ControlCount {
    /// Those that did what the ban forbids.
    pub shown: u32,
    /// Those, and the valid ones that did not.
    pub decided: u32,
}
