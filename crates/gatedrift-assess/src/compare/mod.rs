//! Tiers against each other, and one campaign against another.

mod ablation;
mod change;
mod comparison;
mod ranking;
mod reliability;
mod shared;
mod side;

pub use ablation::{Ablated, Ablation, Coverage, Doubt, Fall, Unseen};
pub use change::compare;
pub use comparison::{
    CellKey, Change, Compared, Comparison, MeasureChange, Obstacle, Overall, Sample, Skipped,
};
pub use ranking::{CheckRank, LadderStop, Ranking, TierOrder, TierRank};
pub use reliability::PassK;
pub use side::Side;

pub use crate::compat::{Place, Stop};
