//! What a control showed, or did not.

/// `shard` is `None` in a campaign that has no shards.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GateReason {
    Witnessed { control: String, trials: usize },
    Probed,
    NotProbed(Vec<String>),
    NotInCampaign { control: String },
    NeverShown { control: String, shard: Option<u32> },
    ControlNotRun { control: String, shard: Option<u32> },
    NeitherRan { control: String, scenario: String },
}
