//! Compares results: campaigns, tiers, variants and phrasings.

mod ablation;
mod change;
mod comparison;
mod edits;
mod margin;
mod phrasings;
mod ranking;
mod reliability;
mod shared;
mod side;
#[cfg(test)]
mod simulation;
mod variants;

pub use ablation::{Ablated, Ablation, Fall, PartVerdict, UndecidedCheck, Unseen};
pub use change::{compare, trials_to_detect_a_collapse};
pub use comparison::{
    BrokenBan, CellKey, CellRate, Compared, Comparison, MarginVerdict, MeasureChange, Obstacle,
    Overall, Shift, Skipped,
};
pub use edits::FileEdit;
pub use phrasings::OddPhrasing;
pub use ranking::{CheckRank, LadderStop, Ranking, TierOrder, TierRank};
pub use reliability::PassK;
pub use side::{Side, scenario_checked_otherwise};
pub use variants::{ComparedVariant, VariantComparison};
